"""The options and the output of `skillpm resolve`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

from skillpm.cli.command import command, new_app
from skillpm.cli.options import Decider, Force, Name, flag
from skillpm.cli.output import is_interactive, say, warn
from skillpm.cli.render.report import show_report
from skillpm.cli.render.view import View
from skillpm.commands.resolve import Decision, resolve
from skillpm.engine.outcome import Report
from skillpm.engine.workspace import Workspace
from skillpm.errors import SkillpmError

app = new_app()


def _open_editor(paths: list[Path]) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if editor and is_interactive():
        import subprocess  # Most runs open no editor, and it is slow to import.

        try:
            subprocess.run([*shlex.split(editor, posix=os.name != "nt"), *paths], check=False)
        except (OSError, ValueError):
            warn(f"Cannot start your editor, `{editor}`")


def _show_resolution(report: Report, view: View) -> None:
    show_report(report, view)
    if report.work_copy is None or report.dry_run:
        return
    work = Path(report.work_copy)
    paths = (work / conflict.path for skill in report.skills for conflict in skill.conflicts)
    say("Settle the conflicts in this work copy:")
    say(str(work))
    _open_editor([path for path in dict.fromkeys(paths) if path.is_file()] or [work])
    say(("hint: ", "cyan"), f"Once its markers are gone, run {view.scope.command('resolve', work.name, '--done')}")


@command(app, example="resolve pdf-tools --mine", show=_show_resolution, changes=True, fetches=True)
def run(
    ws: Workspace,
    name: Name,
    done: Annotated[bool, flag("--done", help="Take the work copy as the result.")] = False,
    mine: Annotated[bool, flag("--mine", help="Keep my side of the conflicting parts.")] = False,
    theirs: Annotated[bool, flag("--theirs", help="Take upstream's side of the conflicting parts.")] = False,
    agent: Decider = None,
    force: Force = False,
) -> Report:
    if done + mine + theirs > 1:
        raise SkillpmError("`--done`, `--mine` and `--theirs` exclude each other", "Give one of them")
    return resolve(ws, name, Decision("mine" if mine else "theirs" if theirs else None, done, agent, force))
