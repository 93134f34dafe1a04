"""A repository on this machine, read where it lies."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from dulwich.errors import NotGitRepository
from dulwich.repo import Repo

from skillpm.errors import SkillpmError
from skillpm.git.repository import MissingCommit, Repository
from skillpm.lazy import lazy


class LocalRepository(Repository):
    def __init__(self, label: str, path: str) -> None:
        super().__init__(label)
        try:
            self._repo: Any = Repo(path if os.path.exists(path) else path + ".git")
        except (NotGitRepository, OSError):
            raise SkillpmError(f"Cannot read {label}: there is no git repository", "Check the path") from None

    def refs(self) -> Mapping[str, str]:
        return self._refs

    @lazy
    def _refs(self) -> Mapping[str, str]:
        return {
            name.decode(errors="replace"): (self._repo.get_peeled(name) if b"/tags/" in name else target).decode()
            for name, target in self._repo.get_refs().items()
        }

    def load_commits(self, commits: Iterable[str]) -> None:
        for commit in commits:
            if commit.encode() not in self._repo.object_store:
                raise MissingCommit(self.label, commit)

    def read(self, key: str) -> bytes:
        try:
            data: bytes = self._repo.object_store.get_raw(key.encode())[1]
        except KeyError:
            raise SkillpmError(f"{self.label} lacks the object {key}", "Use a full clone, or its remote") from None
        return data

    def close(self) -> None:
        self._repo.close()
