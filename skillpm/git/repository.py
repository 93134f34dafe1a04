"""A git repository as something to read skills from. Nothing is checked out, and no git program is needed."""

import re
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from skillpm.errors import SkillpmError
from skillpm.model.node import Node, Type

_TYPES = {stat.S_IFDIR: Type.FOLDER, stat.S_IFLNK: Type.LINK, 0o160000: Type.SUBMODULE}


class MissingCommit(SkillpmError):
    def __init__(self, label: str, commit: str) -> None:
        super().__init__(f"{label} has no commit {commit[:12]}", "It may have been removed by a force-push")


class Repository(ABC):
    def __init__(self, label: str) -> None:
        self.label = label
        self._entries: dict[str, dict[str, Node]] = {}

    @abstractmethod
    def refs(self) -> Mapping[str, str]:
        """The commits of `HEAD`, `refs/heads/*` and `refs/tags/*`."""

    @abstractmethod
    def load_commits(self, commits: Iterable[str]) -> None:
        """Make these commits and their trees readable, or raise `MissingCommit`."""

    @abstractmethod
    def read(self, key: str) -> bytes: ...

    @abstractmethod
    def close(self) -> None: ...

    def load(self, keys: Iterable[str]) -> None:
        return None

    def load_history(self, commits: Iterable[str]) -> None:
        return None

    def recall(self, key: str) -> Any:
        """What `remember` was told, where there is a cache to hold it."""
        return None

    def remember(self, key: str, value: object) -> None:
        return None

    def size(self, key: str) -> int:
        return len(self.read(key))

    def head(self) -> str:
        return self._head_in(self.refs())

    def _head_in(self, refs: Mapping[str, str]) -> str:
        if "HEAD" not in refs:
            raise SkillpmError(
                f"{self.label} has no default branch", "Commit something to it, or name a branch with `--ref`"
            )
        return refs["HEAD"]

    def root(self, commit: str) -> str:
        self.load_commits([commit])
        if not (tree := re.match(rb"tree (\w{40})\n", self.read(commit))):
            raise MissingCommit(self.label, commit)
        return tree[1].decode()

    def entries(self, key: str) -> Mapping[str, Node]:
        if key not in self._entries:
            from dulwich.errors import ObjectFormatException
            from dulwich.objects import parse_tree

            try:
                listed = list(parse_tree(self.read(key), 20))
            except ObjectFormatException as error:
                raise SkillpmError(f"{self.label} has a damaged tree: {error}", "Tell its maintainer") from None
            self._entries[key] = {
                name.decode("utf-8", "surrogateescape"): Node(
                    _TYPES.get(stat.S_IFMT(mode)) or (Type.EXECUTABLE if mode & 0o100 else Type.FILE), target.decode()
                )
                for name, mode, target in listed
            }
        return self._entries[key]

    def history(self, tips: Iterable[str]) -> Iterator[str]:
        """Every commit that `tips` lead to, the nearest first."""
        queue = list(dict.fromkeys(tips))
        self.load_history(queue)
        seen = set(queue)
        for commit in queue:
            try:
                header = self.read(commit).partition(b"\n\n")[0].decode(errors="replace")
            except SkillpmError:  # the end of a shallow clone
                continue
            yield commit
            parents = [parent for parent in re.findall(r"(?m)^parent (\w{40})$", header) if parent not in seen]
            seen.update(parents)
            queue += parents
