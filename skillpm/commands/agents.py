"""`agents` lists the agents that skillpm knows, with their folders."""

from collections.abc import Sequence
from typing import NamedTuple

from skillpm.disk.places import tilde
from skillpm.engine.workspace import Workspace
from skillpm.hosts.agents import default_agents, desirecore_agents


class KnownAgent(NamedTuple):
    name: str
    project: str | None
    folder: str | None  # This is the agent's global skills folder.
    present: bool
    default: bool


class KnownAgents(NamedTuple):
    agents: Sequence[KnownAgent]


def list_agents(ws: Workspace) -> KnownAgents:
    defaults = default_agents(ws.agents, ws.config)
    agents = sorted((*ws.agents.values(), *desirecore_agents(ws.agents).values()), key=lambda agent: agent.name)
    return KnownAgents(
        [KnownAgent(a.name, a.project, tilde(a.user) if a.user else None, a.is_present, a in defaults) for a in agents]
    )
