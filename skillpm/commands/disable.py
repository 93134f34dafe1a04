"""`disable`. Few agents have a switch of their own, so a disabled skill leaves the skills folder."""

from collections.abc import Sequence

from skillpm.engine.links import warn_of_dead_links
from skillpm.engine.outcome import Report
from skillpm.engine.plan import changing
from skillpm.engine.workspace import Workspace


def disable(ws: Workspace, names: Sequence[str]) -> Report:
    with changing(ws) as plan:
        plan.reach_each(names, lambda locked: locked.with_entry(disabled=True))
        warn_of_dead_links(plan)
    return plan.report()
