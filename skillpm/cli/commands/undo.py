"""The options of `skillpm undo`."""

from typing import Annotated

import typer

from skillpm.cli.command import command, new_app
from skillpm.cli.completion import completer
from skillpm.cli.options import Force, argument
from skillpm.cli.render.report import show_report
from skillpm.commands.undo import undo
from skillpm.engine.outcome import Report
from skillpm.engine.workspace import Workspace

app = new_app()


@command(app, example="undo 12", show=show_report, changes=True)
def run(
    ws: Workspace,
    number: Annotated[int | None, argument("[NUMBER]", "From `skillpm history`; the last change if left out.")] = None,
    skills: Annotated[
        list[str] | None,
        typer.Option(
            "-s",
            "--skill",
            metavar="NAME",
            help="Only this skill of the change. Repeatable.",
            autocompletion=completer("installed"),
        ),
    ] = None,
    force: Force = False,
) -> Report:
    return undo(ws, number, skills or (), force=force)
