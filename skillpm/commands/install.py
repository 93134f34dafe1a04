"""`install`."""

from collections.abc import Sequence

from skillpm import preload
from skillpm.engine.folders import named_folders
from skillpm.engine.gather import gather
from skillpm.engine.outcome import Report
from skillpm.engine.request import Allowed, Placement
from skillpm.engine.workspace import Workspace
from skillpm.sources.lookup import Selection


def install(
    ws: Workspace, specs: Sequence[str], selection: Selection, placement: Placement, allowed: Allowed
) -> Report:
    preload.later(
        "skillpm.model.links", "skillpm.engine.place", "skillpm.checks.audit", "skillpm.disk.transaction", "fasteners"
    )
    folders = named_folders(ws, placement.agents, placement.dirs)
    plain = not (placement.alias or allowed.force or selection.ref or selection.skills or selection.everything)
    # Giving an installed skill to one more agent needs no source.
    installed = [spec for spec in specs if folders and plain and spec in ws.entries]
    gathered = gather(ws, [spec for spec in specs if spec not in installed], selection, placement)
    from skillpm.engine.place import add_folders, place_all

    with ws.changing() as draft:
        draft.failures += gathered.failures
        draft.notes += gathered.notes
        for name in installed:
            with draft.attempt(name):
                add_folders(draft, ws.entry(name)[0], folders)
        place_all(draft, [(found, folders) for found in gathered.founds], placement, allowed)
    return draft.report()
