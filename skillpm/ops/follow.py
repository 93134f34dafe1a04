"""Bringing a skill's copies to an entry, with their edits merged. Every verb that moves a pin ends here."""

from collections.abc import Sequence

from skillpm.disk.reading import read_tree
from skillpm.errors import NeedsDecision, quoted
from skillpm.model.lockfile import Entry, Pin, fingerprint, pin_to_json
from skillpm.model.tree import Tree
from skillpm.ops.copies import Copy, copies_of, distinct
from skillpm.ops.draft import Draft, Move
from skillpm.ops.outcome import Status
from skillpm.plan.layers import carry_saved
from skillpm.plan.merge import Conflict, merge_trees


def advance(draft: Draft, name: str, old: Pin | None, entry: Entry, *, force: bool = False) -> Move:
    """Move to `entry`, whose pin is upstream's bare content: first the edit that was saved on `old`, then each copy."""
    ws, upstream = draft.ws, entry.pin
    ws.contents.remember(upstream.files.values())
    if old and old.edit_patch and not force:
        ws.contents.check_patches(name, old)
        for copy in copies_of(ws, name, entry._replace(pin=old)):
            ws.contents.remember(copy.tree.values())
    saved = carry_saved(None if force or not old else ws.contents.attach(name, old), upstream)
    if saved.conflicts:
        return _held(draft, name, saved.conflicts, upstream, entry.needs)
    pin = ws.contents.seal(upstream, saved.tree, fork=bool(entry.fork_of))
    return follow(draft, name, entry._replace(pin=pin), force=force, upstream=upstream)


def follow(
    draft: Draft,
    name: str,
    entry: Entry,
    *,
    leaving: Sequence[Copy] = (),
    force: bool = False,
    upstream: Pin | None = None,
) -> Move:
    """All copies move, or all are held back."""
    ws, old = draft.ws, draft.ws.entries.get(name)
    wanted = ws.contents.attach(name, entry.pin).expected
    placed: dict[Copy, Tree | None] = dict.fromkeys(leaving)
    conflicts: list[Conflict] = []
    sources = []
    for folder in distinct(ws, entry.folders):
        target, other = _places(draft, name, folder, entry)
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
        return _held(draft, name, sorted(set(conflicts)), upstream, entry.needs)
    edited = any(copy.edits for copy in sources)
    move = draft.move(name, entry, Status.INSTALLED, placed, discards=force and edited, whole=force)
    if entry == old and not any(change.path.name == name for step in move.steps for change in step):
        return move.saying(status=Status.UNCHANGED)
    if old and not force and (old.pin != entry.pin or any(c.tree and c.base != entry.pin for c in sources)):
        return move.saying(status=Status.MERGED if edited or entry.pin.edit_patch else Status.UPDATED)
    return move.saying(status=Status.DISABLED) if entry.disabled else move


def _places(draft: Draft, name: str, folder: str, entry: Entry) -> tuple[Copy | None, Copy | None]:
    """Where the copy belongs, and where it may still lie from before it was enabled or disabled."""
    live = Copy(draft.ws, name, folder, entry.pin)
    if draft.ws.scope.is_project:
        return (None, live) if entry.disabled else (live, None)
    parked = Copy(draft.ws, name, folder, entry.pin, parked=True)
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


def _held(draft: Draft, name: str, conflicts: Sequence[Conflict], upstream: Pin | None, needs: Sequence[str]) -> Move:
    """Nothing moves. A note keeps upstream's side, so that `resolve` needs no network."""
    if not (locked := draft.ws.entries.get(name)):
        hint = "Replace it with `--force` (`skillpm undo` brings it back)"
        raise NeedsDecision(f"Edits to a copy of `{name}` conflict in {quoted(c.path for c in conflicts)}", hint)
    note = {"pin": fingerprint(locked.pin), "upstream": upstream and pin_to_json(name, upstream), "needs": list(needs)}
    move = draft.stay(name, Status.HELD, conflicts=conflicts)._replace(notes={("held", name): note})
    return move.saying(version=upstream.label, previous=locked.pin.label) if upstream else move
