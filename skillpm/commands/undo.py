"""`undo`: a recorded change with before and after exchanged. It is a change like any other, and can be undone too."""

from collections.abc import Iterator, Sequence, Set
from pathlib import Path

from skillpm.disk.places import data_folder
from skillpm.disk.reading import read_tree
from skillpm.engine.copies import copies_of
from skillpm.engine.draft import Draft
from skillpm.engine.moves import Move, move_to, patch_change
from skillpm.engine.outcome import Outcome, Report, Status
from skillpm.engine.sweep import warn_of_dead_links
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision, SkillpmError, quoted
from skillpm.model.change import Change
from skillpm.model.paths import is_litter
from skillpm.model.record import Memo, Record
from skillpm.model.tree import File, differences


def undo(ws: Workspace, number: int | None, *, force: bool) -> Report:
    with ws.changing() as draft:
        history = ws.store.history()
        past = next((past for past in history if number in (None, past.number)), None)
        if past is None:
            what = "nothing to undo" if number is None else f"no change number {number}"
            raise SkillpmError(f"There is {what} in the {ws.scope.name} scope", "See `skillpm history`")
        record = ws.store.record(past.number)
        later = {name for change in history if change.number > past.number for name in change.skills}
        if (since := list(_changed_since(ws, record, later))) and not force:
            raise NeedsDecision(
                f"Cannot undo `{past.command}`: {quoted(since)} changed since",
                "Undo it anyway with `--force`, which moves those changes into history",
            )
        changes = [change for change in map(_reversed, record.changes) if change.before != change.after]
        draft.other_changes += [*changes, *_later_copies(ws, record), *_lacking_patches(ws, record)]
        _add_moves(draft, record, past.skills)
        warn_of_dead_links(draft)
        # Later changes may rely on the other kinds.
        draft.memos |= {key: value for key, value in record.memos.items() if key[0] not in (Memo.FOLDER, Memo.OUTSIDE)}
        # What it takes off the disk may be the user's: a `.git`, or a conflict that was settled by hand.
        litter = any(is_litter(name) for c in changes if c.whole for path in c.before or () for name in path.split("/"))
        draft.discards = bool(since) or past.holds_edits or litter
        # A project keeps its lockfile, or the next `undo` would act on the global scope.
        draft.drop_empty_lockfile = record.started_lockfile and not ws.scope.is_project
        draft.notes.append(f"{'Would undo' if ws.dry_run else 'Undid'} change {past.number}: {past.command}")
    return draft.report()


def _changed_since(ws: Workspace, record: Record, later: Set[str]) -> Iterator[str]:
    """`later` are the skills that later changes touched."""
    for change in record.changes:
        for path, _ in differences(change.after or {}, read_tree(change.path, change.after) or {}):
            yield ws.scope.show(change.path / path)
    yield from (
        f"{ws.lock_name}: {name}" for name, (_, after) in record.entries.items() if ws.entries.get(name) != after
    )
    if leaving := {name for name, (before, _) in record.entries.items() if before is None}:
        others = {name: entry for name, entry in ws.entries.items() if name in later and name not in record.entries}
        yield from (f"{name}, which links to it" for name, entry in others.items() if leaving & {*entry.needs})


def _reversed(change: Change) -> Change:
    whole = change.whole or change.before is None
    return change._replace(before=read_tree(change.path, change.after, whole=whole), after=change.before, whole=whole)


def _later_copies(ws: Workspace, record: Record) -> Iterator[Change]:
    """An entry that comes back over later changes has no place for the copies that those made."""
    covered = {change.path for change in record.changes}
    for name, sides in record.entries.items():
        if (now := ws.entries.get(name)) and now != sides[1]:
            known = covered | {copy.path for entry in sides if entry for copy in copies_of(ws, name, entry)}
            made = [copy for copy in copies_of(ws, name, now) if copy.path not in known and copy.started_from]
            yield from move_to(ws, name, None, Status.REMOVED, dict.fromkeys(made)).changes


def _lacking_patches(ws: Workspace, record: Record) -> Iterator[Change]:
    """An entry that comes back over later changes needs its patches back too."""
    covered = {change.path for change in record.changes}
    for name, (before, _) in record.entries.items():
        now = ws.entries.get(name)
        for kind in ("edit", "content"):
            digest = before and before.pin.patches[kind]
            if ws.scope.patch(name, kind) not in covered and digest != (now and now.pin.patches[kind]):
                yield from patch_change(ws, name, kind, File.of(ws.store.read(digest)) if digest else None)


def _add_moves(draft: Draft, record: Record, names: Sequence[str]) -> None:
    ws = draft.ws
    written: dict[str, list[Path]] = {}
    for path in (change.path for change in draft.other_changes if not change.path.is_relative_to(data_folder())):
        written.setdefault(path.name, []).append(path)
    for name in names:
        now = ws.entries.get(name)
        entry = record.entries[name][0] if name in record.entries else now
        folders = [ws.scope.show(path) for path in written.get(name, ())]
        status = Status.REMOVED if now and not entry else Status.RESTORED
        outcome = Outcome(name, status, (shown := entry or now) and shown.pin.label, folders=folders)
        draft.add(Move(entry, outcome, discards=bool(now and now.pin.edit_patch and now != entry)))
