"""Prints the report that every command which changes skills returns."""

import os
from collections import Counter
from collections.abc import Sequence

from skillpm.cli.output import (
    complain,
    count,
    say,
    shorten,
    warn,
)
from skillpm.cli.render.diffs import size_in_words
from skillpm.cli.render.merges import show_merge
from skillpm.cli.render.view import View
from skillpm.engine.outcome import Outcome, Report, Status
from skillpm.errors import SkillpmError, quoted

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
# How an update's tally counts each status: after the update, and before it. What needs the user comes last.
_TALLY = {
    "installed": ("installed", "to install"),
    "updated": ("updated", "to update"),
    "merged": ("merged", "to merge"),
    "renamed": ("renamed", "to rename"),
    "removed": ("removed", "to remove"),
    "up-to-date": ("up to date", "up to date"),
    "gone": ("gone from upstream", "gone from upstream"),
    "held-back": ("held back", "to be held back"),
    "failed": ("failed", "failed"),
}
_FEW = 3  # how many commits or scripts are named for one skill
_SCRIPT_NOTES = "new script", "changed script"


def show_report(report: Report, view: View) -> None:
    for note in report.notes:
        say(note)
    for skill in report.skills:
        _show_skill(skill, report, view)
        if skill.conflicts and not report.dry_run and not report.work_copy:
            say(("  hint: ", "cyan"), _how_to_settle([skill.name], view, dry_run=False))
    for status, number in Counter(skill.status for skill in report.skills if _is_quiet(skill, report)).items():
        say((f"{count(number, 'skill')} {_QUIET[status]}", "dim"))
    if not report.skills and not report.notes:
        say("Nothing to do")
    for warning in report.warnings:
        warn(warning)


def show_update(report: Report, view: View) -> None:
    """A long report scrolls away, so this one ends with a tally, and then with what needs the user."""
    if not report.skills:
        show_report(report, view)
        return
    for note in report.notes:
        say(note)
    for skill in sorted(report.skills, key=lambda skill: skill.status is Status.HELD):
        if not skill.error:
            _show_skill(skill, report, view)
    for warning in report.warnings:
        warn(warning)
    if len(report.skills) > 1:
        say((_tally(report), "bold"))
    if held := [skill.name for skill in report.skills if skill.conflicts]:
        say(("hint: ", "cyan"), _how_to_settle(held, view, dry_run=report.dry_run))
    # A source that cannot be reached fails all of its skills in the same words.
    failures: dict[tuple[str, str], list[str]] = {}
    for skill in report.skills:
        if skill.error:
            failures.setdefault((skill.error.message, skill.error.hint), []).append(skill.name)
    for (message, hint), names in failures.items():
        complain(SkillpmError(message, hint), ", ".join(names))


def _tally(report: Report) -> str:
    numbers = Counter(str(skill.status) for skill in report.skills)
    order = list(_TALLY)
    parts: list[str] = []
    for status in sorted(numbers, key=lambda status: order.index(status if status in order else "up-to-date")):
        words = _TALLY[status][report.dry_run] if status in _TALLY else status
        parts.append(f"{numbers[status]:,} {words}" if parts else f"{count(numbers[status], 'skill')} {words}")
    return ", ".join(parts)


def _how_to_settle(names: Sequence[str], view: View, *, dry_run: bool) -> str:
    if len(names) == 1:
        lead = "Your edits conflict" if dry_run else "Your copy is untouched"
        return f"{lead}. Settle it with {view.scope.command('resolve', *names)}"
    listed = quoted(names, 10)
    lead = f"Your edits to {listed} conflict" if dry_run else f"Your copies of {listed} are untouched"
    return f"{lead}. Settle them with {view.scope.command('resolve')}"


def _is_quiet(skill: Outcome, report: Report) -> bool:
    return skill.status in _QUIET and not skill.notes and len(report.skills) > 1


def _show_skill(skill: Outcome, report: Report, view: View) -> None:
    if skill.error:
        complain(skill.error, skill.name)
    elif not _is_quiet(skill, report):
        _show_outcome(skill, view, dry_run=report.dry_run)
    for warning in skill.warnings:
        warn(f"{skill.name}: {warning}")


def _show_outcome(skill: Outcome, view: View, *, dry_run: bool) -> None:
    *words, colour = _WORDS[skill.status]
    kept = " with your edits" if skill.status == "merged" else ""
    where = f" in {', '.join(map(os.path.dirname, skill.folders))}" if skill.folders else ""
    where = where.replace(" in ", " from ", 1) if skill.status == "removed" else where
    say((words[dry_run], colour), " ", (skill.name, "bold"), f" {_versions(skill)}".rstrip(), kept, (where, "dim"))
    _show_news(skill, view)
    for conflict in skill.conflicts:
        say(f"  {conflict.path}: {conflict.reason}")
    for note in _folded(skill.review):
        say(("  review: ", "yellow"), note)
    show_merge(skill, view, dry_run=dry_run)
    for note in skill.notes:
        say(f"  {note}")


def _versions(skill: Outcome) -> str:
    """From and to. Many skills change without declaring a new version, and then the commits tell them apart."""
    versions = list(dict.fromkeys(filter(None, (skill.previous, skill.version))))
    if len(versions) == 1 and skill.commit and skill.previous_commit not in (None, skill.commit):
        return f"{versions[0]} ({skill.previous_commit:.7} -> {skill.commit:.7})"
    return " -> ".join(versions)


def _show_news(skill: Outcome, view: View) -> None:
    if skill.size and skill.size.files:
        say((f"  {size_in_words(skill.size)}", "dim"))
    commits = skill.commits or ()
    for commit in commits[:_FEW]:
        say((f"  {commit.commit:.7} ", "dim"), shorten(commit.subject, 100))
    if len(commits) > _FEW:
        say((f"  and {count(len(commits) - _FEW, 'more commit')}: {view.scope.command('log', skill.name)}", "dim"))


def _folded(review: Sequence[str]) -> Sequence[str]:
    """`review`, with many scripts in one line, so that they do not bury its other notes."""
    split = [note.partition(": ") for note in review]
    others = [note for note, (kind, _, _) in zip(review, split, strict=True) if kind not in _SCRIPT_NOTES]
    if len(review) - len(others) <= _FEW:
        return review
    scripts = {wanted: [path for kind, _, path in split if kind == wanted] for wanted in _SCRIPT_NOTES}
    line = "; ".join(f"{count(len(paths), kind)}: {quoted(paths, _FEW)}" for kind, paths in scripts.items() if paths)
    return [line, *others]
