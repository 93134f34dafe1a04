"""The options and the output of `skillpm new`."""

from typing import Annotated

from skillpm.cli.command import command, new_app
from skillpm.cli.options import argument, flag
from skillpm.cli.output import say, warn
from skillpm.cli.render.view import View
from skillpm.commands.new import Created, new
from skillpm.engine.workspace import Workspace

app = new_app()


def _show_created(created: Created, view: View) -> None:
    say(("Would create " if created.dry_run else "Created ", "green"), (created.path, "bold"))
    for warning in created.warnings:
        warn(warning)


@command(app, example="new skills/pdf-forms", show=_show_created, changes=True)
def run(
    ws: Workspace,
    name: Annotated[str, argument("NAME", "The skill's name, or a path that ends in it.")],
    single_file: Annotated[bool, flag("--single-file", help="Write NAME.md instead of a folder.")] = False,
) -> Created:
    return new(ws, name, single_file=single_file)
