"""The options of `skillpm save`."""

from skillpm.cli.command import command, new_app
from skillpm.cli.options import AnyNames, Decider
from skillpm.cli.render.report import show_report
from skillpm.commands.save import save
from skillpm.engine.outcome import Report
from skillpm.engine.workspace import Workspace

app = new_app()


@command(app, example="save pdf-tools", show=show_report, changes=True, fetches=True)
def run(ws: Workspace, names: AnyNames = None, agent: Decider = None) -> Report:
    return save(ws, names or (), agent)
