"""The options of `skillpm fork`."""

from typing import Annotated

from skillpm.cli.command import command, new_app
from skillpm.cli.options import Decider, Name, argument
from skillpm.cli.render.report import show_report
from skillpm.commands.fork import fork
from skillpm.engine.outcome import Report
from skillpm.engine.workspace import Workspace

app = new_app()


@command(app, example="fork pdf-tools my-pdf", show=show_report, changes=True, fetches=True)
def run(
    ws: Workspace, name: Name, new: Annotated[str, argument("NEW", "The fork's name.")], agent: Decider = None
) -> Report:
    return fork(ws, name, new, agent)
