"""Prints the roles that rolebox installed, for `rolebox info` and `info --check`."""

from skillpm.cli.output import say, warn
from skillpm.cli.render.paths import short_path
from skillpm.cli.render.view import View
from skillpm.commands.rolebox import RoleInfo, Roles


def show_roles(result: Roles, view: View) -> None:
    for role in result.roles:
        say((role.role, "bold"), f" {role.version} from {role.registry}")
        if result.named:
            _show_details(role)
        if not role.folder_exists:
            say(("  Failed: ", "red"), f"the folder {short_path(role.path)} is missing")
        elif (check := role.integrity_check) and check.passed:
            say(("  Integrity check passed", "green"))
        elif check:
            say(("  Integrity check failed", "red"), f": {check.note}" if check.note else "")
            say(f"    expected {check.expected or 'a digest in the lockfile'}")
            say(f"    actual   {check.actual}")
        for problem in role.problems:
            warn(str(problem))


def _show_details(role: RoleInfo) -> None:
    synced = "yes" if role.sync.symlink_valid else "the link is broken" if role.sync.synced else "no"
    details = {
        "name": role.name,
        "description": role.description,
        "installed": role.installed_at,
        "path": short_path(role.path),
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
