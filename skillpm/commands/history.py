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


def history(ws: Workspace) -> History:
    require_finished(ws.scope)
    return History(ws.scope.name, ws.store.history())


def forget(ws: Workspace, before: int) -> History:
    """The only way in which a change that holds an edit ever leaves history."""
    with changing(ws):
        old = [past.number for past in ws.store.history() if past.number < before]
        if not ws.dry_run:
            ws.store.drop(old)
    return history(ws)._replace(forgotten=len(old), dry_run=ws.dry_run)
