"""`install`."""

from collections.abc import Sequence

from skillpm import preload
from skillpm.engine.folders import named_folders
from skillpm.engine.outcome import Report
from skillpm.engine.target import Allowed
from skillpm.engine.workspace import Workspace
from skillpm.sources.fetching import Placement, fetch_requested
from skillpm.sources.lookup import Selection


def install(
    ws: Workspace, specs: Sequence[str], selection: Selection, placement: Placement, allowed: Allowed
) -> Report:
    preload.later("skillpm.model.links", "skillpm.engine.placement", "skillpm.checks.audit", "fasteners")
    folders = named_folders(ws, placement.agents, placement.dirs)
    plain = not (placement.alias or allowed.force or selection.ref or selection.skills or selection.everything)
    # Giving an installed skill to one more agent needs no source.
    installed = [spec for spec in specs if folders and plain and spec in ws.entries]
    fetched = fetch_requested(ws.sources, [spec for spec in specs if spec not in installed], selection, placement)
    from skillpm.engine.placement import add_folders, place_all
    from skillpm.engine.plan import changing

    with changing(ws) as plan:
        plan.failures += fetched.failures
        plan.notes += fetched.notes
        for name in installed:
            with plan.attempt(name):
                add_folders(plan, ws.entry(name)[0], folders)
        place_all(plan, [(found, folders) for found in fetched.skills], placement, allowed)
    return plan.report()
