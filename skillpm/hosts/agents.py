"""The programs that load skills, known by the folders that they read."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from skillpm.disk.config import Config
from skillpm.errors import SkillpmError, suggestion

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
SHARED_PROJECT_FOLDER = ".agents/skills"


class Agent(NamedTuple):
    name: str
    project: str | None  # relative to a project's root
    user: Path | None

    @property
    def is_present(self) -> bool:
        return self.user is not None and self.user.parent.is_dir()


def _expand(template: str | None) -> Path | None:
    text = _VARIABLE.sub(lambda found: os.environ.get(found[1]) or found[2] or "", template or "")
    return Path(os.path.expanduser(text)) if text else None


def known_agents(config: Config) -> dict[str, Agent]:
    table = Path(__file__).with_name("agents.tsv").read_text(encoding="utf-8")
    folders = {
        name: dict(zip(("project", "global"), rest, strict=False))
        for name, *rest in map(str.split, table.splitlines()[1:])
    }
    for name, own in config.agents.items():
        folders[name] = {**folders.get(name, {}), **own}
    return {name: Agent(name, places.get("project"), _expand(places.get("global"))) for name, places in folders.items()}


def find_agent(agents: Mapping[str, Agent], name: str) -> Agent:
    """`desirecore:ID` is the folder of one of DesireCore's own agents."""
    host, _, inner = name.strip().partition(":")
    if host.lower() == "desirecore" and inner and (shared := agents["desirecore"].user):
        if inner not in (present := desirecore_agents(agents)):
            raise SkillpmError(f"DesireCore has no agent `{inner}` in {shared.parent}", suggestion(inner, present))
        return present[inner]
    if agent := agents.get(name) or agents.get(name.strip().lower()):
        return agent
    raise SkillpmError(
        f"There is no agent `{name}`", suggestion(name, agents) or "See `skillpm agents`, or use `--dir`"
    )


def desirecore_agents(agents: Mapping[str, Agent]) -> dict[str, Agent]:
    shared = agents["desirecore"].user
    homes = sorted(shared.parent.glob("agents/*/")) if shared else []
    return {home.name: Agent(f"desirecore:{home.name}", None, home / "skills") for home in homes}


def default_agents(agents: Mapping[str, Agent], config: Config) -> list[Agent]:
    """Those that a global install goes to when none is named."""
    chosen = [find_agent(agents, name) for name in config.default_agents]
    return (
        chosen
        or [agents[name] for name in ("opencode", "desirecore") if agents[name].is_present]
        or [agents["opencode"]]
    )
