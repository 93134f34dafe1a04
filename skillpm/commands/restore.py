"""`restore`: back to what the lockfile says."""

from collections.abc import Sequence

from skillpm.engine.outcome import Report, Status
from skillpm.engine.plan import changing
from skillpm.engine.workspace import Workspace


def restore(ws: Workspace, names: Sequence[str], *, upstream: bool) -> Report:
    with changing(ws) as plan:
        edits = () if upstream else None
        plan.reach_each(names, lambda locked: locked._replace(discard=True, edits=edits, status=Status.RESTORED))
    return plan.report()
