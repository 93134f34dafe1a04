"""After a change, links between skills: a shared folder goes with its last user, and a dead link is named."""

from collections.abc import Iterator

from skillpm.engine.copies import Copy, copies_of
from skillpm.engine.draft import Draft
from skillpm.engine.moves import move_to
from skillpm.engine.outcome import Status
from skillpm.errors import quoted
from skillpm.model.lockfile import linked_from


def sweep(draft: Draft) -> None:
    # First, because one that stays still needs whatever it links to.
    for name, copies, folders in _unneeded(draft):
        entry = draft.ws.entries[name]
        if (entry.pin.edit_patch and not folders) or any(copy.edits for copy in copies):
            kept = move_to(draft.ws, name, entry._replace(shared=False), Status.UNCHANGED, {})
            where = f" in {quoted(copy.folder for copy in copies)}" if folders else ""
            draft.add(kept.warning(f"nothing links to it any more{where}, but it stays because you edited it"))
    for name, copies, folders in _unneeded(draft):
        with draft.attempt(name):
            rest = draft.ws.entries[name]._replace(folders=folders) if folders else None
            draft.add(move_to(draft.ws, name, rest, Status.REMOVED, dict.fromkeys(copies)))


def warn_of_dead_links(draft: Draft) -> None:
    loaded = {name: entry for name, entry in draft.entries.items() if not entry.disabled}
    linking = {name: entry.needs for name, entry in loaded.items() if entry.needs}
    for name, move in list(draft.moves.items()):
        if name not in loaded and (users := sorted(user for user, needs in linking.items() if name in needs)):
            draft.add(move.warning(f"it is linked to from {quoted(users)}"))
        elif absent := [need for need in linking.get(name, ()) if not draft.entry(need)]:
            draft.add(move.warning(f"it links to {quoted(absent)}, which `skillpm update {name}` brings"))


def _unneeded(draft: Draft) -> Iterator[tuple[str, list[Copy], tuple[str, ...]]]:
    """Each shared entry with the copies that nothing links to, and the folders in which something still does."""
    entries = draft.entries
    needed: dict[str, set[str]] = {name: set() for name, entry in entries.items() if entry.shared}
    for dependent, entry in entries.items():
        for name in needed.keys() & (() if entry.shared or not entry.needs else linked_from(entries, dependent)):
            needed[name].update(entry.folders)
    for name, folders in needed.items():
        entry = entries[name]
        if entry == draft.ws.entries.get(name) and not folders.issuperset(entry.folders):
            copies = [copy for copy in copies_of(draft.ws, name, entry) if copy.folder not in folders]
            yield name, copies, tuple(folder for folder in entry.folders if folder in folders)
