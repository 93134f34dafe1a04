"""The options and the output of `skillpm history`."""

from datetime import datetime
from typing import Annotated

import typer

from skillpm.cli.command import command, new_app
from skillpm.cli.output import count, say, table
from skillpm.cli.render.view import View
from skillpm.commands.history import History, forget, history
from skillpm.engine.workspace import Workspace

app = new_app()


def _show_history(history: History, view: View) -> None:
    if history.forgotten:
        say(f"{'Would forget' if history.dry_run else 'Forgot'} {count(history.forgotten, 'change')}")
    elif not history.changes:
        say(f"No changes yet in the {history.scope} scope")
    else:
        rows = (
            [
                str(c.number),
                f"{datetime.fromisoformat(c.time).astimezone():%Y-%m-%d %H:%M}",
                "yes" * c.holds_edits,
                c.command,
            ]
            for c in history.changes
        )
        table(["no.", "when", "holds edits", "command"], rows)


@command(app, example="history", show=_show_history, changes=True)
def run(
    ws: Workspace,
    before: Annotated[
        int | None,
        typer.Option(
            "--forget-before", metavar="NUMBER", help="Delete older changes for good, with the edits they hold."
        ),
    ] = None,
) -> History:
    return history(ws) if before is None else forget(ws, before)
