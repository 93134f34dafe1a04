"""The commands that bring skills and take them away. Each imports its operation only when it runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillpm.cli.app import Agents, AnyNames, Dirs, Force, Names, Panel, argument, command, flag
from skillpm.cli.reports import show_report
from skillpm.cli.terminal import is_interactive, plain, progress, shorten
from skillpm.errors import SkillpmError

if TYPE_CHECKING:
    from skillpm.engine.outcome import Report
    from skillpm.engine.workspace import Workspace
    from skillpm.sources.entry import CatalogEntry

HiddenText = Annotated[bool, flag("--allow-hidden-text", help="Go on although a skill has invisible text.")]


@command(
    "install",
    "add",
    panel=Panel.INSTALL,
    example="install anthropics/skills -s pdf -a claude-code",
    show=show_report,
    changes=True,
    fetches=True,
)
def install(
    ws: "Workspace",
    specs: Annotated[
        list[str] | None,
        argument(
            "SPEC...", "name, registry:name, name@VERSION, owner/repo, a URL, a folder, a .md or a .zip.", "offered"
        ),
    ] = None,
    skills: Annotated[
        list[str] | None,
        typer.Option("-s", "--skill", metavar="NAME", help="This skill of the source, by name or path. Repeatable."),
    ] = None,
    everything: Annotated[bool, flag("--all", help="Every skill of the source.")] = False,
    ref: Annotated[
        str | None, typer.Option("--ref", metavar="REF", help="A version, range, branch, tag or commit.")
    ] = None,
    alias: Annotated[str | None, typer.Option("--as", metavar="NAME", help="Install it under another name.")] = None,
    agents: Agents = None,
    dirs: Dirs = None,
    no_deps: Annotated[bool, flag("--no-deps", help="Leave out the siblings that it links to.")] = False,
    role: Annotated[
        Path | None, typer.Option("--role", metavar="DIR", help="Install what this rolebox role declares and lacks.")
    ] = None,
    hidden_text: HiddenText = False,
    force: Force = False,
) -> "Report":
    """Install skills, and lock their content."""
    from skillpm.commands import install as op
    from skillpm.engine.request import Allowed, Placement
    from skillpm.sources.lookup import Selection

    placement, allowed = Placement(agents or (), dirs or (), alias, no_deps), Allowed(force, hidden_text)
    selection = Selection(skills or (), everything, ref, _pick if is_interactive() else None)
    if role:
        from skillpm.commands.roles import install_role

        return install_role(ws, role, specs or (), selection, placement, allowed)
    if not specs:
        raise SkillpmError("Say what to install", "Try `skillpm search`; `skillpm sync` installs what a lockfile lists")
    return op.install(ws, specs, selection, placement, allowed)


def _pick(offers: Sequence["CatalogEntry"]) -> Sequence["CatalogEntry"]:
    import shutil

    import questionary

    room = shutil.get_terminal_size().columns - 6
    titles = (shorten(plain(" ".join(f"{offer.name}: {offer.description}".split())), room) for offer in offers)
    progress.clear()
    chosen: list[int] = questionary.checkbox(
        "Which skills?",
        [questionary.Choice(title, number) for number, title in enumerate(titles)],
        instruction="(type to search, space to choose, enter to install)",
        validate=lambda chosen: bool(chosen) or "Press space to choose a skill, or Ctrl-C to leave",
        use_search_filter=True,
        use_jk_keys=False,
        erase_when_done=True,
    ).unsafe_ask()
    return [offers[number] for number in chosen]


@command("update", panel=Panel.INSTALL, example="update", show=show_report, changes=True, fetches=True)
def update(ws: "Workspace", names: AnyNames = None, hidden_text: HiddenText = False) -> "Report":
    """Move to the newest allowed upstream, and merge your edits."""
    from skillpm.commands import update as op
    from skillpm.engine.request import Allowed

    return op.update(ws, names or (), Allowed(hidden_text=hidden_text))


@command("outdated", panel=Panel.INSTALL, example="outdated", show=show_report, fetches=True)
def outdated(ws: "Workspace", names: AnyNames = None) -> "Report":
    """Show what an update would bring, and whether it would merge."""
    from skillpm.commands import update as op

    return op.outdated(ws, names or ())


@command("sync", panel=Panel.INSTALL, example="sync -p", show=show_report, changes=True, fetches=True)
def sync(ws: "Workspace") -> "Report":
    """Bring the disk to the lockfile, and merge your edits."""
    from skillpm.commands import sync as op

    return op.sync(ws)


@command(
    "remove", "uninstall", panel=Panel.INSTALL, example="remove pdf-tools -a desirecore", show=show_report, changes=True
)
def remove(ws: "Workspace", names: Names, agents: Agents = None, dirs: Dirs = None, force: Force = False) -> "Report":
    """Remove skills, from every agent or from some."""
    from skillpm.commands import remove as op

    return op.remove(ws, names, agents or (), dirs or (), force=force)


@command(
    "adopt",
    panel=Panel.INSTALL,
    example="adopt pdf --from anthropics/skills",
    show=show_report,
    changes=True,
    fetches=True,
)
def adopt(
    ws: "Workspace",
    names: Annotated[list[str] | None, argument("[NAME]...", "Unmanaged skills; all if none is named.")] = None,
    source: Annotated[str | None, typer.Option("--from", metavar="SOURCE", help="Where it was copied from.")] = None,
    agents: Agents = None,
    dirs: Dirs = None,
) -> "Report":
    """Take over skills that another tool or a person installed."""
    from skillpm.commands import adopt as op

    return op.adopt(ws, names or (), source, agents or (), dirs or ())


@command("disable", panel=Panel.INSTALL, example="disable pdf-tools", show=show_report, changes=True)
def disable(ws: "Workspace", names: Names) -> "Report":
    """Hide skills from agents, and keep their edits."""
    from skillpm.commands.switch import switch

    return switch(ws, names, disabled=True)


@command("enable", panel=Panel.INSTALL, example="enable pdf-tools", show=show_report, changes=True, fetches=True)
def enable(ws: "Workspace", names: Names) -> "Report":
    """Bring disabled skills back."""
    from skillpm.commands.switch import switch

    return switch(ws, names, disabled=False)
