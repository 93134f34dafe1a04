"""The options and the output of `skillpm log`."""

from typing import Annotated

import typer

from skillpm.cli.command import command, new_app
from skillpm.cli.options import Name
from skillpm.cli.output import Text, say, shorten, table, warn
from skillpm.cli.pager import paged
from skillpm.cli.render.view import View
from skillpm.commands.log import Log, LoggedCommit, log
from skillpm.engine.workspace import Workspace

app = new_app()

_AUTHOR_COLUMNS = 20


def _row(row: LoggedCommit) -> list[Text]:
    subject = (f"(locked) {row.subject}", "bold") if row.locked else row.subject
    return [(row.commit[:7], "yellow"), row.date[:10], shorten(row.author, _AUTHOR_COLUMNS), subject]


def _show_log(result: Log, view: View) -> None:
    with paged():
        table(["commit", "date", "author", "subject"], map(_row, result.commits), cut=False)
        if result.more:
            say((f"{result.more:,} more; `--limit 0` shows all", "dim"))
    for warning in result.warnings:
        warn(warning)
    for hint in result.hints:
        say(("hint: ", "cyan"), hint)


@command(app, example="log pdf --limit 10", show=_show_log, fetches=True)
def run(
    ws: Workspace,
    name: Name,
    limit: Annotated[int, typer.Option("--limit", min=0, metavar="N", help="Only the newest N; 0 is all.")] = 0,
) -> Log:
    return log(ws, name, limit)
