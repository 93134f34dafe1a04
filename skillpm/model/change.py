"""A change to the disk as a value, which can be shown, applied, journalled and undone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from skillpm.model.tree import File, Mode, Tree

ITSELF = ""  # the only key in the tree of a path that is a file or a link, not a folder


class Change(NamedTuple):
    path: Path
    before: Tree | None
    after: Tree | None
    area: Path  # where to stage it: on the same file system, and out of every agent's sight
    whole: bool = False  # litter goes with it; `before` then includes the litter that cannot be made again


def file_change(path: Path, before: File | None, after: File | None, area: Path) -> Change:
    return Change(path, {ITSELF: before} if before else None, {ITSELF: after} if after else None, area)


# Changes that belong together: a skill's copies with their receipts, or the patches with the lockfile.
Step = Sequence[Change]


def tree_to_json(tree: Tree | None) -> Any:
    return tree and {path: [f.digest, f.lf_digest, f.mode, f.private] for path, f in tree.items()}


def tree_from_json(fields: Any, read: Callable[[str], bytes] | None = None) -> Tree | None:
    def file(digest: str, lf_digest: str, mode: str, private: bool) -> File:
        hashes = File(digest, lf_digest, Mode(mode), private=private)
        return replace(hashes, read=lambda: read(digest)) if read else hashes

    return None if fields is None else {path: file(*values) for path, values in fields.items()}
