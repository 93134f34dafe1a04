"""The lock that lets one skillpm write at a time, and the journal that lets the next one finish its work."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skillpm.disk.places import Scope, data_folder
from skillpm.errors import SkillpmError, check_format
from skillpm.progress import status

FORMAT = 1

# A change has up to two files. The second one says how far it got.
BEGUN = "journal.json"  # staging folders may exist
SWAPPING = "swapping.json"  # everything is staged and stored: from here, the way is forward
SWAPPED = "swapped.json"  # everything is in place, and only tidying is left


def path_of(phase: str) -> Path:
    return data_folder() / phase


def read(phase: str) -> Any:
    try:
        fields = json.loads(path_of(phase).read_bytes())
    except FileNotFoundError:
        return None
    check_format(fields["version"], FORMAT, path_of(phase))
    return fields


def write(phase: str, fields: dict[str, Any]) -> None:
    from skillpm.disk.writing import flush

    draft = path_of("journal.part")
    draft.write_text(json.dumps({"version": FORMAT, **fields}), encoding="ascii")
    flush([draft])
    os.replace(draft, path_of(phase))
    flush([data_folder()])


@contextmanager
def locked() -> Iterator[None]:
    """One lock for all scopes, since they share the store and may share a folder. It ends with its process."""
    from fasteners import InterProcessLock

    data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = InterProcessLock(data_folder() / "lock")
    while not lock.acquire(timeout=0.5, max_delay=0.02):
        status.info("Waiting for another skillpm to finish")
    try:
        yield
    finally:
        lock.release()


def require_finished(scope: Scope) -> None:
    """For commands that only read: half a change is nothing to report on."""
    if path_of(BEGUN).exists():
        with locked():  # if its writer is alive, this waits for it
            if (begun := read(BEGUN)) and begun["scope"] == scope.key:
                raise SkillpmError(
                    "An earlier change was interrupted and is unfinished", "Run `skillpm sync`, which finishes it first"
                )
