"""A folder as rolebox sees it: through links, and with nothing left out by name."""

import os
from collections.abc import Iterator
from pathlib import Path


def linked_files(folder: Path, prefix: str = "", above: frozenset[str] = frozenset()) -> Iterator[tuple[str, Path]]:
    """Each regular file with its relative path. A broken link is skipped, and so is one that leads in a circle."""
    if os.path.isdir(folder) and (place := os.path.realpath(folder)) not in above:
        for path in folder.iterdir():
            if os.path.isfile(path):
                yield prefix + path.name, path
            else:
                yield from linked_files(path, f"{prefix}{path.name}/", above | {place})
