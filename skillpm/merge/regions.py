"""Git's cautious rule: changes merge only if an unchanged line lies between them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from merge3 import Merge3

from skillpm.merge.lines import Block, opcodes
from skillpm.merge.pieces import Clash, Piece, why


class Versions(NamedTuple):
    """The lines of one stretch of a file. Each ends in LF."""

    base: list[bytes]
    mine: list[bytes]
    theirs: list[bytes]
    first_line: int = 1  # in the user's copy, which is the one that they can look at


class Region(NamedTuple):
    """The same stretch in each version."""

    base: slice
    mine: slice
    theirs: slice


class _Matcher:
    """Our diff in the shape that merge3 asks for. Its default, difflib, takes quadratic time."""

    def __init__(
        self, isjunk: object = None, a: Sequence[bytes] = (), b: Sequence[bytes] = (), autojunk: bool = True
    ) -> None:
        self._a, self._b = a, b

    def get_matching_blocks(self) -> list[Block]:
        blocks = [(i, j, end - i) for tag, i, end, j, _ in opcodes(self._a, self._b) if tag == "equal"]
        return [*blocks, (len(self._a), len(self._b), 0)]


def merge_lines(versions: Versions, refine: Callable[[Region], Iterable[Piece]] | None = None) -> Iterator[Piece]:
    """`refine` gets a second look at each region that both sides changed."""
    base, mine, theirs, _ = versions
    sources = {"unchanged": base, "same": mine, "a": mine, "b": theirs}
    for found in Merge3(base, mine, theirs, sequence_matcher=_Matcher).merge_regions():
        if found[0] == "conflict":
            region = Region(slice(*found[1:3]), slice(*found[3:5]), slice(*found[5:7]))
            yield from refine(region) if refine else [clash(versions, region)]
        else:
            yield b"".join(sources[found[0]][found[1] : found[2]])


def clash(versions: Versions, region: Region) -> Clash:
    base, mine, theirs = versions.base[region.base], versions.mine[region.mine], versions.theirs[region.theirs]
    line = versions.first_line + region.mine.start
    subject = f"lines {line}-{line + len(mine) - 1}" if len(mine) > 1 else f"line {line}"
    if not (base and mine):
        subject = f"text at line {line}"
    reason = why(subject, in_base=bool(base), in_mine=bool(mine), in_theirs=bool(theirs))
    return Clash(b"".join(base), b"".join(mine), b"".join(theirs), reason, line=line)
