"""`enable` and `disable`. Few agents have a switch of their own, so a disabled skill leaves the skills folder."""

from collections.abc import Sequence

from skillpm.engine.follow import follow
from skillpm.engine.outcome import Report
from skillpm.engine.sweep import warn_of_dead_links
from skillpm.engine.workspace import Workspace


def switch(ws: Workspace, names: Sequence[str], *, disabled: bool) -> Report:
    with ws.changing() as draft:
        for name, entry in draft.chosen(names).items():
            with draft.attempt(name):
                draft.add(follow(ws, name, entry._replace(disabled=disabled)))
        warn_of_dead_links(draft)
    return draft.report()
