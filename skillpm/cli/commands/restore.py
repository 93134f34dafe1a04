"""The options of `skillpm restore`."""

from typing import Annotated

from skillpm.cli.command import command, new_app
from skillpm.cli.options import Names, flag
from skillpm.cli.render.report import show_report
from skillpm.commands.restore import restore
from skillpm.engine.outcome import Report
from skillpm.engine.workspace import Workspace

app = new_app()


@command(app, example="restore pdf-tools", show=show_report, changes=True, fetches=True)
def run(
    ws: Workspace, names: Names, upstream: Annotated[bool, flag("--upstream", help="Drop saved edits too.")] = False
) -> Report:
    return restore(ws, names, upstream=upstream)
