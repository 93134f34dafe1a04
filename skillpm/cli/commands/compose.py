"""The options and the output of `skillpm compose`."""

from typing import Annotated

from skillpm.cli.command import command, new_app
from skillpm.cli.options import RoleOption, argument
from skillpm.cli.output import count, say, table, warn
from skillpm.cli.render.paths import short_path
from skillpm.cli.render.view import View
from skillpm.commands.compose import Composition, compose
from skillpm.engine.workspace import Workspace

app = new_app()


def _show_composition(result: Composition, view: View) -> None:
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
            say(f"  {short_path(path)}")
    for name, source in result.missing:
        say(("Missing: ", "red"), f"`{name}`", f" in {source}" if source else "")
    for warning in result.warnings:
        warn(warning)
    skills, references, conflicts, missing = result.summary
    say(
        f"{count(skills, 'skill')}, {count(references, 'reference')}, {count(conflicts, 'conflict')}, {missing} missing"
    )


@command(app, example="compose --role ./code-reviewer", show=_show_composition)
def run(
    ws: Workspace,
    names: Annotated[
        list[str] | None, argument("[NAME]...", "Skills; with `--role`, all that it declares if none.", "installed")
    ] = None,
    role: RoleOption = None,
) -> Composition:
    return compose(ws, names or (), role)
