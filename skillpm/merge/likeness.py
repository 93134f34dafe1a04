"""How alike two files are, as git judges a rename, and which of many files resemble a given one."""

import re
from collections.abc import Hashable, Mapping
from itertools import islice
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)

SAME_FILE = 0.5  # the likeness above which one file is a version of another, as for git's renames
_MOST_COMPARED = 32  # without a bound, a search among many files made from one template would compare them all
_CHUNK = re.compile(rb"[^\r\n]{1,64}")  # a long line is cut up, so that a change near its end leaves the rest alike


class Fingerprint:
    def __init__(self, data: bytes) -> None:
        self.chunks = frozenset(_CHUNK.findall(data))
        self.size = sum(map(len, self.chunks))

    def likeness(self, other: "Fingerprint") -> float:
        """The share of their text that two files have in common."""
        return sum(map(len, self.chunks & other.chunks)) / max(self.size, other.size, 1)


class Lookalikes(Generic[Key]):
    """Files that can be searched by their content. A search takes no longer when there are more of them."""

    def __init__(self) -> None:
        self.prints: dict[Key, Fingerprint] = {}
        self._holders: dict[bytes, list[Key]] = {}

    def add(self, key: Key, text: Fingerprint) -> None:
        self.prints[key] = text
        for chunk in text.chunks:
            self._holders.setdefault(chunk, []).append(key)

    def resembling(self, wanted: Fingerprint) -> dict[Key, float]:
        """The files that may be a version of `wanted`, each with its likeness."""
        candidates: dict[Key, None] = {}
        unsearched = wanted.size
        # The rarest chunks first. A file that has none of the first half of them cannot be alike enough.
        for chunk in sorted(wanted.chunks, key=lambda chunk: (len(self._holders.get(chunk, ())), chunk)):
            if unsearched <= SAME_FILE * wanted.size or len(candidates) >= _MOST_COMPARED:
                break
            candidates |= dict.fromkeys(islice(self._holders.get(chunk, ()), _MOST_COMPARED))
            unsearched -= len(chunk)
        return {key: score for key in candidates if (score := wanted.likeness(self.prints[key])) > SAME_FILE}


def contenders(scores: Mapping[Key, float]) -> list[Key]:
    """The most alike, and those that come too close to rule out because they differ at most twice as much."""
    best = max(scores.values(), default=0)
    return [key for key, score in scores.items() if 1 - score <= 2 * (1 - best)]
