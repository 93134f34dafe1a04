"""The only writer of the user's files: stage, store, journal, swap, tidy.

A failure before the last swap puts everything back. A crash leaves the journal, and `recover` goes on from there.
"""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from os.path import isdir, lexists
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.disk import journal
from skillpm.disk.places import PATCHES, RECEIPTS
from skillpm.disk.reading import ChangedMeanwhile, files_in_the_way, read_tree, still_holds
from skillpm.disk.store import Store
from skillpm.disk.writing import carry_over, flush, remove_tree, stage
from skillpm.errors import SkillpmError, explain
from skillpm.model.change import ITSELF, Change, tree_from_json, tree_to_json
from skillpm.model.record import Plan
from skillpm.progress import status


class _Swap(NamedTuple):
    """One change, in plain values for the journal. How far it got shows in which of its paths exist."""

    live: str
    new: str | None  # the staged content, until it is published
    old: str  # where what it replaces is put aside
    before: Any
    after: Any
    whole: bool
    in_place: bool  # one file for another: a lockfile must not be absent even for a moment

    @property
    def is_published(self) -> bool:
        return self.new is not None and not lexists(self.new)

    @property
    def is_as_planned(self) -> bool:
        """Whether what it would replace is still what the plan saw."""
        if not self.in_place and lexists(self.old):
            return not lexists(self.live) and _holds(self.old, self.before, self.after, whole=self.whole)
        return _holds(self.live, self.before, self.after, whole=self.whole)

    def forward(self) -> None:
        if self.is_published:
            return
        if self.before is not None and not self.in_place and lexists(self.live) and not lexists(self.old):
            os.rename(self.live, self.old)
        # Checked once it is aside, so that no edit can slip in between the check and the swap.
        if not self.is_as_planned:
            raise ChangedMeanwhile(self.live)
        if self.in_place:
            shutil.copy2(self.live, self.old, follow_symlinks=False)
        if self.new:
            if not isdir(parent := os.path.dirname(self.live)):
                os.makedirs(parent, exist_ok=True)
            os.replace(self.new, self.live)

    def back(self) -> None:
        if self.new and self.is_published:
            os.rename(self.live, self.new)
        if lexists(self.old) and not lexists(self.live):
            os.rename(self.old, self.live)
        elif not self.in_place and isdir(self.old) and isdir(self.live):  # an editor has made the folder again
            carry_over(Path(self.old), Path(self.live), ())

    def tidy(self) -> None:
        if self.new and not self.whole and isdir(self.old) and ITSELF not in self.before:
            carry_over(Path(self.old), Path(self.live), self.before)
        elif not self.new and os.path.basename(parent := os.path.dirname(self.live)) in (RECEIPTS, PATCHES):
            with suppress(OSError):
                os.rmdir(parent)


def apply(plan: Plan, scope: str, store: Store) -> list[str]:
    """The caller holds the lock."""
    token = os.urandom(6).hex()
    if not plan.steps:
        if plan.memos:
            store.write(plan, token)
        return []
    changes = [change for step in plan.steps for change in step]
    stages = {area: _nearest_existing(area) / f".skillpm-{token}" for area in {change.area for change in changes}}
    swaps = {c.path: _swap_for(c, f"{stages[c.area]}{os.sep}{number}") for number, c in enumerate(changes)}
    parents = {change.path.parent for change in changes}
    absent = {folder for parent in parents for folder in _absent_folders(parent)}
    attempted: list[_Swap] = []
    try:
        journal.write(journal.BEGUN, {"scope": scope, "token": token, "stages": sorted(map(str, {*stages.values()}))})
        _stage(changes, swaps, {*stages.values()})
        store.write(plan, token)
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
    return []


def recover(store: Store) -> bool:
    """Finish or take back what a crash left, and say whether there was anything. The caller holds the lock."""
    if not (begun := journal.read(journal.BEGUN)):
        journal.path_of(journal.SWAPPED).unlink(missing_ok=True)
        return False
    if swapping := journal.read(journal.SWAPPING):
        finished = [_resume([_Swap(*fields) for fields in step], store) for step in swapping["steps"]]
        if not all(finished):
            store.keep_for_good(begun["token"])
        os.replace(journal.path_of(journal.SWAPPING), journal.path_of(journal.SWAPPED))
    if swapped := journal.read(journal.SWAPPED):
        _tidy([_Swap(*fields) for step in swapped["steps"] for fields in step], store)
    else:
        _end(store, made=False)
    return True


def _resume(step: Sequence[_Swap], store: Store) -> bool:
    """Finish a step, unless something that it replaces was edited since. The next `sync` then merges that."""
    if not all(isdir(os.path.dirname(swap.old)) for swap in step):
        for swap in step:  # `git clean` has taken a staging folder, and whatever was aside in it
            if swap.before and swap.new and not lexists(swap.live):
                _write_again(swap, store)
        return False
    if all(swap.is_published or swap.is_as_planned for swap in step):
        for swap in step:
            swap.forward()
        return True
    untouched = all(_holds(swap.live, swap.after, swap.before, whole=False) for swap in step if swap.is_published)
    for swap in reversed(step):
        if untouched or not swap.is_published:
            swap.back()
    return False


def _write_again(swap: _Swap, store: Store) -> None:
    # Under another name than the lost folder's, or a second crash would find it there and take all for published.
    area, live = Path(os.path.dirname(swap.old) + "-again"), Path(swap.live)
    remove_tree(area)
    for folder in (area, live.parent):
        folder.mkdir(parents=True, exist_ok=True)
    flush(stage(Change(live, None, tree_from_json(swap.before, store.read), area), area / "old"))
    os.rename(area / "old", live)
    area.rmdir()


def _holds(path: str, fields: Any, after: Any, *, whole: bool) -> bool:
    """Unless `whole`, other files may be there too, if they can be carried over to `after`."""
    if (tree := tree_from_json(fields)) is None:
        return not lexists(path)
    if whole:
        return read_tree(Path(path), tree, whole=True) == tree
    return still_holds(Path(path), tree) and not files_in_the_way(Path(path), tree, tree_from_json(after))


def _stage(changes: Sequence[Change], swaps: dict[Path, _Swap], stages: set[Path]) -> None:
    written: list[str | Path] = [*stages, *(folder.parent for folder in stages)]
    for folder in stages:
        folder.mkdir()
    for change in changes:
        if target := swaps[change.path].new:
            if ITSELF not in (change.after or ()):  # a receipt or a lockfile is no news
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
    return _Swap(
        str(change.path),
        new,
        f"{slot}.old",
        tree_to_json(change.before),
        tree_to_json(change.after),
        change.whole,
        in_place,
    )


def _absent_folders(path: Path) -> list[Path]:
    return [folder for folder in (path, *path.parents) if not folder.exists()]


def _nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())
