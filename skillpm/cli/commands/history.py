"""The options and the output of `skillpm history`."""

from datetime import datetime
from typing import Annotated

import typer

from skillpm.cli.command import command, new_app
from skillpm.cli.options import argument
from skillpm.cli.output import count, say, table
from skillpm.cli.render.view import View
from skillpm.commands.history import History, forget, history
from skillpm.engine.workspace import Workspace
from skillpm.errors import SkillpmError

app = new_app()


def _show_history(history: History, view: View) -> None:
    if history.forgotten:
        say(f"{'Would forget' if history.dry_run else 'Forgot'} {count(history.forgotten, 'change')}")
    elif not history.changes:
        to_skill = f" to `{history.skill}`" if history.skill else ""
        say(f"No changes{to_skill} yet in the {history.scope} scope")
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
    name: Annotated[str | None, argument("[NAME]", "Only the changes to this skill.", "installed")] = None,
    before: Annotated[
        int | None,
        typer.Option(
            "--forget-before", metavar="NUMBER", help="Delete older changes for good, with the edits they hold."
        ),
    ] = None,
) -> History:
    if name is not None and before is not None:
        raise SkillpmError("`--forget-before` deletes whole changes, so it takes no skill", "Leave out one of the two")
    return history(ws, name) if before is None else forget(ws, before)
