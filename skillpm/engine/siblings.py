"""The folders that a skill links to come along with it."""

from skillpm.engine.copies import folders_for
from skillpm.engine.draft import Draft
from skillpm.engine.follow import follow
from skillpm.engine.moves import Move
from skillpm.engine.outcome import Status
from skillpm.engine.request import Allowed
from skillpm.engine.take import gone, has_same_content, keep, replace
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision, quoted
from skillpm.model.lockfile import Entry, Pin, linked_from
from skillpm.model.paths import check_name
from skillpm.sources.skill import UpstreamSkill


def with_siblings(draft: Draft, move: Move, found: UpstreamSkill, allowed: Allowed) -> list[Move]:
    """`move`, and those of its siblings. If one of them is refused, so are all."""
    name, entry, moves = move.outcome.name, move.entry, [move]
    if not entry or not entry.needs or move.outcome.status is Status.HELD:
        return moves
    siblings, met = list(found.siblings), {found.origin.name}
    for sibling in siblings:
        if sibling.origin.name not in met:
            if sibling.origin.name == name:
                raise NeedsDecision(
                    f"`{name}` is also the name of a folder that it links to",
                    "Choose another name, or give `--no-deps`",
                )
            met.add(sibling.origin.name)
            moves += filter(None, [_share(draft, sibling, name, entry, allowed)])
            siblings += sibling.siblings
    unserved = sorted({*entry.needs} - {name, *met, *draft.moves})
    return moves + [gone(draft.ws, need) for need in unserved if (kept := draft.entry(need)) and kept.shared]


def _share(draft: Draft, found: UpstreamSkill, dependent: str, wanting: Entry, allowed: Allowed) -> Move | None:
    ws, name = draft.ws, check_name(found.origin.name)
    if not (old := draft.entry(name)):
        move = replace(draft, name, found, Entry(found.pin, wanting.folders, shared=True), allowed)
        return move.noting(f"`{dependent}` links to it")
    entry = old._replace(folders=folders_for(ws, name, [*old.folders, *wanting.folders]))
    if not (unchanged := has_same_content(old.pin, found)):
        _require_agreement(draft, found, dependent)
    # A skill that was asked for by name moves only by its own update.
    if not old.shared or (unchanged and name in draft.moves):
        return follow(ws, name, entry) if entry != old else None
    if unchanged and not _has_moved(ws, old.pin, found):
        return keep(draft, name, found, entry)
    return replace(draft, name, found, entry, allowed._replace(force=False))


def _has_moved(ws: Workspace, pin: Pin, found: UpstreamSkill) -> bool:
    was_at = pin.origin
    return bool(
        was_at and was_at.same_skill(ws.origins.portable(found.origin)) and not found.snapshot.node(was_at.path)
    )


def _require_agreement(draft: Draft, sibling: UpstreamSkill, dependent: str) -> None:
    entries, name = draft.entries, sibling.origin.name
    holders = [
        n for n, entry in entries.items() if not entry.shared and n != dependent and name in linked_from(entries, n)
    ]
    if rivals := sorted(holder for holder in holders if not _would_take(draft.ws, entries[holder].pin, sibling)):
        raise NeedsDecision(
            f"`{dependent}` and {quoted(rivals)} want different content in `{name}`",
            "Install them from the same source and version, in different folders, or one with `--no-deps`",
        )


def _would_take(ws: Workspace, holder: Pin, sibling: UpstreamSkill) -> bool:
    """Whether the skill with that pin would get this same content beside it, if it were updated now."""
    origin = ws.origins.located(holder.origin)
    if not origin or origin.source.identity != sibling.origin.source.identity:
        return False
    now = ws.sources.current(origin)
    if now is None or not now.node:  # it has moved or gone, and asks for nothing there
        return origin.ref == sibling.origin.ref
    beside = now.beside(sibling.origin.name)
    return now.fits and beside is not None and beside.tree == sibling.tree
