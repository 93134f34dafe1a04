"""The options of `skillpm sync`."""

from skillpm.cli.command import command, new_app
from skillpm.cli.render.report import show_report
from skillpm.commands.sync import sync
from skillpm.engine.outcome import Report
from skillpm.engine.workspace import Workspace

app = new_app()


@command(app, example="sync -p", show=show_report, changes=True, fetches=True)
def run(ws: Workspace) -> Report:
    return sync(ws)
