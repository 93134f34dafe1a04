"""All that happens to one skill: to its copies, their receipts, its patches and its entry."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from skillpm.disk.reading import read_file, read_tree
from skillpm.engine.copies import Copy
from skillpm.engine.outcome import Outcome, Status
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision, SkillpmError, quoted
from skillpm.hosts.loading import reserved
from skillpm.model.change import Change, Step, file_change
from skillpm.model.lockfile import Entry, Pin, Receipt, dump_receipt
from skillpm.model.paths import litter_in_the_way
from skillpm.model.record import Memo, Memos
from skillpm.model.tree import File, Tree, same


class Move(NamedTuple):
    entry: Entry | None
    outcome: Outcome
    changes: Step = ()  # to its copies and their receipts
    patches: Sequence[Change] = ()
    memos: Memos = {}
    discards: bool = False  # afterwards, only history has something that the user wrote

    def with_outcome(self, **fields: Any) -> "Move":
        return self._replace(outcome=self.outcome._replace(**fields))

    def noting(self, *notes: str) -> "Move":
        return self.with_outcome(notes=[*self.outcome.notes, *notes])

    def warning(self, *warnings: str) -> "Move":
        return self.with_outcome(warnings=[*self.outcome.warnings, *warnings])


def stay(ws: Workspace, name: str, status: Status, **outcome: Any) -> Move:
    entry = ws.entries.get(name)
    return Move(entry, Outcome(name, status, entry and entry.pin.label, **outcome))


def move_to(
    ws: Workspace,
    name: str,
    entry: Entry | None,
    status: Status,
    placed: Mapping[Copy, Tree | None],
    *,
    discards: bool = False,
    whole: bool = False,
) -> Move:
    """Give each copy its new content. With `whole`, its litter goes too, as it does when a copy is removed."""
    old = ws.entries.get(name)
    written = {copy: change for copy, tree in placed.items() if (change := _folder_change(ws, copy, tree, whole=whole))}
    receipts = {copy: _receipt_change(ws, copy, entry if tree is not None else None) for copy, tree in placed.items()}
    changes = [change for copy in placed for change in (written.get(copy), receipts[copy]) if change]
    had = [pin for pin in (old and old.pin, *(copy.started_from for copy in placed)) if pin]
    loses_litter = any(len(change.before or ()) > len(copy.tree) for copy, change in written.items())
    loses_saved_edit = any(pin.edit_patch for pin in had) and not (entry and entry.pin.edit_patch)
    discards = discards or loses_litter or loses_saved_edit
    before, after = old and old.pin.label, entry and entry.pin.label
    folders = [str(copy) for copy in written if not copy.parked]
    outcome = Outcome(name, status, after or before, before if entry and before != after else None, folders)
    patches = list(_patch_changes(ws, name, had, entry))
    return Move(entry, outcome, changes, patches, _memos(name, old, entry, discards=discards), discards)


def _folder_change(ws: Workspace, copy: Copy, tree: Tree | None, *, whole: bool) -> Change | None:
    before = copy.on_disk.tree if copy.on_disk else None
    if whole := whole or tree is None:
        before = read_tree(copy.path, before, whole=True)
    if tree == before:
        return None
    if reason := reserved(ws.agents, copy.home, copy.name):
        raise SkillpmError(f"{copy} is not skillpm's to write: {reason}", "Choose another name with `--as NAME`")
    if tree and copy.on_disk and not whole and (blocked := litter_in_the_way(copy.on_disk.litter, tree)):
        raise NeedsDecision(f"The new content of {copy} needs the place of your {quoted(blocked)}", "Move that away")
    for path, file in (tree or {}).items():
        if file != (before or {}).get(path):
            file.read()  # content that cannot be had must fail this skill now, not the whole change later
    return Change(copy.path, before, tree, ws.scope.staging_area(copy.home), whole)


def _receipt_change(ws: Workspace, copy: Copy, entry: Entry | None) -> Change | None:
    if (receipt := Receipt(copy.owner, entry.pin) if entry else None) == copy.receipt:
        return None
    file = File.of(dump_receipt(copy.name, receipt)) if receipt else None
    return file_change(copy.receipt_path, copy.receipt_file, file, ws.scope.staging_area(copy.home))


def _patch_changes(ws: Workspace, name: str, had: Sequence[Pin], entry: Entry | None) -> Iterator[Change]:
    """Those that this run has made are written, and those that are no longer wanted are deleted."""
    for kind in ("edit", "content"):
        wanted = entry and entry.pin.patches[kind]
        made = next(iter(ws.contents.seen([wanted])), None)
        if made or (not wanted and any(pin.patches[kind] for pin in had)):
            yield from patch_change(ws, name, kind, made)


def patch_change(ws: Workspace, name: str, kind: str, patch: File | None) -> Iterator[Change]:
    """Nothing, if the file is right but for its line ends."""
    path = ws.scope.patch(name, kind)
    if not same(now := read_file(path), patch):
        yield file_change(path, now, patch, ws.scope.root)


def _memos(name: str, old: Entry | None, entry: Entry | None, *, discards: bool) -> Memos:
    memos: dict[tuple[Memo, str], Any] = {(Memo.BASE, name): entry and sorted(entry.pin.digests)}
    memos |= {(Memo.FOLDER, folder): True for folder in (entry.folders if entry else ())}
    same_upstream = old and entry and (old.pin.origin, old.pin.files) == (entry.pin.origin, entry.pin.files)
    if discards or not same_upstream:  # one side of any conflict is gone
        memos |= no_conflict(name)
    return memos


def no_conflict(name: str) -> dict[tuple[Memo, str], None]:
    return {(Memo.HELD, name): None, (Memo.RESOLVING, name): None}
