"""Making files, and making them last. Only the transaction calls this."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from skillpm.disk.reading import files_in_the_way
from skillpm.errors import NeedsDecision, SkillpmError, quoted, shell_command
from skillpm.model.change import ITSELF, Change
from skillpm.model.paths import parents
from skillpm.model.tree import File, Mode
from skillpm.threads import side_by_side


def require_replaceable(change: Change) -> None:
    """Fail one skill while it is planned, for what would otherwise fail the whole transaction."""
    # An entry is replaced by writing to its folder. Moving a folder elsewhere also writes to that folder itself.
    is_folder = change.before is not None and ITSELF not in change.before
    for folder in (nearest_existing(change.area), nearest_existing(change.path.parent), *[change.path] * is_folder):
        if not os.access(folder, os.W_OK | os.X_OK, effective_ids=os.access in os.supports_effective_ids):
            raise SkillpmError(f"{folder}: Permission denied", _how_to_allow(folder))
    if not change.whole and change.before is not None:
        blocking = files_in_the_way(change.path, change.before, change.after)
        if blocking:
            raise NeedsDecision(
                f"The new content of {change.path} needs the place of your {quoted(blocking)}", "Move that away"
            )


def _how_to_allow(folder: Path) -> str:
    if os.name != "nt" and (status := folder.stat()).st_uid == os.geteuid() and ~status.st_mode & 0o300:
        return f"Make it writable with {shell_command('chmod', 'u+wx', folder)}"
    return "Check who owns it, and that its file system can be written"


def nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())


def stage(change: Change, target: Path) -> Iterator[str]:
    """Build `change.after` at `target`, and yield each path that has to be flushed."""
    assert change.after is not None
    before = change.before or {}
    folders = {""} if ITSELF not in change.after else set()
    for name, file in change.after.items():
        folders.update(parents(name), [name] if file.mode is Mode.FOLDER else [])
    for folder in sorted(folders):
        os.mkdir(path := os.path.join(target, folder))
        yield path
    for name, file in change.after.items():
        path = os.path.join(target, name) if name else str(target)
        old = before.get(name)
        if file.mode is Mode.LINK:
            os.symlink(os.fsdecode(file.read()), path)
        elif file.mode is not Mode.FOLDER and not (old == file and _link(change.path / name, path)):
            _write(path, file, private=file.private or (old is not None and old.private))
            yield path
    if folders and before and ITSELF not in before:
        shutil.copymode(change.path, target)


def _link(original: Path, path: str) -> bool:
    """An unchanged file stays the same file, with its dates, its permissions and any editor that has it open."""
    try:
        os.link(original, path)
    except OSError:
        return False
    return True


def _write(path: str, file: File, *, private: bool) -> None:
    bits = (0o777 if file.mode is Mode.EXECUTABLE else 0o666) & (0o700 if private else 0o777)
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, bits)) as output:
        output.write(file.read())


def flush(paths: Iterable[str | Path]) -> None:
    """Wait until files and folders are on the disk. Side by side, they share the file system's commits."""
    for failure in side_by_side(paths, _flush).values():
        if failure:
            raise failure


def _flush(path: str | Path) -> None:
    if os.name != "nt" or os.path.isfile(path):  # Windows flushes only files, and only if they are open for writing
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def carry_over(old: Path, new: Path, known: Iterable[str]) -> None:
    """Move whatever the plan did not know of (litter, empty folders) from a replaced folder into its successor."""
    files = set(known)
    folders = {folder for name in files for folder in parents(name)}
    pending = [""]
    while pending:
        prefix = pending.pop()
        for entry in list(os.scandir(old / prefix)):
            if (name := prefix + entry.name) in files:
                continue
            if entry.is_dir(follow_symlinks=False) and (name in folders or (new / name).is_dir()):
                pending.append(name + "/")
            elif not os.path.lexists(new / name):
                with suppress(FileExistsError, NotADirectoryError):  # upstream put a file where its folder was
                    (new / prefix).mkdir(parents=True, exist_ok=True)
                    os.rename(entry.path, new / name)


def remove_tree(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        # Read-only folders stop deletion, and on Windows so do read-only files, such as git's objects.
        for folder, folders, files in os.walk(path):
            for name in folders + (files if os.name == "nt" else []):
                if not os.path.islink(place := os.path.join(folder, name)):
                    os.chmod(place, stat.S_IRWXU)
        shutil.rmtree(path)
