"""Where DesireCore looks for skills, and which skills it drops."""

from pathlib import Path
from typing import TYPE_CHECKING

from skillpm.hosts.agents import Agent

if TYPE_CHECKING:
    from skillpm.model.skill import Skill

PROJECT_FOLDERS = (".agents/skills", ".claude/skills")


def more_global_folders(agent: Agent) -> list[Path]:
    """One of DesireCore's own agents has its skills in `HOME/agents/ID/skills`, and also reads `HOME/skills`."""
    return [agent.user.parents[2] / "skills"] if ":" in agent.name and agent.user else []


def drop_reason(skill: "Skill") -> str | None:
    """Say why DesireCore would drop a skill whose frontmatter it can parse."""
    if skill.header.text("status") == "disabled":
        return "it says `status: disabled`"
    return None if skill.description else "it has no `description`"
