"""The subcommands of `skillpm rolebox`."""

from typing import Annotated

from skillpm.cli.command import command, new_app
from skillpm.cli.options import argument, flag
from skillpm.cli.render.roles import show_roles
from skillpm.commands.rolebox import Roles, info
from skillpm.engine.workspace import Workspace

app = new_app()


@command(app, "info", example="rolebox info code-reviewer --check", show=show_roles, scoped=False)
def run_info(
    ws: Workspace,
    role: Annotated[str | None, argument("[ROLE]", "A role that rolebox installed; all if none is named.")] = None,
    check: Annotated[bool, flag("--check", help="Compare its folder with the digest in rolebox's lockfile.")] = False,
) -> Roles:
    """Show roles that rolebox installed, and check their integrity."""
    return info(role, check=check)
