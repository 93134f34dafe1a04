"""Where opencode looks for skills, and which skills it drops."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from skillpm.hosts.agents import Agent

if TYPE_CHECKING:
    from skillpm.model.skill import Skill

_SHARED_FOLDERS = (".agents/skills", ".claude/skills")
PROJECT_FOLDERS = (".opencode/skills", ".opencode/skill", *_SHARED_FOLDERS)


def more_global_folders(agent: Agent) -> list[Path]:
    """List the folders outside a project that opencode scans besides the one that skillpm installs into."""
    homes = [agent.user and agent.user.parent, Path.home() / ".opencode", os.environ.get("OPENCODE_CONFIG_DIR")]
    own = [Path(home, name) for home in homes if home for name in ("skills", "skill")]
    return [*own, *(Path.home() / folder for folder in _SHARED_FOLDERS)]


def drop_reason(skill: "Skill") -> str | None:
    """Say why opencode would drop a skill whose frontmatter it can parse."""
    from skillpm.model.document import Boolean, Number  # This imports YAML, which `verify` does without.

    if "name" not in skill.header.data:
        return "it has no `name`"
    for key in ("name", "description"):
        value = skill.header.data.get(key, "")
        if value is None:
            return f"its `{key}` is empty"
        if not isinstance(value, str) or isinstance(value, Number | Boolean):
            return f"its `{key}` is not text"
    return None
