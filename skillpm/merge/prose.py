"""Markdown's bolder rule: neighbouring changes merge, and blocks added at one place are both kept."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import permutations
from typing import NamedTuple

from rapidfuzz.distance import Indel

from skillpm.merge.lines import Hunk, hunks
from skillpm.merge.pieces import Piece, Side
from skillpm.merge.regions import Region, Versions, clash, merge_lines

_FENCE = re.compile(rb"(?P<lead>[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?)(?P<run>`{3,}(?=[^`]*$)|~{3,})(?P<info>.*)")
_HEADING = re.compile(rb"^ {0,3}#{1,6}[ \t]", re.MULTILINE)
_ALIKE = 0.6  # the share of bytes that a line keeps when it is reworded rather than replaced
_COMPARED_BYTES = 1000  # comparing is quadratic, and a line can hold a whole image


class _Edit(NamedTuple):
    start: int
    end: int
    side: Side
    text: bytes
    growth: int  # in lines

    @property
    def inserts(self) -> bool:
        return self.start == self.end


class _Edits(NamedTuple):
    """Both sides' changes, in the order of the base. A place is the gap before a line of the base."""

    edits: list[_Edit]
    tied: set[int]  # places where changes that touch must not be merged


def merge_prose(versions: Versions) -> Iterator[Piece]:
    survey = cache(lambda: _survey(versions))  # most merges never need it
    return merge_lines(versions, lambda region: _refine(versions, region, survey()))


def _refine(versions: Versions, region: Region, found: _Edits) -> Iterator[Piece]:
    first = bisect_left(found.edits, region.base.start, key=lambda edit: edit.start)
    last = bisect_right(found.edits, region.base.stop, key=lambda edit: edit.start)
    # Every line of a region is changed by one side or both, so the groups follow one another without a gap.
    mine_at, theirs_at = region.mine.start, region.theirs.start
    for group in _groups(found.edits[first:last], found.tied):
        start, end = group[0].start, max(edit.end for edit in group)
        mine_end = mine_at + end - start + sum(edit.growth for edit in group if edit.side == "mine")
        theirs_end = theirs_at + end - start + sum(edit.growth for edit in group if edit.side == "theirs")
        part = Region(slice(start, end), slice(mine_at, mine_end), slice(theirs_at, theirs_end))
        yield _merge_group(versions, part, group, found.tied)
        mine_at, theirs_at = mine_end, theirs_end


def _groups(edits: list[_Edit], tied: set[int]) -> list[list[_Edit]]:
    """Edits that must be decided together."""
    groups: list[list[_Edit]] = []
    end = -1
    for edit in edits:
        if edit.start < end or (edit.start == end and (end in tied or (edit.inserts and groups[-1][-1].inserts))):
            groups[-1].append(edit)
        else:
            groups.append([edit])
        end = max(end, edit.end)
    return groups


def _merge_group(versions: Versions, part: Region, group: list[_Edit], tied: set[int]) -> Piece:
    both = clash(versions, part)
    sides = {edit.side for edit in group}
    if both.mine == both.theirs or sides == {"mine"}:
        return both.mine
    if sides == {"theirs"}:
        return both.theirs
    if part.base.start < part.base.stop or part.base.start in tied:
        return both
    if _holds(both.theirs, both.mine):
        return both.theirs
    return both.mine if _holds(both.mine, both.theirs) else b"".join(sorted([both.theirs, both.mine], key=_detachment))


def _detachment(block: bytes) -> tuple[bool, bool, bool]:
    """A block that continues the text above goes first, or it would land under the other's heading."""
    return _opens_section(block), bool(_HEADING.search(block)), block.startswith(b"\n")


def _opens_section(block: bytes) -> bool:
    return bool(_HEADING.match(block.lstrip(b"\n")))


def _holds(text: bytes, block: bytes) -> bool:
    """Whether the lines of `block`, less blank ones at its ends, are in `text`."""
    block = block.strip(b"\n")
    return bool(block) and b"\n%s\n" % block in b"\n" + text


def _survey(versions: Versions) -> _Edits:
    base, fenced = versions.base, _fenced(versions.base)
    sides: dict[Side, list[bytes]] = {"mine": versions.mine, "theirs": versions.theirs}
    edits, tied = [], set()
    removed: dict[Side, set[int]] = {"mine": set(), "theirs": set()}
    for side, lines in sides.items():
        now_fenced = _fenced(lines)
        for (start, end, new_start, new_end), reworded in _fine_hunks(base, lines):
            text = b"".join(lines[new_start:new_end])
            edits.append(_Edit(start, end, side, text, (new_end - new_start) - (end - start)))
            tied |= {old for old, new in ((start, new_start), (end, new_end)) if old in fenced or new in now_fenced}
            removed[side].update(() if reworded else range(start, end))
    for side, other in permutations(sides):
        tied |= _stranded([edit for edit in edits if edit.side == side], base, fenced, removed[other])
    return _Edits(sorted(edits), tied | _echoes(edits))


def _fine_hunks(base: list[bytes], lines: list[bytes]) -> Iterator[tuple[Hunk, bool]]:
    """The diff, with each reworded line at either end of a hunk split off and marked."""
    for start, end, new_start, new_end in hunks(base, lines):
        while start < end and new_start < new_end and _alike(base[start], lines[new_start]):
            yield Hunk(start, start + 1, new_start, new_start + 1), True
            start, new_start = start + 1, new_start + 1
        while start < end and new_start < new_end and _alike(base[end - 1], lines[new_end - 1]):
            yield Hunk(end - 1, end, new_end - 1, new_end), True
            end, new_end = end - 1, new_end - 1
        if start < end or new_start < new_end:
            yield Hunk(start, end, new_start, new_end), False


def _alike(old: bytes, new: bytes) -> bool:
    return Indel.normalized_similarity(old[:_COMPARED_BYTES], new[:_COMPARED_BYTES]) >= _ALIKE


def _fenced(lines: list[bytes]) -> set[int]:
    """The places between an opening fence and its closing one."""
    places = set()
    opening = None
    for place, line in enumerate(lines, 1):
        if fence := _FENCE.match(line):
            if opening is None:
                opening = fence
            elif _closes(fence, opening):
                opening = None
        if opening:
            places.add(place)
    return places


def _closes(fence: re.Match[bytes], opening: re.Match[bytes]) -> bool:
    nested = len(fence["lead"]) >= len(opening["lead"]) + 4
    return fence["run"].startswith(opening["run"]) and not fence["info"].strip() and not nested


def _stranded(edits: list[_Edit], base: list[bytes], fenced: set[int], removed: set[int]) -> set[int]:
    """Places where `edits` add to text that the other side removed.

    Overlap does not show them: a diff matches the blank lines of a rewritten passage, and an addition to the end of
    a section only touches that section.
    """
    written = [index for index, line in enumerate(base) if line.strip()]
    in_lost_section = set()
    lost = False
    for index in written:
        lost = index in removed and (lost or (index not in fenced and bool(_HEADING.match(base[index]))))
        if lost:
            in_lost_section.add(index)
    places = set()
    for edit in edits:
        below = bisect_left(written, edit.start)
        if below == 0 or below != bisect_left(written, edit.end):
            continue
        between = below < len(written) and {written[below - 1], written[below]} <= removed
        if between or (written[below - 1] in in_lost_section and not _opens_section(edit.text)):
            places |= {edit.start, edit.end}
    return places


def _echoes(edits: list[_Edit]) -> set[int]:
    """Places where one side inserts what the other's replacement also brings, which would then be there twice."""
    replacements = defaultdict(list)
    for edit in edits:
        if not edit.inserts:
            replacements[edit.start].append(edit)
            replacements[edit.end].append(edit)
    return {
        edit.start
        for edit in edits
        if edit.inserts
        and any(other.side != edit.side and _holds(other.text, edit.text) for other in replacements[edit.start])
    }
