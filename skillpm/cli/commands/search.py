"""The options and the output of `skillpm search`."""

import sys
from typing import Annotated

import typer

from skillpm.cli.command import command, new_app
from skillpm.cli.options import argument, flag
from skillpm.cli.output import complain, say, table, warn
from skillpm.cli.render.view import View
from skillpm.commands.search import Matches, search
from skillpm.engine.workspace import Workspace

app = new_app()


def _show_matches(matches: Matches, view: View) -> None:
    if matches.skills:
        table(
            ["name", "registry", "description"],
            (((m.name, "bold"), m.registry, m.description) for m in matches.skills),
        )
    elif not matches.errors:
        say("No skill matches. Add a registry with `skillpm registry add SOURCE`", to=sys.stderr)
    if more := matches.total - len(matches.skills):
        say((f"{more:,} more; `--limit 0` shows all", "dim"), to=sys.stderr)
    for warning in matches.warnings:
        warn(warning)
    for error in matches.errors:
        complain(error)


@command(app, example="search pdf merge", show=_show_matches, fetches=True)
def run(
    ws: Workspace,
    words: Annotated[list[str] | None, argument("[WORDS]...", "Without any, every skill is listed.")] = None,
    refresh: Annotated[bool, flag("--refresh", help="Ask the registries for news first.")] = False,
    limit: Annotated[int, typer.Option(metavar="N", help="Show at most this many; 0 for all.")] = 0,
) -> Matches:
    return search(ws, words or (), refresh=refresh, limit=max(limit, 0))
