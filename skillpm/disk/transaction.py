"""The only writer of the user's files: stage, store, journal, swap, tidy.

A failure before the last swap puts everything back. A crash leaves the journal, and `recover` goes on from there.
"""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.disk import journal
from skillpm.disk.places import PATCHES, RECEIPTS
from skillpm.disk.reading import ChangedMeanwhile, read_tree
from skillpm.disk.store import Store
from skillpm.disk.writing import carry_over, flush, remove_tree, stage
from skillpm.errors import SkillpmError, explain
from skillpm.model.change import ITSELF, Change, Plan, tree_from_json, tree_to_json
from skillpm.progress import log, status


class _Swap(NamedTuple):
    """One change, in plain values for the journal. How far it got shows in which of its paths exist."""

    live: str
    new: str | None  # the staged content, until it is published
    old: str  # where what it replaces is put aside
    before: Any
    whole: bool
    in_place: bool  # one file for another: a lockfile must not be absent even for a moment

    def forward(self) -> None:
        if self.new and not os.path.lexists(self.new):
            return
        if (
            self.before is not None
            and not self.in_place
            and not os.path.lexists(self.old)
            and os.path.lexists(self.live)
        ):
            os.rename(self.live, self.old)
        # Checked once it is aside, so that no edit can slip in between the check and the swap.
        seen, before = (
            self.old if self.before is not None and not self.in_place else self.live,
            tree_from_json(self.before),
        )
        if read_tree(Path(seen), before, whole=self.whole) != before or (
            seen == self.old and os.path.lexists(self.live)
        ):
            raise ChangedMeanwhile(self.live)
        if self.in_place:
            shutil.copy2(self.live, self.old, follow_symlinks=False)
        if self.new:
            os.makedirs(os.path.dirname(self.live), exist_ok=True)
            os.replace(self.new, self.live)

    def back(self) -> None:
        if self.new and not os.path.lexists(self.new):
            os.rename(self.live, self.new)
        if os.path.lexists(self.old) and not os.path.lexists(self.live):
            os.rename(self.old, self.live)

    def tidy(self) -> None:
        if self.new and not self.whole and os.path.isdir(self.old) and ITSELF not in self.before:
            carry_over(Path(self.old), Path(self.live), self.before)
        elif not self.new and os.path.basename(parent := os.path.dirname(self.live)) in (RECEIPTS, PATCHES):
            with suppress(OSError):
                os.rmdir(parent)


def apply(plan: Plan, scope: str, store: Store) -> None:
    """The caller holds the lock."""
    if not plan.steps:
        if plan.notes:
            store.write(plan.keep, plan.notes)
        return
    token = os.urandom(6).hex()
    changes = [change for step in plan.steps for change in step]
    stages = {area: _nearest_existing(area) / f".skillpm-{token}" for area in {change.area for change in changes}}
    swaps = {c.path: _swap_for(c, f"{stages[c.area]}{os.sep}{number}") for number, c in enumerate(changes)}
    parents = {change.path.parent for change in changes}
    absent = {folder for parent in parents for folder in _absent_folders(parent)}
    attempted: list[_Swap] = []
    try:
        journal.write(journal.BEGUN, {"scope": scope, "token": token, "stages": sorted(map(str, {*stages.values()}))})
        _stage(changes, swaps, {*stages.values()})
        replaced = [file for change in changes for file in (change.before or {}).values()]
        store.write([*plan.keep, *replaced], plan.notes, token, plan.record)
        journal.write(journal.SWAPPING, {"steps": [[swaps[change.path] for change in step] for step in plan.steps]})
        for swap in swaps.values():
            attempted.append(swap)
            swap.forward()
    except BaseException as error:
        for swap in reversed(attempted):
            swap.back()
        journal.path_of(journal.SWAPPING).unlink(missing_ok=True)
        _end(store, made=False)
        for folder in sorted(absent, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        if isinstance(error, SkillpmError) or not (cause := explain(error)):
            raise
        raise SkillpmError(f"Nothing was changed, because a write failed. {cause.message}", cause.hint) from None
    flush({folder.parent for folder in absent} | {parent for parent in parents if parent.exists()})
    os.replace(journal.path_of(journal.SWAPPING), journal.path_of(journal.SWAPPED))
    _tidy(list(swaps.values()), store)
    store.trim()


def recover(store: Store) -> bool:
    """Finish or take back what a crash left, and say whether there was anything. The caller holds the lock."""
    if not journal.read(journal.BEGUN):
        journal.path_of(journal.SWAPPED).unlink(missing_ok=True)
        return False
    if swapping := journal.read(journal.SWAPPING):
        for step in swapping["steps"]:
            for swap in (_Swap(*fields) for fields in step):
                try:
                    swap.forward()
                except ChangedMeanwhile:
                    # Edited since the crash. It keeps its old receipt too, so the next sync merges it.
                    log.debug("%s changed after the crash, and stays as it is", swap.live)
                    swap.back()
                    break
        os.replace(journal.path_of(journal.SWAPPING), journal.path_of(journal.SWAPPED))
    if swapped := journal.read(journal.SWAPPED):
        _tidy([_Swap(*fields) for step in swapped["steps"] for fields in step], store)
    else:
        _end(store, made=False)
    return True


def _stage(changes: Sequence[Change], swaps: dict[Path, _Swap], stages: set[Path]) -> None:
    written: list[str | Path] = [*stages, *(folder.parent for folder in stages)]
    for folder in stages:
        folder.mkdir()
    for change in changes:
        if target := swaps[change.path].new:
            status.info("Writing %s", change.path.name)
            written += stage(change, Path(target))
    flush(written)


def _tidy(swaps: Sequence[_Swap], store: Store) -> None:
    for swap in swaps:
        swap.tidy()
    _end(store, made=True)


def _end(store: Store, *, made: bool) -> None:
    begun = journal.read(journal.BEGUN) or {"stages": [], "token": ""}
    for folder in begun["stages"]:
        remove_tree(Path(folder))
    if not made:
        store.take_back(begun["token"])
    # In this order, or a crash between the two would make a finished change look like one to take back.
    for phase in (journal.BEGUN, journal.SWAPPED):
        journal.path_of(phase).unlink(missing_ok=True)


def _swap_for(change: Change, slot: str) -> _Swap:
    in_place = all(tree is not None and ITSELF in tree for tree in (change.before, change.after))
    new = None if change.after is None else f"{slot}.new"
    return _Swap(str(change.path), new, f"{slot}.old", tree_to_json(change.before), change.whole, in_place)


def _absent_folders(path: Path) -> list[Path]:
    return [folder for folder in (path, *path.parents) if not folder.exists()]


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())
