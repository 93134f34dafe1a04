"""The options and the output of `skillpm diff`."""

import sys
from typing import Annotated

from skillpm.cli.command import command, new_app
from skillpm.cli.options import AnyNames, flag
from skillpm.cli.output import complain, say
from skillpm.cli.pager import paged
from skillpm.cli.render.diffs import show_diff, show_stats, size_in_words
from skillpm.cli.render.view import View
from skillpm.commands.diff import Diffs, diff
from skillpm.engine.workspace import Workspace
from skillpm.merge.stat import size_of

app = new_app()


class _Stats(Diffs):
    """The same result, and the same JSON, to be shown as counts of lines."""


def _show_diffs(diffs: Diffs, view: View) -> None:
    names = [skill.name for skill in diffs.skills]
    with paged():
        for skill in diffs.skills:
            if skill.error:
                complain(skill.error, skill.name)
            # Remarks go to stderr, so that stdout stays a patch that can be applied.
            if skill.folder and names.count(skill.name) > 1:
                say((f"The copy in {skill.folder}:", "bold"), to=sys.stderr)
            if isinstance(diffs, _Stats):
                show_stats(skill.stat, f"{skill.name}/")
            else:
                show_diff(skill.diff)
            for note in skill.review:
                say(("review: ", "yellow"), f"{skill.name}: {note}", to=sys.stderr)
        if isinstance(diffs, _Stats) and (stats := [stat for skill in diffs.skills for stat in skill.stat]):
            say(f" {size_in_words(size_of(stats))}")


@command(app, example="diff pdf-tools --upstream", show=_show_diffs, fetches=True)
def run(
    ws: Workspace,
    names: AnyNames = None,
    upstream: Annotated[bool, flag("--upstream", help="Show what upstream changed instead.")] = False,
    stat: Annotated[bool, flag("--stat", help="Show only how many lines changed in each file.")] = False,
) -> Diffs:
    diffs = diff(ws, names or (), upstream=upstream)
    return _Stats(*diffs) if stat else diffs
