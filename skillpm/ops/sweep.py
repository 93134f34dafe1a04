"""Shared folders go with their last user."""

from skillpm.ops.copies import Copy, copies_of
from skillpm.ops.draft import Draft
from skillpm.ops.outcome import Status


def sweep(draft: Draft) -> None:
    entries = draft.entries
    needed: dict[str, set[str]] = {name: set() for name, entry in entries.items() if entry.shared}
    for entry in entries.values():
        reached = [] if entry.shared else list(entry.needs)
        for name in reached:
            if name in needed:
                needed[name].update(entry.folders)
                reached += [other for other in entries[name].needs if other not in reached]
    for name, folders in needed.items():
        locked = draft.ws.entries.get(name)
        if (
            locked
            and not folders.issuperset(entries[name].folders)
            and not (name in draft.moves and draft.moves[name].steps)
        ):
            with draft.attempt(name):
                _release(
                    draft,
                    name,
                    [copy for copy in copies_of(draft.ws, name, locked) if copy.folder not in folders],
                    folders,
                )


def _release(draft: Draft, name: str, copies: list[Copy], still_needed: set[str]) -> None:
    entry = draft.ws.entries[name]
    if entry.pin.edit_patch or any(copy.edits for copy in copies):
        kept = draft.move(name, entry._replace(shared=False), Status.UNCHANGED, {})
        draft.add(kept.saying(warnings=["nothing links to it any more, but it stays because you edited it"]))
    else:
        folders = tuple(folder for folder in entry.folders if folder in still_needed)
        rest = entry._replace(folders=folders) if folders else None
        draft.add(draft.move(name, rest, Status.REMOVED, dict.fromkeys(copies)))
