"""The two digests that rolebox has used for a role's folder. Its lockfile does not say which one it holds."""

import os
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from skillpm.hosts.rolebox.walking import linked_files

_RANKS = {
    character: rank
    for rank, character in enumerate(" _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz")
}


class Digests(NamedTuple):
    of_files: str  # rolebox 0.13
    of_entries: str  # later releases
    order_is_sure: bool  # The order of names outside ASCII depends on the machine that made the lock.


def icu_order(path: str) -> tuple[list[int], str]:
    """A sort key that orders ASCII as JavaScript's `localeCompare` does: case only breaks a tie, lower case first."""
    return [_RANKS.get(character, len(_RANKS) + ord(character)) for character in path.lower()], path.swapcase()


def digests_of(folder: Path) -> Digests:
    files, entries = dict(linked_files(folder)), dict(_entries(folder, ""))
    of_files, of_entries = sha256(), sha256()
    for name in sorted(files, key=icu_order):
        of_files.update(os.fsencode(name) + b"\0" + files[name].read_bytes())
    for name in sorted(entries, key=icu_order):
        for part in (os.fsencode(name), *_kind_and_payload(entries[name])):
            of_entries.update(len(part).to_bytes(8, "big") + part)
    sure = all(name.isascii() for name in (*files, *entries))
    return Digests(f"sha256-{of_files.hexdigest()}", f"sha256-{of_entries.hexdigest()}", sure)


def _entries(folder: Path, prefix: str) -> Iterator[tuple[str, Path]]:
    for path in folder.iterdir():
        if path.is_symlink() or path.is_file():
            yield prefix + path.name, path
        elif path.is_dir():
            yield prefix + path.name, path
            yield from _entries(path, f"{prefix}{path.name}/")


def _kind_and_payload(path: Path) -> tuple[bytes, bytes]:
    if path.is_symlink():
        return b"l", os.fsencode(os.readlink(path))
    return (b"d", b"") if path.is_dir() else (b"f", path.read_bytes())
