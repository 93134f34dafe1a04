"""A folder or a zip without its local files, which must not reach an installed skill, a patch or a packed zip."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path

from skillpm.disk.local_files import KEY_SEARCH_BYTES, LocalRules, holds_secret
from skillpm.disk.reading import read_start
from skillpm.git.project import checkout_around
from skillpm.model.node import Node, Type
from skillpm.model.tree import SKILL_MD
from skillpm.sources.folder import LocalFiles
from skillpm.sources.snapshot import Snapshot, join


class Shareable:
    """One skill's view of its source. Local files are absent from it, so that no link can lead to one either."""

    def __init__(self, whole: Snapshot, path: str) -> None:
        """`path` is where the skill is in the source."""
        self._objects = whole.objects
        root, skill, skill_md = whole.node(""), whole.node(path), whole.node(join(path, SKILL_MD))
        assert root is not None
        self._skill = (skill or root).key
        self._essential = {node.key for node in (skill, skill_md) if node}
        self._rules = cache(lambda folder: LocalRules(folder, checkout_around(folder)))
        self._is_kept = cache(self._decide)
        self._left_out: set[str] = set()
        self.snapshot = Snapshot(whole.source, self, lambda: root.key)

    @property
    def left_out(self) -> list[str]:
        """The local files that were met so far, as paths from the skill's folder."""
        return sorted(Path(os.path.relpath(key, self._skill or os.curdir)).as_posix() for key in self._left_out)

    def _decide(self, node: Node) -> bool:
        is_local = self._is_local_on_disk if isinstance(self._objects, LocalFiles) else self._is_secret_in_zip
        if node.key in self._essential or not is_local(node):
            return True
        self._left_out.add(node.key)
        return False

    def _is_local_on_disk(self, node: Node) -> bool:
        path, skill = Path(node.key), Path(self._skill)
        if skill.is_relative_to(path):
            return False
        # What a link leads to outside the skill is judged as part of the neighbouring folder that holds it.
        above = next(folder for folder in path.parents if folder == skill or skill.is_relative_to(folder))
        folder = above if above in (skill, path.parent) else above / path.relative_to(above).parts[0]
        rules, name = self._rules(folder), path.relative_to(folder).as_posix()
        return rules.is_venv(name) if node.type is Type.FOLDER else rules.is_local(name, partial(read_start, node.key))

    def _is_secret_in_zip(self, node: Node) -> bool:
        def read() -> bytes:
            # The limit on a skill's size has not been checked yet, so a large member must not be inflated.
            return self.read(node.key) if self.size(node.key) <= KEY_SEARCH_BYTES else b""

        return node.type is not Type.FOLDER and holds_secret(node.key, read)

    def entries(self, key: str) -> Mapping[str, Node]:
        return _Filtered(self._objects.entries(key), self._is_kept)

    def load(self, keys: Iterable[str]) -> None:
        self._objects.load(keys)

    def size(self, key: str) -> int:
        return self._objects.size(key)

    def read(self, key: str) -> bytes:
        return self._objects.read(key)


class _Filtered(Mapping[str, Node]):
    """Judges an entry only when it is asked for: the way to one skill leads through a folder of thousands."""

    def __init__(self, entries: Mapping[str, Node], is_kept: Callable[[Node], bool]) -> None:
        self._entries, self._is_kept = entries, is_kept

    def __getitem__(self, name: str) -> Node:
        if not self._is_kept(node := self._entries[name]):
            raise KeyError(name)
        return node

    def __iter__(self) -> Iterator[str]:
        return (name for name, node in self._entries.items() if self._is_kept(node))

    def __len__(self) -> int:
        return sum(1 for _ in self)
