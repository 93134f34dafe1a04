"""Keeping a numbered list in order when each side has added or removed items."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillpm.merge.edits import Versions
from skillpm.merge.layout import wording
from skillpm.merge.lines import split_lines
from skillpm.merge.markdown import HEADING, ITEM, fenced, indent_of
from skillpm.merge.pieces import Clash, Piece, Remark


class _Item(NamedTuple):
    at: int
    number: int


def renumbered(pieces: Sequence[Piece], versions: Versions) -> list[Piece]:
    """Count through each list that is in order on both sides but not in the merge. One with a clash is left alone."""
    parts = [part for piece in pieces for part in (split_lines(piece) if isinstance(piece, bytes) else [piece])]
    # Each line with the index of its part. The user's side stands in for a clash.
    owned = [(index, line) for index, part in enumerate(parts) for line in _lines_of(part)]
    lines = [line for _, line in owned]
    clashes = {index for index, part in enumerate(parts) if isinstance(part, Clash)}
    starts: dict[str, int | None] | None = None
    replacements: dict[int, list[Piece]] = {}
    for items in _lists(lines):
        if not clashes.isdisjoint(range(owned[items[0].at][0] - 1, owned[items[-1].at][0] + 2)):
            continue
        starts = _starts(versions) if starts is None else starts
        known = [starts[text] for item in items if (text := wording(lines[item.at])) in starts]
        if None in known:
            continue
        first = items[0].number if items[0].number in known else min(filter(None, known), default=items[0].number)
        wrong = [(item.at, number) for number, item in enumerate(items, first) if item.number != number]
        for at, number in wrong:
            replacements[owned[at][0]] = [_numbered(lines[at], number)]
        if wrong:
            remark = Remark(f"renumbered the list, which now runs from {first} to {first + len(items) - 1}")
            replacements[owned[wrong[0][0]][0]].insert(0, remark)
    return [piece for index, part in enumerate(parts) for piece in replacements.get(index, [part])]


def _lines_of(part: Piece) -> list[bytes]:
    return [part] if isinstance(part, bytes) else split_lines(part.mine) if isinstance(part, Clash) else []


def _numbered(line: bytes, number: int) -> bytes:
    item = ITEM.match(line)
    assert item
    return b"%s%d%s" % (item["indent"], number, line[item.end("number") :])


def _starts(versions: Versions) -> dict[str, int | None]:
    """By an item's wording, the number at which its list starts, or None if a side does not count through that list."""
    starts: dict[str, int | None] = {}
    for lines in (versions.mine, versions.theirs):
        for items in _lists(lines):
            in_order = all(item.number == number for number, item in enumerate(items, items[0].number))
            for item in items:
                text = wording(lines[item.at])
                starts[text] = items[0].number if in_order and starts.get(text, 0) is not None else None
    return starts


def _lists(lines: Sequence[bytes]) -> Iterator[list[_Item]]:
    in_fence = fenced(lines)
    unfinished: dict[int, list[_Item]] = {}  # by indent
    for at, line in enumerate(lines):
        if at in in_fence or not line.strip():
            continue
        item, indent = ITEM.match(line), indent_of(line)
        number = item and item["number"]
        continues_item = not item and at > 0 and lines[at - 1].strip() and not HEADING.match(line)
        if not continues_item:
            for ended in [level for level in unfinished if level > indent or (level == indent and not number)]:
                yield unfinished.pop(ended)
        if number:
            unfinished.setdefault(indent, []).append(_Item(at, int(number)))
    yield from unfinished.values()
