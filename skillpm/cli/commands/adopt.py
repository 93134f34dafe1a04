"""The options of `skillpm adopt`."""

from typing import Annotated

import typer

from skillpm.cli.command import command, new_app
from skillpm.cli.options import Agents, Dirs, argument
from skillpm.cli.render.report import show_report
from skillpm.commands.adopt import adopt
from skillpm.engine.outcome import Report
from skillpm.engine.workspace import Workspace

app = new_app()


@command(app, example="adopt pdf --from anthropics/skills", show=show_report, changes=True, fetches=True)
def run(
    ws: Workspace,
    names: Annotated[list[str] | None, argument("[NAME]...", "Unmanaged skills; all if none is named.")] = None,
    source: Annotated[str | None, typer.Option("--from", metavar="SOURCE", help="Where it was copied from.")] = None,
    agents: Agents = None,
    dirs: Dirs = None,
) -> Report:
    return adopt(ws, names or (), source, agents or (), dirs or ())
