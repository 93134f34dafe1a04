"""Prints the report that every command which changes skills returns."""

import os
from collections import Counter

from skillpm.cli.output import (
    complain,
    count,
    say,
    warn,
)
from skillpm.cli.render.merges import show_merge
from skillpm.cli.render.view import View
from skillpm.engine.outcome import Outcome, Report

# For each status: the words for what was done, the words for a dry run, and the colour.
_WORDS = {
    "installed": ("Installed", "Would install", "green"),
    "updated": ("Updated", "Would update", "green"),
    "merged": ("Merged", "Would merge", "green"),
    "held-back": ("Held back", "Would hold back", "yellow"),
    "removed": ("Removed", "Would remove", "green"),
    "saved": ("Saved", "Would save", "green"),
    "restored": ("Restored", "Would restore", "green"),
    "forked": ("Forked", "Would fork", "green"),
    "resolved": ("Resolved", "Would resolve", "green"),
    "enabled": ("Enabled", "Would enable", "green"),
    "disabled": ("Disabled", "Would disable", "green"),
    "adopted": ("Adopted", "Would adopt", "green"),
    "renamed": ("Renamed", "Would rename", "green"),
    "behind": ("Behind:", "Behind:", "yellow"),
    "gone": ("Kept", "Would keep", "yellow"),
    "unchanged": ("Unchanged:", "Unchanged:", "dim"),
    "up-to-date": ("Up to date:", "Up to date:", "dim"),
}
# Among several skills, those with these statuses are counted instead of listed.
_QUIET = {"unchanged": "unchanged", "up-to-date": "up to date"}


def show_report(report: Report, view: View) -> None:
    for note in report.notes:
        say(note)
    quiet = [s for s in report.skills if s.status in _QUIET and not s.notes and len(report.skills) > 1]
    unlisted = set(map(id, quiet))
    for skill in report.skills:
        if skill.error:
            complain(skill.error, skill.name)
        elif id(skill) not in unlisted:
            _show_outcome(skill, view, dry_run=report.dry_run, resolving=bool(report.work_copy))
        for warning in skill.warnings:
            warn(f"{skill.name}: {warning}")
    for status, number in Counter(skill.status for skill in quiet).items():
        say((f"{count(number, 'skill')} {_QUIET[status]}", "dim"))
    if not report.skills and not report.notes:
        say("Nothing to do")
    for warning in report.warnings:
        warn(warning)


def _show_outcome(skill: Outcome, view: View, *, dry_run: bool, resolving: bool) -> None:
    *words, colour = _WORDS[skill.status]
    versions = " -> ".join(dict.fromkeys(filter(None, (skill.previous, skill.version))))
    kept = " with your edits" if skill.status == "merged" else ""
    where = f" in {', '.join(map(os.path.dirname, skill.folders))}" if skill.folders else ""
    where = where.replace(" in ", " from ", 1) if skill.status == "removed" else where
    say((words[dry_run], colour), " ", (skill.name, "bold"), f" {versions}".rstrip(), kept, (where, "dim"))
    for conflict in skill.conflicts:
        say(f"  {conflict.path}: {conflict.reason}")
    for note in skill.review:
        say(("  review: ", "yellow"), note)
    show_merge(skill, view, dry_run=dry_run)
    for note in skill.notes:
        say(f"  {note}")
    if skill.conflicts and not dry_run and not resolving:
        say(("  hint: ", "cyan"), f"Your copy is untouched. Settle it with {view.scope.command('resolve', skill.name)}")
