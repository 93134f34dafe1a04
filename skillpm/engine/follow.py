"""Bringing a skill's copies to an entry, with their edits merged.

`install`, `update`, `sync`, `fork` and the switches end here.
"""

from collections.abc import Mapping, Sequence

from skillpm.disk.reading import read_tree
from skillpm.engine.copies import Copy, copies_of, distinct
from skillpm.engine.layers import carry_saved
from skillpm.engine.moves import Move, move_to, stay
from skillpm.engine.outcome import Status
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision, quoted
from skillpm.merge.tree import Conflict, merge_trees
from skillpm.model.lockfile import Entry, Pin, fingerprint
from skillpm.model.record import Hold, Memo
from skillpm.model.tree import Tree


def advance(ws: Workspace, name: str, old: Pin | None, entry: Entry, *, force: bool = False) -> Move:
    """Move to `entry`, whose pin is upstream's bare content: first the edit that was saved on `old`, then each copy."""
    upstream = entry.pin
    ws.contents.remember(upstream.files.values())
    if old and old.edit_patch and not force:
        ws.contents.check_patches(name, old)
        for copy in copies_of(ws, name, entry._replace(pin=old)):
            ws.contents.remember(copy.tree.values())
    saved = carry_saved(None if force or not old else ws.contents.attach(name, old), upstream)
    if saved.conflicts:
        return _held(ws, name, saved.conflicts, upstream, entry.needs)
    return follow(ws, name, ws.contents.sealed(entry, saved.tree), force=force, upstream=upstream)


def follow(
    ws: Workspace,
    name: str,
    entry: Entry,
    *,
    leaving: Sequence[Copy] = (),
    force: bool = False,
    upstream: Pin | None = None,
) -> Move:
    """All copies move, or all are held back."""
    wanted = ws.contents.attach(name, entry.pin).expected
    placed: dict[Copy, Tree | None] = dict.fromkeys(leaving)
    conflicts: list[Conflict] = []
    sources = []
    for folder in distinct(ws, entry.folders):
        target, other = _places(ws, name, folder, entry)
        if other and (other.tree or other.started_from):
            placed[other] = None
        if target:
            sources.append(source := other if other and other.tree else target)
            placed[target], found = (wanted, ()) if force else _merged(source, wanted, whole=source is other)
            conflicts += found
    for copy, tree in placed.items():
        if tree is None and copy not in sources and not force:
            require_unedited(
                copy, f"Record them with `skillpm save {name}`, or drop them with `skillpm restore {name}`"
            )
    if conflicts:
        return _held(ws, name, sorted(set(conflicts)), upstream, entry.needs)
    discards = force and any(copy.edits for copy in sources)
    status = _status(ws.entries.get(name), entry, placed, sources, force=force)
    return move_to(ws, name, entry, status, placed, discards=discards, whole=force)


def _status(
    old: Entry | None, entry: Entry, placed: Mapping[Copy, Tree | None], sources: Sequence[Copy], *, force: bool
) -> Status:
    if entry == old and all((tree or {}) == copy.tree for copy, tree in placed.items()):
        return Status.UNCHANGED
    if old and not force and (old.pin != entry.pin or any(copy.tree and copy.base != entry.pin for copy in sources)):
        return Status.MERGED if entry.pin.edit_patch or any(copy.edits for copy in sources) else Status.UPDATED
    return Status.DISABLED if entry.disabled else Status.ENABLED if old and old.disabled else Status.INSTALLED


def _places(ws: Workspace, name: str, folder: str, entry: Entry) -> tuple[Copy | None, Copy | None]:
    """Where the copy belongs, and where it may still lie from before it was enabled or disabled."""
    live = Copy(ws, name, folder, entry.pin)
    if ws.scope.is_project:
        return (None, live) if entry.disabled else (live, None)
    parked = Copy(ws, name, folder, entry.pin, parked=True)
    if parked.tree and live.tree:
        raise NeedsDecision(f"`{name}` is disabled, but something else now lies at {live}", "Move that folder away")
    return (parked, live) if entry.disabled else (live, parked)


def _merged(copy: Copy, wanted: Tree, *, whole: bool) -> tuple[Tree, Sequence[Conflict]]:
    if not copy.tree:
        return wanted, ()
    copy.require_record()
    local = read_tree(copy.path, copy.tree, whole=True) if whole else copy.tree
    return merge_trees(copy.readable_base().expected, local or {}, wanted)


def require_unedited(copy: Copy, hint: str) -> None:
    if copy.edits:
        raise NeedsDecision(f"Cannot remove {copy}: you edited {quoted(edit.path or '.' for edit in copy.edits)}", hint)


def _held(ws: Workspace, name: str, conflicts: Sequence[Conflict], upstream: Pin | None, needs: Sequence[str]) -> Move:
    if not (locked := ws.entries.get(name)):
        hint = "Replace it with `--force` (`skillpm undo` brings it back)"
        raise NeedsDecision(f"Edits to a copy of `{name}` conflict in {quoted(c.path for c in conflicts)}", hint)
    memos = {(Memo.HELD, name): Hold(fingerprint(locked.pin), upstream, needs).to_json(name)}
    move = stay(ws, name, Status.HELD, conflicts=conflicts)._replace(memos=memos)
    return move.with_outcome(version=upstream.label, previous=locked.pin.label) if upstream else move
