"""Deciding what each fetched skill means for the lockfile: new, again, for one more agent, or in the way."""

from collections.abc import Sequence

from skillpm.disk.places import real
from skillpm.engine.copies import folders_for
from skillpm.engine.draft import Draft
from skillpm.engine.folders import default_folders
from skillpm.engine.follow import follow
from skillpm.engine.notices import add_notices
from skillpm.engine.request import Allowed, Placement
from skillpm.engine.siblings import with_siblings
from skillpm.engine.sweep import sweep
from skillpm.engine.take import keep, needs_no_new_pin, replace
from skillpm.errors import NeedsDecision, SkillpmError
from skillpm.model.lockfile import Entry, Pin, linked_from
from skillpm.model.paths import check_name, fold
from skillpm.model.source import Kind
from skillpm.sources.lookup import require_fit
from skillpm.sources.skill import UpstreamSkill


def place_all(
    draft: Draft, wanted: Sequence[tuple[UpstreamSkill, Sequence[str]]], placement: Placement, allowed: Allowed
) -> None:
    """Each skill goes to its folders; without any, to where it is already, or else to the default ones."""
    ws = draft.ws
    taken = {fold(name): name for name in ws.entries}
    defaults = default_folders(ws) if not all(folders for _, folders in wanted) else []
    for found, folders in wanted:
        name = placement.alias or found.origin.name
        with draft.attempt(name):
            if taken.setdefault(fold(check_name(name)), name) != name:
                raise NeedsDecision(f"`{name}` differs from `{taken[fold(name)]}` only by case", "Use `--as NAME`")
            old = draft.entry(name)
            chosen = folders or (() if old and not old.shared else defaults)
            folders = folders_for(ws, name, [*(old.folders if old else ()), *chosen])
            _place(draft, name, found, Entry(found.pin, folders, no_deps=placement.no_deps), allowed)
    sweep(draft)
    add_notices(draft, {placement.alias or found.origin.name: found for found, _ in wanted})


def add_folders(draft: Draft, name: str, folders: Sequence[str]) -> None:
    """Copy an installed skill, and what it links to, as they are locked."""
    entries, moves = draft.entries, []
    for needed in linked_from(entries, name):
        entry = entries[needed]
        more = folders_for(draft.ws, needed, [*entry.folders, *folders])
        moves.append(follow(draft.ws, needed, entry._replace(folders=more, shared=entry.shared and needed != name)))
    draft.add(*moves)


def _place(draft: Draft, name: str, found: UpstreamSkill, entry: Entry, allowed: Allowed) -> None:
    ws, old, origin = draft.ws, draft.entry(name), found.origin
    require_fit(ws.sources, found)
    if origin.source.kind is Kind.LOCAL:
        inside = real(origin.source.location) / origin.path
        if any((ws.scope.resolve(folder) / name).is_relative_to(inside) for folder in entry.folders):
            raise SkillpmError(f"Cannot install {inside} into itself", "Choose another folder with `-a` or `--dir`")
    entry = entry._replace(pin=entry.pin._replace(rename=name if name != origin.name else None))
    keep_pin = False
    if old and not allowed.force:
        if not _is_same_skill(draft, old.pin, found):
            raise NeedsDecision(
                f"`{name}` is already installed from {old.pin.origin or 'a fork'}",
                "Install this one beside it with `--as NAME`, or in its place with `--force`",
            )
        if origin.ref is None and entry.folders != old.folders:
            add_folders(draft, name, entry.folders)  # one more agent is no reason to move the pin
            return
        moved_tag = old.pin.tag is not None and found.choice.commit != old.pin.commit
        keep_pin = needs_no_new_pin(ws, old.pin, found) and not moved_tag
        entry = old._replace(folders=entry.folders, shared=False, no_deps=entry.no_deps)
        entry = entry._replace(needs=()) if entry.no_deps else entry
    move = keep(draft, name, found, entry) if keep_pin else replace(draft, name, found, entry, allowed)
    draft.add(*with_siblings(draft, move, found, allowed))


def _is_same_skill(draft: Draft, pin: Pin, found: UpstreamSkill) -> bool:
    """A namesake at another path of the same source is the same skill only if it has left the old path."""
    if pin.origin and pin.origin.same_skill(draft.ws.origins.portable(found.origin)):
        old_path = pin.origin.path
        if old_path == found.origin.path or not found.catalog.at(old_path):
            return True
    return pin.files == found.tree
