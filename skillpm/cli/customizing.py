"""The commands for a user's own edits."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpm.cli.app import AnyNames, Decider, Force, Name, Names, Panel, argument, command, flag
from skillpm.cli.reports import show_report
from skillpm.cli.terminal import complain, count, is_interactive, say, table, warn
from skillpm.errors import SkillpmError

if TYPE_CHECKING:
    from skillpm.commands.diff import Diffs
    from skillpm.commands.history import History
    from skillpm.engine.outcome import Report
    from skillpm.engine.workspace import Workspace

_DIFF_COLOURS = {"+++ ": "bold", "--- ": "bold", "diff ": "bold", "@@": "cyan", "+": "green", "-": "red"}


def _show_diffs(diffs: "Diffs") -> None:
    names = [skill.name for skill in diffs.skills]
    for skill in diffs.skills:
        if skill.error:
            complain(skill.error, skill.name)
        # Remarks go to stderr, so that stdout is a patch.
        if skill.folder and names.count(skill.name) > 1:
            say((f"The copy in {skill.folder}:", "bold"), to=sys.stderr)
        for line in skill.diff.split("\n")[:-1]:
            say((line, next((colour for start, colour in _DIFF_COLOURS.items() if line.startswith(start)), "")))
        for note in skill.review:
            say(("review: ", "yellow"), f"{skill.name}: {note}", to=sys.stderr)


@command("diff", panel=Panel.CUSTOMIZE, example="diff pdf-tools --upstream", show=_show_diffs, fetches=True)
def diff(
    ws: "Workspace",
    names: AnyNames = None,
    upstream: Annotated[bool, flag("--upstream", help="Show what upstream changed instead.")] = False,
) -> "Diffs":
    """Show your edits as a unified diff."""
    from skillpm.commands import diff as op

    return op.diff(ws, names or (), upstream=upstream)


@command("save", panel=Panel.CUSTOMIZE, example="save pdf-tools", show=show_report, changes=True, fetches=True)
def save(ws: "Workspace", names: AnyNames = None, agent: Decider = None) -> "Report":
    """Record your edits, so that verify passes and sync reproduces them."""
    from skillpm.commands import save as op

    return op.save(ws, names or (), agent)


def _open_editor(paths: list[Path]) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if editor and is_interactive():
        import shlex
        import subprocess

        try:
            subprocess.run([*shlex.split(editor, posix=os.name != "nt"), *paths], check=False)
        except (OSError, ValueError):
            warn(f"Cannot start your editor, `{editor}`")


def _show_resolution(report: "Report") -> None:
    show_report(report)
    if report.work_copy is None or report.dry_run:
        return
    skill, work = report.skills[0], Path(report.work_copy)
    say("Settle the conflicts in this work copy:")
    say(str(work))
    _open_editor([path for conflict in skill.conflicts if (path := work / conflict.path).is_file()] or [work])
    say(("hint: ", "cyan"), f"Once its markers are gone, run `skillpm resolve {skill.name} --done`")


@command(
    "resolve",
    panel=Panel.CUSTOMIZE,
    example="resolve pdf-tools --mine",
    show=_show_resolution,
    changes=True,
    fetches=True,
)
def resolve(
    ws: "Workspace",
    name: Name,
    done: Annotated[bool, flag("--done", help="Take the work copy as the result.")] = False,
    mine: Annotated[bool, flag("--mine", help="Keep my side of the conflicting parts.")] = False,
    theirs: Annotated[bool, flag("--theirs", help="Take upstream's side of the conflicting parts.")] = False,
    agent: Decider = None,
) -> "Report":
    """Settle a held-back update, by hand in a work copy or by side."""
    from skillpm.commands import resolve as op

    if done + mine + theirs > 1:
        raise SkillpmError("`--done`, `--mine` and `--theirs` exclude each other", "Give one of them")
    return op.resolve(ws, name, agent, prefer="mine" if mine else "theirs" if theirs else None, done=done)


@command("fork", panel=Panel.CUSTOMIZE, example="fork pdf-tools my-pdf", show=show_report, changes=True, fetches=True)
def fork(
    ws: "Workspace", name: Name, new: Annotated[str, argument("NEW", "The fork's name.")], agent: Decider = None
) -> "Report":
    """Make your own copy under a new name; it remembers its origin."""
    from skillpm.commands import fork as op

    return op.fork(ws, name, new, agent)


@command("restore", panel=Panel.CUSTOMIZE, example="restore pdf-tools", show=show_report, changes=True, fetches=True)
def restore(
    ws: "Workspace", names: Names, upstream: Annotated[bool, flag("--upstream", help="Drop saved edits too.")] = False
) -> "Report":
    """Drop unsaved edits, back to what the lockfile says."""
    from skillpm.commands import restore as op

    return op.restore(ws, names, upstream=upstream)


@command("undo", panel=Panel.CUSTOMIZE, example="undo 12", show=show_report, changes=True)
def undo(
    ws: "Workspace",
    number: Annotated[int | None, argument("[NUMBER]", "From `skillpm history`; the last change if left out.")] = None,
    force: Force = False,
) -> "Report":
    """Take back a change. An undo can be undone too."""
    from skillpm.commands import undo as op

    return op.undo(ws, number, force=force)


def _show_history(history: "History") -> None:
    from datetime import datetime

    if history.forgotten:
        say(f"{'Would forget' if history.dry_run else 'Forgot'} {count(history.forgotten, 'change')}")
    elif not history.changes:
        say(f"No changes yet in the {history.scope} scope")
    else:
        rows = (
            [
                str(c.number),
                f"{datetime.fromisoformat(c.time).astimezone():%Y-%m-%d %H:%M}",
                "yes" * c.holds_edits,
                c.command,
            ]
            for c in history.changes
        )
        table(["no.", "when", "holds edits", "command"], rows)


@command("history", panel=Panel.CUSTOMIZE, example="history", show=_show_history, changes=True)
def history(
    ws: "Workspace",
    before: Annotated[
        int | None,
        typer.Option(
            "--forget-before", metavar="NUMBER", help="Delete older changes for good, with the edits they hold."
        ),
    ] = None,
) -> "History":
    """List the changes that can be undone."""
    from skillpm.commands import history as op

    return op.history(ws) if before is None else op.forget(ws, before)
