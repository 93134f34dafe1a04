"""Reading what is on disk into a `Tree`. Every byte is hashed every time: sizes and dates prove nothing."""

import os
import stat
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillpm.errors import NeedsDecision
from skillpm.model.change import ITSELF
from skillpm.model.paths import is_disposable, is_litter
from skillpm.model.tree import SKILL_MD, File, Mode, Tree, digest_of, digests_of

_CHUNK = 1 << 16


class ChangedMeanwhile(NeedsDecision):
    def __init__(self, path: str | Path) -> None:
        super().__init__(f"{path} changed while skillpm was working, so nothing was written", "Run the command again")


class Folder(NamedTuple):
    tree: Tree
    litter: list[str]


def read_file(path: Path) -> File | None:
    """One of skillpm's own small files. Its bytes are kept, so that what was hashed is what gets parsed."""
    try:
        bits = os.lstat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(bits):
        return _read(str(path), bits, None)
    data = path.read_bytes()
    return File(*digests_of([data]), _mode(bits, None), lambda: data, private=not bits & 0o077)


def read_tree(path: Path, like: Tree | None = None, *, whole: bool = False) -> Tree | None:
    folder = read_folder(path, like, whole=whole)
    return folder.tree if folder else None


def read_folder(path: Path, like: Tree | None = None, *, whole: bool = False) -> Folder | None:
    """`like` is what should be there: its files count even if they look like litter.

    With `whole`, so does all the litter that cannot be made again.
    """
    like = like or {}
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISDIR(status.st_mode):
        return Folder({ITSELF: _read(str(path), status.st_mode, None)}, [])
    tree: dict[str, File] = {}
    litter: list[str] = []
    pending = [(str(path), "", False)]
    while pending:
        folder, prefix, in_litter = pending.pop()
        with os.scandir(folder) as scan:
            entries = list(scan)
        if prefix and not entries and ((whole and not in_litter) or _is_folder(like.get(prefix[:-1]))):
            tree[prefix[:-1]] = File.of(b"", Mode.FOLDER)
        for entry in entries:
            name = prefix + entry.name
            littered = in_litter or (is_disposable(entry.name) if whole else is_litter(entry.name))
            if entry.is_dir(follow_symlinks=False):
                # Litter is searched too: agents load a SKILL.md from `node_modules` like any other.
                pending.append((entry.path, name + "/", littered))
            elif not (entry.is_symlink() or entry.is_file()) or (
                littered and name not in like and not _is_a_skill(entry, path)
            ):
                litter.append(name)
            else:
                tree[name] = _read(entry.path, entry.stat(follow_symlinks=False).st_mode, like.get(name))
    return Folder(tree, litter)


def _is_a_skill(entry: os.DirEntry[str], within: Path) -> bool:
    """A SKILL.md, or a link that leads out to one."""
    if entry.is_symlink() and os.path.isdir(entry) and not (target := Path(entry).resolve()).is_relative_to(within):
        return bool(skill_files(target))
    return entry.name == SKILL_MD


def _is_folder(file: File | None) -> bool:
    return file is not None and file.mode is Mode.FOLDER


def _read(path: str, bits: int, like: File | None) -> File:
    if stat.S_ISLNK(bits):
        return File.of(os.fsencode(os.readlink(path)), Mode.LINK)
    with open(path, "rb", buffering=0) as file:
        digest, lf_digest = digests_of(iter(partial(file.read, _CHUNK), b""))
    return File(digest, lf_digest, _mode(bits, like), partial(_reread, path, digest), private=not bits & 0o077)


def _mode(bits: int, like: File | None) -> Mode:
    # Windows has no executable bit, so there a file has the one that it should have.
    executable = like is not None and like.mode is Mode.EXECUTABLE if os.name == "nt" else bits & 0o100
    return Mode.EXECUTABLE if executable else Mode.FILE


def _reread(path: str, digest: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        if digest_of(data := file.readall()) != digest:
            raise ChangedMeanwhile(path)
    return data


def skill_files(folder: Path, skip: Iterable[Path] = (), *, deep: bool = True) -> list[Path]:
    """Every SKILL.md that an agent scanning `folder` would find: through links, and if `deep`, at any depth."""
    found, seen = [], set(map(str, skip))
    for place, folders, files in os.walk(folder, followlinks=True):
        if (target := os.path.realpath(place)) in seen:
            folders.clear()
        elif SKILL_MD in files and (deep or place != str(folder)):
            found.append(Path(place, SKILL_MD))
        if not deep and place != str(folder):
            folders.clear()
        seen.add(target)
        folders[:] = sorted(name for name in folders if os.path.join(target, name) not in seen)
    return found
