"""`restore`: back to what the lockfile says."""

from collections.abc import Sequence

from skillpm.engine.copies import copies_of
from skillpm.engine.draft import Draft
from skillpm.engine.layers import base_of
from skillpm.engine.moves import move_to
from skillpm.engine.outcome import Report, Status
from skillpm.engine.workspace import Workspace
from skillpm.model.lockfile import Entry


def restore(ws: Workspace, names: Sequence[str], *, upstream: bool) -> Report:
    with ws.changing() as draft:
        for name, entry in draft.chosen(names).items():
            with draft.attempt(name):
                _restore(draft, name, entry, upstream=upstream)
    return draft.report()


def _restore(draft: Draft, name: str, entry: Entry, *, upstream: bool) -> None:
    ws, pin = draft.ws, draft.ws.contents.attach(name, entry.pin)
    copies = copies_of(ws, name, entry)
    for copy in copies:
        ws.contents.remember(copy.tree.values())
    tree = base_of(pin) if upstream else pin.expected
    if upstream or ws.contents.damaged_patches(name, pin):
        pin = ws.contents.sealed(entry._replace(pin=pin), tree).pin
    edited = any(copy.edits for copy in copies) or pin != entry.pin
    move = move_to(
        draft.ws, name, entry._replace(pin=pin), Status.RESTORED, dict.fromkeys(copies, tree), discards=edited
    )
    draft.add(move if move.changes or move.patches else move.with_outcome(status=Status.UNCHANGED))
