"""The options of `skillpm outdated`."""

from skillpm.cli.command import command, new_app
from skillpm.cli.options import AnyNames
from skillpm.cli.render.report import show_update
from skillpm.commands.update import outdated
from skillpm.engine.outcome import Report
from skillpm.engine.workspace import Workspace

app = new_app()


@command(app, example="outdated", show=show_update, fetches=True)
def run(ws: Workspace, names: AnyNames = None) -> Report:
    return outdated(ws, names or ())
