"""What each host loads: the folders that it scans, the skills that it drops, and the names that are its own."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from skillpm.disk.places import real
from skillpm.hosts.agents import Agent, desirecore_agents
from skillpm.model.paths import fold

if TYPE_CHECKING:
    from skillpm.model.skill import Skill

OPENCODE, DESIRECORE = "opencode", "desirecore"
_FATAL_FAULTS = {"frontmatter-missing", "frontmatter-not-first", "duplicate-key", "yaml-invalid"}
_SHARED_FOLDERS = (".agents/skills", ".claude/skills")
PROJECT_FOLDERS = (".opencode/skills", ".opencode/skill", *_SHARED_FOLDERS)  # opencode's, which include DesireCore's


def host_of(agent: str) -> str:
    """`desirecore:ID` is DesireCore."""
    return agent.partition(":")[0]


def drop_reason(agent: str, skill: "Skill") -> str | None:
    """Why `agent` would pass over this skill without a word. Only opencode's and DesireCore's rules are known."""
    from skillpm.model.document import Boolean, Number

    if host_of(agent) not in (OPENCODE, DESIRECORE):
        return None
    for fault in skill.faults:
        if fault.rule in _FATAL_FAULTS:
            return fault.message
    if host_of(agent) == DESIRECORE:
        if skill.header.text("status") == "disabled":
            return "it says `status: disabled`"
        return None if skill.description else "it has no `description`"
    if "name" not in skill.header.data:
        return "it has no `name`"
    for key in ("name", "description"):
        value = skill.header.data.get(key, "")
        if value is None:
            return f"its `{key}` is empty"
        if not isinstance(value, str) or isinstance(value, Number | Boolean):
            return f"its `{key}` is not text"
    return None


def scanned_folders(agent: Agent, project: Path | None) -> list[Path]:
    """Where `agent` looks for skills when it runs in `project`, whether or not they exist. The nearest come first."""
    near = [agent.project] if agent.project else []
    far = [agent.user] if agent.user else []
    if agent.name == OPENCODE:
        near += PROJECT_FOLDERS
        homes = [*(folder.parent for folder in far), Path.home() / ".opencode", os.environ.get("OPENCODE_CONFIG_DIR")]
        far += [Path(home, name) for home in homes if home for name in ("skills", "skill")]
        far += [Path.home() / folder for folder in _SHARED_FOLDERS]
    elif host_of(agent.name) == DESIRECORE:
        near += _SHARED_FOLDERS
        if agent.name != DESIRECORE and agent.user:  # `<home>/agents/<id>/skills`
            far.append(agent.user.parents[2] / "skills")
    folders: dict[Path, Path] = {}
    for folder in [*(project / name for name in near if project), *far]:
        folders.setdefault(real(folder), folder)
    return list(folders.values())


def reserved(agents: Mapping[str, Agent], folder: Path, name: str) -> str | None:
    """Why `name` in the real folder `folder` is a host's own, if it is."""

    def belongs_to(*owners: Agent) -> bool:
        return any(owner.user and real(owner.user) == folder for owner in owners)

    name = fold(name)
    if (name.startswith("rolebox--") or name == "rolebox-config") and belongs_to(agents[OPENCODE]):
        return "rolebox rebuilds `rolebox--*` and `rolebox-config` in opencode's skills folder at every start"
    if name.startswith("svc-") and belongs_to(agents[DESIRECORE], *desirecore_agents(agents).values()):
        return "DesireCore generates the `svc-*` folders in its skills folders"
    return None
