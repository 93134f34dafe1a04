"""The options and the output of `skillpm agents`."""

from collections.abc import Iterable

from skillpm.cli.command import command, new_app
from skillpm.cli.output import Text, table
from skillpm.cli.render.view import View
from skillpm.commands.agents import KnownAgents, list_agents
from skillpm.engine.workspace import Workspace

app = new_app()


def _show_agents(known: KnownAgents, view: View) -> None:
    rows: Iterable[list[Text]] = (
        [
            (a.name, "bold" if a.present else ""),
            "default" if a.default else "yes" * a.present,
            a.project or "",
            a.folder or "",
        ]
        for a in sorted(known.agents, key=lambda agent: not (agent.present or agent.default))
    )
    table(["agent", "here", "project", "global"], rows, keep_end=True)


@command(app, example="agents", show=_show_agents, scoped=False)
def run(ws: Workspace) -> KnownAgents:
    return list_agents(ws)
