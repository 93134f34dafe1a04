"""The commands for those who write and review skills."""

from typing import TYPE_CHECKING, Annotated

import typer

from skillpm.cli.app import Format, FormatOption, Panel, argument, command, flag
from skillpm.cli.terminal import annotate, count, say, warn

if TYPE_CHECKING:
    from skillpm.commands.audit import Audited
    from skillpm.commands.lint import Linted
    from skillpm.commands.new import Created
    from skillpm.commands.pack import Packed
    from skillpm.engine.workspace import Workspace


def _show_created(created: "Created") -> None:
    say(("Would create " if created.dry_run else "Created ", "green"), (created.path, "bold"))
    for warning in created.warnings:
        warn(warning)


@command("new", panel=Panel.AUTHOR, example="new skills/pdf-forms", show=_show_created, changes=True)
def new(
    ws: "Workspace",
    name: Annotated[str, argument("NAME", "The skill's name, or a path that ends in it.")],
    single_file: Annotated[bool, flag("--single-file", help="Write NAME.md instead of a folder.")] = False,
) -> "Created":
    """Start a skill."""
    from skillpm.commands import new as op

    return op.new(ws, name, single_file=single_file)


def _show_linted(result: "Linted", format: Format) -> None:
    hinted = set()
    for path, line, severity, rule, message, hint in result.problems:
        if format is Format.GITHUB:
            annotate(severity, path, line, f"skillpm lint: {rule}", f"{message}. {hint}")
            continue
        colour = "red" if severity == "error" else "yellow"
        say((f"{path}:{line}", "bold"), ": ", (severity, colour), f": {message} ", (f"[{rule}]", "dim"))
        if rule not in hinted:
            hinted.add(rule)
            say(("  hint: ", "cyan"), hint)
    checked = count(result.skills, "skill") + (f" and {count(result.roles, 'role')}" if result.roles else "")
    totals = f"{count(result.errors, 'error')}, {count(result.warnings, 'warning')}"
    say(f"Checked {checked}: ", (totals, "green" if result.ok else "red"))


@command("lint", panel=Panel.AUTHOR, example="lint skills --format github", show=_show_linted, scoped=False)
def lint(
    ws: "Workspace",
    paths: Annotated[list[str] | None, argument("[PATH]...", "Skills, registries or roles; `.` if none.")] = None,
    spec: Annotated[bool, flag("--spec", help="Hold skills to the Agent Skills specification alone.")] = False,
    format: FormatOption = Format.TEXT,
) -> "Linted":
    """Find what would make a host drop or misread a skill."""
    from skillpm.commands import lint as op

    return op.lint(ws, paths or (), spec=spec)


def _show_audited(result: "Audited", format: Format) -> None:
    for _, path, line, rule, message in result.findings:
        if format is Format.GITHUB:
            annotate("error", path, line, f"skillpm audit: {rule}", message)
        else:
            say((f"{path}:{line}" if line else path, "bold"), f": {message} ", (f"[{rule}]", "yellow"))
    checked = f"{count(result.skills, 'skill')} ({count(result.files, 'file')})"
    say(f"{count(len(result.findings), 'finding')} in {checked}")
    say(("Only known patterns were looked for: read a skill before you trust it", "dim"))


@command("audit", panel=Panel.AUTHOR, example="audit pdf ./skills", show=_show_audited, fetches=True)
def audit(
    ws: "Workspace",
    skills: Annotated[
        list[str] | None, argument("[NAME or PATH]...", "All installed skills if none is given.", "installed")
    ] = None,
    format: FormatOption = Format.TEXT,
) -> "Audited":
    """Point out hidden text, risky commands and binaries."""
    from skillpm.commands import audit as op

    return op.audit(ws, skills or ())


def _show_packed(packed: "Packed") -> None:
    verb = "Would pack " if packed.dry_run else "Packed "
    say((verb, "green"), (packed.name, "bold"), f" ({count(packed.files, 'file')}) into {packed.path}")
    say((f"  sha256 {packed.sha256}", "dim"))
    if packed.replaced:
        say("  This replaces the file that was there; `skillpm undo` brings it back")
    for warning in packed.warnings:
        warn(warning)


@command("pack", panel=Panel.AUTHOR, example="pack skills/pdf -o pdf.zip", show=_show_packed, changes=True)
def pack(
    ws: "Workspace",
    path: Annotated[str, argument("PATH", "A skill's folder or single file.")],
    output: Annotated[
        str | None, typer.Option("-o", "--output", metavar="FILE", help="Where to write; NAME.zip by default.")
    ] = None,
) -> "Packed":
    """Make a reproducible zip of a skill."""
    from skillpm.commands import pack as op

    return op.pack(ws, path, output)
