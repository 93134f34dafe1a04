"""The options and the output of `skillpm pack`."""

from typing import Annotated

import typer

from skillpm.cli.command import command, new_app
from skillpm.cli.options import argument
from skillpm.cli.output import count, say, warn
from skillpm.cli.render.view import View
from skillpm.commands.pack import Packed, pack
from skillpm.engine.workspace import Workspace

app = new_app()


def _show_packed(packed: Packed, view: View) -> None:
    verb = "Would pack " if packed.dry_run else "Packed "
    say((verb, "green"), (packed.name, "bold"), f" ({count(packed.files, 'file')}) into {packed.path}")
    say((f"  sha256 {packed.sha256}", "dim"))
    if packed.replaced:
        say(f"  This replaces the file that was there; {view.scope.command('undo')} brings it back")
    for warning in packed.warnings:
        warn(warning)


@command(app, example="pack skills/pdf -o pdf.zip", show=_show_packed, changes=True)
def run(
    ws: Workspace,
    path: Annotated[str, argument("PATH", "A skill's folder or single file.")],
    output: Annotated[
        str | None, typer.Option("-o", "--output", metavar="FILE", help="Where to write; NAME.zip by default.")
    ] = None,
) -> Packed:
    return pack(ws, path, output)
