"""A source's entries before their content is fetched, and what can list and fetch them."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple, Protocol


class Type(Enum):
    FILE = auto()
    EXECUTABLE = auto()
    FOLDER = auto()
    LINK = auto()
    SUBMODULE = auto()


class Node(NamedTuple):
    type: Type
    key: str  # whatever its `Objects` finds it by: a git id, a path, a zip member


class Objects(Protocol):
    def entries(self, key: str) -> Mapping[str, Node]: ...

    def load(self, keys: Iterable[str]) -> None:
        """Make files readable, in one round trip."""

    def size(self, key: str) -> int: ...

    def read(self, key: str) -> bytes: ...
