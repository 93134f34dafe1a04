"""`history`."""

from collections.abc import Sequence
from typing import NamedTuple

from skillpm.disk.journal import require_finished
from skillpm.engine.plan import changing
from skillpm.engine.workspace import Workspace
from skillpm.model.record import Summary


class History(NamedTuple):
    scope: str
    changes: Sequence[Summary]  # the newest first
    forgotten: int = 0
    dry_run: bool = False
    skill: str | None = None  # the one whose changes these are


def history(ws: Workspace, given: str | None = None) -> History:
    """All changes, or those to one skill, which need not be installed any longer."""
    require_finished(ws.scope)
    changes = ws.store.history()
    if given is None:
        return History(ws.scope.name, changes)
    name = given.rstrip("/")
    if not any(name in change.skills for change in changes):
        name, _ = ws.entry(given)
    return History(ws.scope.name, [change for change in changes if name in change.skills], skill=name)


def forget(ws: Workspace, before: int) -> History:
    """The only way in which a change that holds an edit ever leaves history."""
    with changing(ws):
        old = [past.number for past in ws.store.history() if past.number < before]
        if not ws.dry_run:
            ws.store.drop(old)
    return history(ws)._replace(forgotten=len(old), dry_run=ws.dry_run)
