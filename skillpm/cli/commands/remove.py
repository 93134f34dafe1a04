"""The options of `skillpm remove`."""

from skillpm.cli.command import command, new_app
from skillpm.cli.options import Agents, Dirs, Force, Names
from skillpm.cli.render.report import show_report
from skillpm.commands.remove import remove
from skillpm.engine.outcome import Report
from skillpm.engine.workspace import Workspace

app = new_app()


@command(app, example="remove pdf-tools -a desirecore", show=show_report, changes=True)
def run(ws: Workspace, names: Names, agents: Agents = None, dirs: Dirs = None, force: Force = False) -> Report:
    return remove(ws, names, agents or (), dirs or (), force=force)
