"""The one line diff: a shortest one for files of ordinary size, and in near-linear time for any."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Sequence
from io import BytesIO
from itertools import pairwise
from typing import NamedTuple

# Exact alignment costs a few bits for each pair of lines, so anything larger is cut into pieces first.
_EXACT_PAIRS = 8192**2
_PIECE_LINES = 2048
_FEW_CHANGES = 4096  # with no more than these, alignment keeps to a narrow band and needs no cuts
# Runs of lines come first: they are unique even where single lines repeat, and one moved line cannot mislead them.
_ANCHOR_WIDTHS = (16, 1)

_Block = tuple[int, int, int]  # as in difflib: start in `a`, start in `b`, length
_Point = tuple[int, int]


class Hunk(NamedTuple):
    """`a[start:end]` becomes `b[new_start:new_end]`."""

    start: int
    end: int
    new_start: int
    new_end: int


def split_lines(data: bytes) -> list[bytes]:
    """Lines with their ends. Unlike `bytes.splitlines`, a lone CR ends no line."""
    return BytesIO(data).readlines()


def opcodes(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[tuple[str, int, int, int, int]]:
    """How to turn `a` into `b`, in the shape of difflib's `get_opcodes`."""
    found = []
    i = j = 0
    for start, end, new_start, new_end in hunks(a, b):
        if start > i:
            found.append(("equal", i, start, j, new_start))
        tag = "insert" if start == end else "delete" if new_start == new_end else "replace"
        found.append((tag, start, end, new_start, new_end))
        i, j = end, new_end
    if i < len(a):
        found.append(("equal", i, len(a), j, len(b)))
    return found


def hunks(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[Hunk]:
    # rapidfuzz compares hashes. Numbering the lines makes a collision impossible.
    numbers: dict[Hashable, int] = {}
    old, new = ([numbers.setdefault(line, len(numbers)) for line in lines] for lines in (a, b))
    blocks = [(0, 0, 0), *_blocks(old, new, _ANCHOR_WIDTHS), (len(a), len(b), 0)]
    gaps = (Hunk(i + size, next_i, j + size, next_j) for (i, j, size), (next_i, next_j, _) in pairwise(blocks))
    return _slid([gap for gap in gaps if gap.start < gap.end or gap.new_start < gap.new_end], old, new)


def _blocks(a: list[int], b: list[int], widths: tuple[int, ...]) -> list[_Block]:
    from rapidfuzz.distance import LCSseq, Levenshtein  # slow to import, and most commands compare no lines

    if len(a) * len(b) <= _EXACT_PAIRS:
        # Among repeated lines, only Levenshtein keeps a replaced line in its place; but it may match fewer lines.
        found = Levenshtein.editops(a, b).as_matching_blocks()
        if sum(block.size for block in found) < LCSseq.similarity(a, b):
            found = LCSseq.editops(a, b).as_matching_blocks()
    elif widths:
        return _pieced(a, b, _anchored_cuts(a, b, widths[0]), widths[1:])
    elif (distance := Levenshtein.distance(a, b, score_cutoff=_FEW_CHANGES)) <= _FEW_CHANGES:
        found = Levenshtein.editops(a, b, score_hint=distance).as_matching_blocks()
    else:
        return _pieced(a, b, _even_cuts(a, b), ())
    return [(block.a, block.b, block.size) for block in found if block.size]


def _pieced(a: list[int], b: list[int], cuts: list[_Point], widths: tuple[int, ...]) -> list[_Block]:
    return [
        (i + x, j + y, size)
        for (i, j), (next_i, next_j) in pairwise([(0, 0), *cuts, (len(a), len(b))])
        for x, y, size in _blocks(a[i:next_i], b[j:next_j], widths)
    ]


def _anchored_cuts(a: list[int], b: list[int], width: int) -> list[_Point]:
    """Places where the files surely correspond: runs of `width` lines that each holds once."""
    in_a, in_b = _unique_runs(a, width), _unique_runs(b, width)
    anchors = _longest_rising([(i, in_b[run]) for run, i in in_a.items() if run in in_b])
    cuts = [(0, 0)]
    for anchor, following in pairwise([*anchors, (len(a), len(b))]):
        if sum(following) - sum(cuts[-1]) > 2 * _PIECE_LINES:
            cuts.append(anchor)
    return cuts[1:]


def _even_cuts(a: list[int], b: list[int]) -> list[_Point]:
    """The last resort, for much-changed text with no anchor. The diff is right, but may be longer than it need be."""
    pieces = max(len(a), len(b)) // _PIECE_LINES
    return [(len(a) * piece // pieces, len(b) * piece // pieces) for piece in range(1, pieces)]


def _unique_runs(lines: list[int], width: int) -> dict[int, int]:
    """Where each starts, by its hash. A collision can only misplace a cut, and the diff is right with any cuts."""
    runs = list(map(hash, zip(*(lines[offset:] for offset in range(width)), strict=False)))
    counts = Counter(runs)
    return {run: index for index, run in enumerate(runs) if counts[run] == 1}


def _longest_rising(points: list[_Point]) -> list[_Point]:
    """The most of `points`, which rise in `a`, that also rise in `b`."""
    if (in_b := [j for _, j in points]) == sorted(in_b):  # as whenever no text has moved
        return points
    lowest: list[int] = []  # by length of chain, the lowest `j` that ends one
    ranks = []
    for j in in_b:
        ranks.append(rank := bisect_left(lowest, j))
        lowest[rank : rank + 1] = [j]
    chain: list[_Point] = []
    for point, rank in zip(reversed(points), reversed(ranks), strict=True):
        if rank == len(lowest) - len(chain) - 1:
            chain.append(point)
    return chain[::-1]


def _slid(found: list[Hunk], a: list[int], b: list[int]) -> list[Hunk]:
    """Join hunks that can slide together and push the others down, so that one change always gets one position."""
    slid: list[Hunk] = []
    for hunk in found:
        if slid:
            last = slid.pop()
            gap = hunk.start - last.end
            down = _slack(last, a, b, range(gap))
            if down == gap:
                hunk = Hunk(last.start + gap, hunk.end, last.new_start + gap, hunk.new_end)
            elif _slack(hunk, a, b, range(-1, -gap - 1, -1)) == gap:
                hunk = Hunk(last.start, hunk.end - gap, last.new_start, hunk.new_end - gap)
            else:
                slid.append(Hunk(*(index + down for index in last)))
        slid.append(hunk)
    if slid:
        down = _slack(slid[-1], a, b, range(len(a) - slid[-1].end))
        slid[-1] = Hunk(*(index + down for index in slid[-1]))
    return slid


def _slack(hunk: Hunk, a: list[int], b: list[int], steps: range) -> int:
    """How many of `steps` a pure insertion or deletion can take and still be the same change."""
    if hunk.start < hunk.end and hunk.new_start < hunk.new_end:
        return 0
    lines, start, end = (a, hunk.start, hunk.end) if hunk.start < hunk.end else (b, hunk.new_start, hunk.new_end)
    return next((taken for taken, step in enumerate(steps) if lines[start + step] != lines[end + step]), len(steps))
