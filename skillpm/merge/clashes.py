"""Turning a stretch that does not merge into the smallest clashes, each with a reason that names the user's lines."""

from bisect import bisect_left
from collections.abc import Iterator

from skillpm.merge.edits import Region, Versions
from skillpm.merge.lines import Hunk, hunks
from skillpm.merge.markdown import has_words
from skillpm.merge.pairing import surviving_pairs
from skillpm.merge.pieces import Clash, Piece, why

_LISTED_RANGES = 3


def clashes_in(versions: Versions) -> Iterator[Piece]:
    """Lines on which the two sides agree stay outside the clashes."""
    at = 0
    for region in _disagreements(versions):
        yield b"".join(versions.mine[at : region.mine.start])
        part = versions.part(region)
        yield Clash(*versions.texts(region), _reason(part), line=part.first_line)
        at = region.mine.stop
    yield b"".join(versions.mine[at:])


def _disagreements(versions: Versions) -> list[Region]:
    gaps: list[Hunk] = []
    for gap in hunks(versions.mine, versions.theirs):
        if gaps and not any(map(has_words, versions.mine[gaps[-1].end : gap.start])):
            gaps[-1] = gaps[-1]._replace(end=gap.end, new_end=gap.new_end)
        else:
            gaps.append(gap)
    outermost = gaps[0]._replace(end=gaps[-1].end, new_end=gaps[-1].new_end)
    pairs = surviving_pairs(versions.base, versions.mine)
    for attempt in (gaps, [outermost]):
        found = list(_with_base(attempt, pairs, len(versions.base)))
        # A part that only one side changed makes no sense as a question by itself.
        if all(len(set(versions.texts(region))) == 3 for region in found):
            return found
    return [versions.whole]


def _with_base(gaps: list[Hunk], pairs: list[tuple[int, int]], base_lines: int) -> Iterator[Region]:
    """A gap's base reaches to the nearest lines of the base that the user's side still has outside the gap."""
    edges = [-1, *(old for old, _ in pairs), base_lines]
    positions = [new for _, new in pairs]
    end = 0
    for gap in gaps:
        start = max(end, edges[bisect_left(positions, gap.start)] + 1)
        end = edges[bisect_left(positions, gap.end) + 1]
        yield Region(slice(start, end), slice(gap.start, gap.end), slice(gap.new_start, gap.new_end))


def _reason(versions: Versions) -> str:
    base, mine, theirs, first_line = versions
    if not (base and mine):
        return why(f"text at line {first_line}", in_base=bool(base), in_mine=bool(mine), in_theirs=bool(theirs))
    ours = hunks(base, mine)
    upstream_changed = {index for hunk in hunks(base, theirs) for index in range(hunk.start, hunk.end)}
    contested = [hunk for hunk in ours if not upstream_changed.isdisjoint(range(hunk.start, hunk.end))]
    if rewritten := [hunk for hunk in contested if hunk.new_start < hunk.new_end]:
        return why(_lines(rewritten, first_line), in_base=True, in_mine=True, in_theirs=bool(theirs))
    upstream_did = f"upstream {'changed' if theirs else 'deleted'} the text beside it"
    if written := [hunk for hunk in ours if hunk.new_start < hunk.new_end]:
        verb = "added" if all(hunk.start == hunk.end for hunk in written) else "changed"
        return f"you {verb} {_lines(written, first_line)} and {upstream_did}"
    deleted = f"you deleted text at line {first_line + (contested or ours)[0].new_start}"
    return f"{deleted} and {'upstream changed it' if contested and theirs else upstream_did}"


def _lines(changes: list[Hunk], first_line: int) -> str:
    spans = [(first_line + hunk.new_start, first_line + hunk.new_end - 1) for hunk in changes]
    listed = ", ".join(f"{first}-{last}" if last > first else str(first) for first, last in spans[:_LISTED_RANGES])
    more = ", ..." if len(spans) > _LISTED_RANGES else ""
    return f"line {listed}" if spans[0][0] == spans[-1][1] else f"lines {listed}{more}"
