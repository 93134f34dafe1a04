"""The commands for registries, agents and the cache."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from skillpm.cli.app import Panel, argument, command
from skillpm.cli.reports import show_report
from skillpm.cli.terminal import Text, say, table

if TYPE_CHECKING:
    from skillpm.commands.agents import KnownAgents
    from skillpm.commands.cache import CacheState
    from skillpm.commands.registry import Registries
    from skillpm.engine.outcome import Report
    from skillpm.engine.workspace import Workspace


def _show_agents(known: "KnownAgents") -> None:
    rows: Iterable[list[Text]] = (
        [
            (a.name, "bold" if a.present else ""),
            "default" if a.default else "yes" * a.present,
            a.project or "",
            a.folder or "",
        ]
        for a in sorted(known.agents, key=lambda agent: not (agent.present or agent.default))
    )
    table(["agent", "here", "project", "global"], rows, keep_end=True)


@command("agents", panel=Panel.HOSTS, example="agents", show=_show_agents, scoped=False)
def agents(ws: "Workspace") -> "KnownAgents":
    """List the agents that skillpm knows, and their folders."""
    from skillpm.commands.agents import list_agents

    return list_agents(ws)


@command(
    "registry add",
    panel=Panel.HOSTS,
    example="registry add anthropics/skills",
    show=show_report,
    changes=True,
    fetches=True,
)
def add_registry(
    ws: "Workspace",
    source: Annotated[str, argument("SOURCE", "owner/repo, a git URL or a folder.")],
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="What to call it in `registry:name`.")
    ] = None,
) -> "Report":
    """Add a registry. Yours come before the built-in one."""
    from skillpm.commands import registry as op

    return op.add_registry(ws, source, name)


def _show_registries(known: "Registries") -> None:
    table(["name", "source"], known.registries, keep_end=True)


@command(
    "registry list", "registry ls", panel=Panel.HOSTS, example="registry list", show=_show_registries, scoped=False
)
def list_registries(ws: "Workspace") -> "Registries":
    """List the registries."""
    from skillpm.commands import registry as op

    return op.list_registries(ws)


@command("registry remove", panel=Panel.HOSTS, example="registry remove anthropics", show=show_report, changes=True)
def remove_registry(ws: "Workspace", name: Annotated[str, argument("NAME", "A registry.", "registries")]) -> "Report":
    """Remove a registry. The skills from it stay."""
    from skillpm.commands import registry as op

    return op.remove_registry(ws, name)


def _show_cache(cache: "CacheState") -> None:
    if cache.freed is None:
        say(cache.path)
    else:
        say(f"{'Would free' if cache.dry_run else 'Freed'} {cache.freed / 2**20:.1f} MB in {cache.path}")


@command("cache dir", panel=Panel.HOSTS, example="cache dir", show=_show_cache, scoped=False)
def cache_dir(ws: "Workspace") -> "CacheState":
    """Print the cache's folder."""
    from skillpm.commands import cache as op

    return op.show_cache()


@command("cache clean", panel=Panel.HOSTS, example="cache clean", show=_show_cache, changes=True, scoped=False)
def cache_clean(ws: "Workspace") -> "CacheState":
    """Empty the cache. Bases and history are not in it."""
    from skillpm.commands import cache as op

    return op.clean_cache(dry_run=ws.dry_run)
