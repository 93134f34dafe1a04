"""`enable` and `disable`. Few agents have a switch of their own, so a disabled skill leaves the skills folder."""

from collections.abc import Sequence

from skillpm.errors import quoted
from skillpm.ops.follow import follow
from skillpm.ops.outcome import Report, Status
from skillpm.ops.workspace import Workspace


def switch(ws: Workspace, names: Sequence[str], *, disabled: bool) -> Report:
    with ws.changing() as draft:
        for name, entry in ws.chosen(names).items():
            with draft.attempt(name):
                move = follow(draft, name, entry._replace(disabled=disabled))
                if move.outcome.status not in (Status.HELD, Status.UNCHANGED):
                    move = move.saying(status=Status.DISABLED if disabled else Status.ENABLED)
                draft.add(move)
        entries = draft.entries
        for name, move in list(draft.moves.items()) if disabled else ():
            if users := sorted(user for user, entry in entries.items() if name in entry.needs and not entry.disabled):
                draft.add(move.saying(warnings=[f"it is linked to from {quoted(users)}"]))
    return draft.report()
