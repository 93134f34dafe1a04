"""The commands that answer for one host: which copy it loads, and how skills combine."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpm.cli.app import Agents, Panel, argument, command, flag
from skillpm.cli.terminal import complain, count, say, table, warn

if TYPE_CHECKING:
    from skillpm.commands.compose import Composition
    from skillpm.commands.rolebox import RoleInfo, Roles
    from skillpm.commands.which import Which
    from skillpm.engine.workspace import Workspace

RoleOption = Annotated[Path | None, typer.Option("--role", metavar="DIR", help="The folder of a rolebox role.")]

_STATE_COLOURS = {"wins": "green", "tied": "yellow", "shadowed": "yellow", "dropped": "red", "absent": "dim"}


def _short(path: Path) -> str:
    from skillpm.disk.places import show_path, tilde

    return tilde(path) if Path.cwd() == Path.home() else show_path(path)


def _show_which(result: "Which") -> None:
    for answer in result.hosts:
        say((answer.host, "bold"), f", for {answer.role}" if answer.role else "")
        for path, state, reason in answer.candidates:
            say("  ", (state.ljust(10), _STATE_COLOURS[state]), _short(path), f": {reason}" if reason else "")
    for warning in result.warnings:
        warn(warning)
    if result.error:
        complain(result.error)


@command("which", panel=Panel.HOSTS, example="which pdf-tools -a desirecore", show=_show_which, scoped=False)
def which(
    ws: "Workspace",
    name: Annotated[str, argument("NAME", "A skill, as the agent knows it.", "installed")],
    role: RoleOption = None,
    agents: Agents = None,
) -> "Which":
    """Show where an agent or a role looks for a skill, and which copy it loads."""
    from skillpm.commands import which as op

    return op.which(ws, name, role, agents or ())


def _show_composition(result: "Composition") -> None:
    if result.skills:
        table(
            ["skill", "references", "source"],
            ([(s.name, "bold"), str(s.references), ", ".join(s.sources)] for s in result.skills),
        )
        say()
    if result.references:
        table(
            ["reference", "skills", "description"],
            ([(r.name, "bold"), ", ".join(r.skills), r.description] for r in result.references),
        )
        say()
    if result.tools_differ:
        say(("Different allowed-tools:", "yellow"))
        for part in result.skills:
            if part.allowed_tools is not None:
                say(f"  {part.name}: {', '.join(part.allowed_tools) or 'none'}")
    for conflict in result.conflicts:
        say(("Conflict: ", "red"), f"the reference `{conflict.name}` is at different paths")
        for path in conflict.paths:
            say(f"  {_short(path)}")
    for name, source in result.missing:
        say(("Missing: ", "red"), f"`{name}`", f" in {source}" if source else "")
    for warning in result.warnings:
        warn(warning)
    skills, references, conflicts, missing = result.summary
    say(
        f"{count(skills, 'skill')}, {count(references, 'reference')}, {count(conflicts, 'conflict')}, {missing} missing"
    )


@command("compose", panel=Panel.HOSTS, example="compose --role ./code-reviewer", show=_show_composition)
def compose(
    ws: "Workspace",
    names: Annotated[
        list[str] | None, argument("[NAME]...", "Skills; with `--role`, all that it declares if none.", "installed")
    ] = None,
    role: RoleOption = None,
) -> "Composition":
    """Show how skills combine: their references, conflicts and tools."""
    from skillpm.commands import compose as op

    return op.compose(ws, names or (), role)


def show_roles(result: "Roles") -> None:
    for role in result.roles:
        say((role.role, "bold"), f" {role.version} from {role.registry}")
        if result.named:
            _show_details(role)
        if not role.folder_exists:
            say(("  Failed: ", "red"), f"the folder {_short(role.path)} is missing")
        elif (check := role.integrity_check) and check.passed:
            say(("  Integrity check passed", "green"))
        elif check:
            say(("  Integrity check failed", "red"), f": {check.note}" if check.note else "")
            say(f"    expected {check.expected or 'a digest in the lockfile'}")
            say(f"    actual   {check.actual}")
        for problem in role.problems:
            warn(str(problem))


def _show_details(role: "RoleInfo") -> None:
    synced = "yes" if role.sync.symlink_valid else "the link is broken" if role.sync.synced else "no"
    details = {
        "name": role.name,
        "description": role.description,
        "installed": role.installed_at,
        "path": _short(role.path),
        "model": role.model,
        "mode": role.mode,
        "temperature": role.temperature,
        "skills": ", ".join(role.skills),
        "functions": ", ".join(role.functions),
        "subagents": ", ".join(subagent.name for subagent in role.subagents),
        "topology": role.collaboration and role.collaboration.topology,
        "iterations": role.collaboration and role.collaboration.max_iterations,
        "synced": synced,
    }
    for label, value in details.items():
        if value not in (None, ""):
            say((f"  {label:<13}", "dim"), " ".join(str(value).split()))


@command("rolebox info", panel=Panel.HOSTS, example="rolebox info code-reviewer --check", show=show_roles, scoped=False)
def rolebox_info(
    ws: "Workspace",
    role: Annotated[str | None, argument("[ROLE]", "A role that rolebox installed; all if none is named.")] = None,
    check: Annotated[bool, flag("--check", help="Compare its folder with the digest in rolebox's lockfile.")] = False,
) -> "Roles":
    """Show roles that rolebox installed, and check their integrity."""
    from skillpm.commands import rolebox as op

    return op.info(role, check=check)
