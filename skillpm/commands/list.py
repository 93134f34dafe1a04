"""`list`."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from skillpm.disk.reading import read_tree
from skillpm.engine.copies import copies_of
from skillpm.engine.workspace import Workspace
from skillpm.model.lockfile import Entry
from skillpm.model.record import Hold, Memo
from skillpm.model.tree import differences


class State(StrEnum):
    CLEAN = "clean"
    SAVED = "saved"  # edited, and every edit is saved
    EDITED = "edited"
    HELD = "held-back"
    OUT_OF_SYNC = "out-of-sync"  # the lockfile has moved on
    MISSING = "missing"
    DISABLED = "disabled"
    UNMANAGED = "unmanaged"


class Row(NamedTuple):
    name: str
    version: str | None
    source: str | None
    state: State
    scope: str
    folders: Sequence[str]
    commit: str | None = None
    fork_of: str | None = None
    shared: bool = False
    shadowed_by: str | None = None
    asked: str | None = None  # The version, range, branch, tag or commit that the skill is pinned to.


class Listing(NamedTuple):
    scope: str
    lockfile: str
    skills: Sequence[Row]
    everywhere: bool = False


def list_skills(ws: Workspace) -> Listing:
    held = ws.store.memos(Memo.HELD) if ws.entries else {}
    return Listing(ws.scope.name, ws.lock_name, [row_of(ws, name, entry, held) for name, entry in ws.entries.items()])


def row_of(ws: Workspace, name: str, entry: Entry, held: Mapping[str, Any]) -> Row:
    pin = entry.pin
    source = pin.origin and str(pin.origin.via or pin.origin.source)
    state = _state(ws, name, entry, held.get(name))
    return Row(name, pin.label, source, state, ws.scope.name, entry.folders, pin.commit, entry.fork_of, entry.shared)


def _state(ws: Workspace, name: str, entry: Entry, held: Any) -> State:
    copies = copies_of(ws, name, entry)
    # Nearly every copy is clean, and to tell that needs no receipt.
    expected = entry.pin.expected
    odd = [copy for copy in copies if differences(expected, read_tree(copy.path, expected) or {})]
    edited = any(copy.edits for copy in odd)
    behind = any(copy.tree and copy.base not in (None, entry.pin) for copy in odd)
    hold = Hold.from_json(name, held, entry.pin)
    if hold and (hold.upstream or behind) and (edited or entry.pin.edit_patch):
        return State.HELD
    if entry.disabled:
        return State.DISABLED
    if any(not copy.tree for copy in odd):
        return State.MISSING
    if behind:
        return State.OUT_OF_SYNC
    return State.EDITED if edited else State.SAVED if entry.pin.edit_patch else State.CLEAN
