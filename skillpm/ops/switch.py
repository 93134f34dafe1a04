"""`enable` and `disable`. Few agents have a switch of their own, so a disabled skill leaves the skills folder."""

from collections.abc import Sequence

from skillpm.errors import quoted
from skillpm.ops.follow import follow
from skillpm.ops.outcome import Report
from skillpm.ops.workspace import Workspace


def switch(ws: Workspace, names: Sequence[str], *, disabled: bool) -> Report:
    with ws.changing() as draft:
        for name, entry in ws.chosen(names).items():
            with draft.attempt(name):
                draft.add(follow(ws, name, entry._replace(disabled=disabled)))
        entries = draft.entries
        for name, move in list(draft.moves.items()) if disabled else ():
            if users := sorted(user for user, entry in entries.items() if name in entry.needs and not entry.disabled):
                draft.add(move.warning(f"it is linked to from {quoted(users)}"))
    return draft.report()
