"""Walks a folder as rolebox does: it follows links, and leaves nothing out by name."""

import os
from collections.abc import Iterator
from pathlib import Path


def linked_files(folder: Path, prefix: str = "", above: frozenset[str] = frozenset()) -> Iterator[tuple[str, Path]]:
    """Yield each regular file with its relative path. Broken links and links that lead in a circle are skipped."""
    if os.path.isdir(folder) and (place := os.path.realpath(folder)) not in above:
        for path in folder.iterdir():
            if os.path.isfile(path):
                yield prefix + path.name, path
            else:
                yield from linked_files(path, f"{prefix}{path.name}/", above | {place})
