"""A skill's copies on disk, each with the receipt that says what it started from."""

import os
from collections.abc import Iterable
from pathlib import Path

from skillpm.disk.places import RECEIPTS, real
from skillpm.disk.reading import Folder, read_file, read_folder
from skillpm.engine.workspace import Workspace
from skillpm.errors import NeedsDecision
from skillpm.lazy import lazy
from skillpm.model.change import ITSELF
from skillpm.model.lockfile import Entry, Pin, Receipt, parse_receipt
from skillpm.model.paths import is_litter, name_fault
from skillpm.model.tree import Difference, File, Tree, differences


class Copy:
    """Nothing is read until it is asked for, and then only once."""

    def __init__(self, ws: Workspace, name: str, folder: str, wanted: Pin | None, *, parked: bool = False) -> None:
        """A global skill that is disabled lies parked in skillpm's own data, edits and all."""
        self._ws, self.name, self.folder, self.wanted, self.parked = ws, name, folder, wanted, parked
        self.home = ws.scope.private_folder("disabled", folder) if parked else ws.scope.resolve(folder)
        self.path = self.home / name

    def __str__(self) -> str:
        return self._ws.scope.show(self.path)

    @lazy
    def receipt_path(self) -> Path:
        return self._ws.scope.resolve(str(self.home / RECEIPTS)) / f"{self.name}.json"

    @lazy
    def receipt_file(self) -> File | None:
        return read_file(self.receipt_path)

    @lazy
    def receipt(self) -> Receipt | None:
        file = self.receipt_file
        return parse_receipt(self.name, file.read(), self.receipt_path) if file else None

    @property
    def owner(self) -> str:
        return self._ws.scope.owner(self.home)

    @property
    def started_from(self) -> Pin | None:
        return self.receipt.pin if self.receipt and self.receipt.owner == self.owner else None

    @property
    def belongs_elsewhere(self) -> bool:
        other = self.receipt.owner if self.receipt and not self.started_from else None
        return other is not None and (other == "global" or (self.home / other).exists())

    @lazy
    def on_disk(self) -> Folder | None:
        like = self.started_from or self.wanted
        return read_folder(self.path, like.expected if like else None)

    @property
    def tree(self) -> Tree:
        """Empty if it is missing, or if only litter is left."""
        return self.on_disk.tree if self.on_disk else {}

    @property
    def is_in_step(self) -> bool:
        """Whether it is there and started from what is wanted. None of its files is read to tell."""
        return (
            self.started_from == self.wanted and self.path.is_dir() and not all(map(is_litter, os.listdir(self.path)))
        )

    @lazy
    def base(self) -> Pin | None:
        """Content that is exactly what is wanted needs no receipt to explain it."""
        if self.wanted and not self.belongs_elsewhere and not differences(self.wanted.expected, self.tree):
            return self.wanted
        return self.started_from

    @property
    def edits(self) -> list[Difference]:
        """Unsaved edits. Without a receipt, every difference from what is wanted may be one."""
        base = self.base or self.wanted
        return differences(base.expected if base else {}, self.tree) if self.tree else []

    def require_record(self) -> None:
        """What is there may be merged or saved only if it is known to be a copy of this skill."""
        replace = (
            f"replace it with `skillpm restore {self.name}`"
            if self.name in self._ws.entries
            else "install with `--force`"
        )
        replace += " (`skillpm undo` brings it back)"
        if self.belongs_elsewhere:
            raise NeedsDecision(f"{self} is in the way: another lockfile manages it", "Remove it there, or use `--as`")
        if ITSELF in self.tree:
            raise NeedsDecision(f"{self} is in the way: it is a link or a file", f"Move it away, or {replace}")
        if self.base is None:
            why = (
                "its receipt is damaged or has conflict markers" if self.receipt_file else "skillpm has no record of it"
            )
            hint = f"Keep its differences as edits with `skillpm adopt {self.name}`, or {replace}"
            raise NeedsDecision(f"{self} is in the way: it differs, and {why}", hint)

    def readable_base(self) -> Pin:
        base = self.base or self.wanted
        assert base is not None
        self._ws.contents.remember_as_locked(base, self.tree)
        return self._ws.contents.attach(self.name, base)


def distinct(ws: Workspace, folders: Iterable[str]) -> list[str]:
    """Agents that share a folder, or link to one, share one copy."""
    first: dict[Path, str] = {}
    for folder in folders:
        first.setdefault(ws.scope.resolve(folder), folder)
    return list(first.values())


def folders_for(ws: Workspace, name: str, folders: Iterable[str]) -> tuple[str, ...]:
    """For an entry. Where one agent's `name` links to another's, as `npx skills` leaves it, they share a copy."""
    paths = {folder: ws.scope.resolve(folder) / name for folder in distinct(ws, folders)}
    return tuple(sorted(f for f, path in paths.items() if not (path.is_symlink() and real(path) in paths.values())))


def copies_of(ws: Workspace, name: str, entry: Entry) -> list[Copy]:
    """Where the entry's content belongs. Of a disabled skill, a project has only what `sync` has yet to remove."""
    parked = entry.disabled and not ws.scope.is_project
    copies = [Copy(ws, name, folder, entry.pin, parked=parked) for folder in distinct(ws, entry.folders)]
    return [copy for copy in copies if parked or not entry.disabled or copy.tree]


def strays(ws: Workspace) -> dict[str, list[Copy]]:
    """Copies that this scope installed, and that its lockfile no longer lists."""
    from skillpm.engine.folders import usual_folders

    found: dict[str, list[Copy]] = {}
    for folder in usual_folders(ws):
        place = ws.scope.resolve(folder)
        for receipt in sorted(place.glob(f"{RECEIPTS}/*.json")):
            entry = ws.entries.get(receipt.stem)
            if not entry or place not in map(ws.scope.resolve, entry.folders):
                copy = Copy(ws, receipt.stem, folder, None)
                if not name_fault(copy.name) and copy.started_from:
                    found.setdefault(copy.name, []).append(copy)
    return found
