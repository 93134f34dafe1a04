"""The options and the output of `skillpm diff`."""

import sys
from typing import Annotated

from skillpm.cli.command import command, new_app
from skillpm.cli.options import AnyNames, flag
from skillpm.cli.output import complain, say
from skillpm.cli.render.view import View
from skillpm.commands.diff import Diffs, diff
from skillpm.engine.workspace import Workspace

app = new_app()

_DIFF_COLOURS = {"+++ ": "bold", "--- ": "bold", "diff ": "bold", "@@": "cyan", "+": "green", "-": "red"}


def _show_diffs(diffs: Diffs, view: View) -> None:
    names = [skill.name for skill in diffs.skills]
    for skill in diffs.skills:
        if skill.error:
            complain(skill.error, skill.name)
        # Remarks go to stderr, so that stdout stays a patch that can be applied.
        if skill.folder and names.count(skill.name) > 1:
            say((f"The copy in {skill.folder}:", "bold"), to=sys.stderr)
        for line in skill.diff.split("\n")[:-1]:
            say((line, next((colour for start, colour in _DIFF_COLOURS.items() if line.startswith(start)), "")))
        for note in skill.review:
            say(("review: ", "yellow"), f"{skill.name}: {note}", to=sys.stderr)


@command(app, example="diff pdf-tools --upstream", show=_show_diffs, fetches=True)
def run(
    ws: Workspace,
    names: AnyNames = None,
    upstream: Annotated[bool, flag("--upstream", help="Show what upstream changed instead.")] = False,
) -> Diffs:
    return diff(ws, names or (), upstream=upstream)
