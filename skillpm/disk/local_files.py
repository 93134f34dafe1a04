"""Local files: what the user keeps in a skill's folder for this machine alone, such as keys, logs and venvs."""

import os
from collections.abc import Callable
from pathlib import Path

from skillpm.git.ignore import IgnoreRules
from skillpm.git.project import checkout_around, tracked_files
from skillpm.lazy import lazy
from skillpm.model.paths import parents
from skillpm.model.tree import SKILL_MD, File, Mode, Tree

VENV_MARKER = "pyvenv.cfg"
KEY_SEARCH_BYTES = 1 << 20  # how far into a file a key is looked for


class LocalRules:
    """Tells which of the files that were added to one skill are local. Git's files are read only once they matter."""

    def __init__(self, folder: Path, project: Path | None) -> None:
        """`project` is given where its `.gitignore` files and its git index count."""
        self._folder, self._given_project = folder, project

    @lazy
    def _project(self) -> Path | None:
        return self._given_project if self._given_project and self._folder.is_relative_to(self._given_project) else None

    @lazy
    def _checkout(self) -> Path | None:
        return self._project and checkout_around(self._project)

    @lazy
    def _ignore_rules(self) -> IgnoreRules:
        return IgnoreRules(self._folder, self._checkout or self._project or self._folder)

    @lazy
    def _tracked(self) -> tuple[str, frozenset[bytes]]:
        """What git's name for each of the skill's files starts with, and all the names in git's index."""
        if not self._checkout:
            return "", frozenset()
        prefix = "".join(f"{name}/" for name in self._folder.relative_to(self._checkout).parts)
        return prefix, tracked_files(self._checkout)

    def is_tracked(self, path: str) -> bool:
        prefix, names = self._tracked
        return os.fsencode(prefix + path) in names

    def is_venv(self, folder: str) -> bool:
        marker = f"{folder}/{VENV_MARKER}"
        return os.path.isfile(self._folder / marker) and not self.is_tracked(marker)

    def is_local(self, path: str, read: Callable[[], bytes]) -> bool:
        """For a file outside any venv. `read` is called only if the file's name does not settle it."""
        if path.rpartition("/")[2] == SKILL_MD:
            return False
        return (self._ignore_rules.ignores(path) or holds_secret(path, read)) and not self.is_tracked(path)


def local_among(folder: Path, files: Tree, project: Path | None) -> set[str]:
    """Which of `files`, all added to the skill in `folder`, are local. Those in a venv are named one by one."""
    rules = LocalRules(folder, project)
    markers = (path for path in files if path.endswith(f"/{VENV_MARKER}") and not rules.is_tracked(path))
    venvs = {path.rpartition("/")[0] for path in markers}

    def is_local(path: str, file: File) -> bool:
        if venvs.isdisjoint(parents(path)):
            return rules.is_local(path, _reader(file))
        return not path.endswith(f"/{SKILL_MD}") and not rules.is_tracked(path)

    return {path for path, file in files.items() if is_local(path, file)}


def is_secret(path: str, file: File) -> bool:
    """Whether it is a `.env` file or a private key, whoever ships it."""
    return holds_secret(path, _reader(file))


def holds_secret(path: str, read: Callable[[], bytes]) -> bool:
    from skillpm.model import secrets  # its patterns take a while to compile, and a clean copy needs none

    return secrets.holds_secret(path, lambda: read()[:KEY_SEARCH_BYTES])


def _reader(file: File) -> Callable[[], bytes]:
    return file.read if file.mode in (Mode.FILE, Mode.EXECUTABLE) else bytes
