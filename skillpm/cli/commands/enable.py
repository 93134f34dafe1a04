"""The options of `skillpm enable`."""

from skillpm.cli.command import command, new_app
from skillpm.cli.options import Names
from skillpm.cli.render.report import show_report
from skillpm.commands.enable import enable
from skillpm.engine.outcome import Report
from skillpm.engine.workspace import Workspace

app = new_app()


@command(app, example="enable pdf-tools", show=show_report, changes=True, fetches=True)
def run(ws: Workspace, names: Names) -> Report:
    return enable(ws, names)
