"""What the git repository around a project has to say about its files."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any


def checkout_around(folder: Path) -> Path | None:
    return next((place for place in (folder, *folder.parents) if (place / ".git").exists()), None)


@contextmanager
def repository_around(folder: Path) -> Iterator[Any]:
    if (top := checkout_around(folder)) is None:
        yield None
        return
    from dulwich.errors import NotGitRepository
    from dulwich.repo import Repo, UnsupportedExtension, UnsupportedVersion

    try:
        repo = Repo(top)
    except (NotGitRepository, UnsupportedExtension, UnsupportedVersion, OSError, ValueError):
        yield None
        return
    with repo:
        yield repo


def ignored(root: Path, paths: Iterable[Path]) -> set[Path]:
    """Those of `paths` that `git add` would leave out."""
    with repository_around(root) as repo:
        if repo is None:
            return set()
        from dulwich.ignore import IgnoreFilterManager

        rules = IgnoreFilterManager.from_repo(repo)
        return {path for path in paths if rules.is_ignored(path.relative_to(repo.path).as_posix())}


def tracked_files(checkout: Path) -> frozenset[bytes]:
    """The paths in git's index."""
    with repository_around(checkout) as repo:
        if repo is None or not os.path.isfile(index := repo.index_path()):
            return frozenset()
        status = os.stat(index)
        return _paths_in_index(index, (status.st_ino, status.st_mtime_ns, status.st_size))


@cache
def _paths_in_index(index: str, version: object) -> frozenset[bytes]:
    """A large index is slow to read, so each `version` of it is read once for all skills."""
    from dulwich.index import Index

    try:
        return frozenset(Index(index))
    except Exception:  # dulwich's errors for a damaged or unusual index share no base class
        return frozenset()  # with nothing known to be tracked, a secret stays local
