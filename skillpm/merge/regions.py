"""The three-way comparison (diff3), and git's cautious rule: changes merge only across an unchanged line."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from skillpm.merge.clashes import clashes_in
from skillpm.merge.edits import Edit, Region, Versions
from skillpm.merge.lines import hunks
from skillpm.merge.pieces import Piece, Side


def line_edits(versions: Versions) -> list[Edit]:
    sides: dict[Side, list[bytes]] = {"mine": versions.mine, "theirs": versions.theirs}
    return sorted(Edit(*hunk, side) for side, lines in sides.items() for hunk in hunks(versions.base, lines))


def _touches(edit: Edit, group: Sequence[Edit]) -> bool:
    return True


def regions(
    edits: Iterable[Edit], within: Region, joins: Callable[[Edit, Sequence[Edit]], bool] = _touches
) -> Iterator[Region]:
    """Cut `within` into unchanged stretches and groups of `edits`, which are in the order of the base.

    Edits that overlap share a region. `joins` says whether one that only touches the group above it does too.
    """
    at = within.base.start
    shifts = {"mine": within.mine.start - at, "theirs": within.theirs.start - at}  # from the base's index to a side's
    for group in [*_groups(edits, joins), []]:
        start = group[0].start if group else within.base.stop
        for end, members in ((start, []), (max((edit.end for edit in group), default=start), group)):
            mine, theirs = at + shifts["mine"], at + shifts["theirs"]
            for edit in members:
                shifts[edit.side] += edit.growth
            if members or at < end:
                sides = slice(mine, end + shifts["mine"]), slice(theirs, end + shifts["theirs"])
                yield Region(slice(at, end), *sides, members)
            at = end


def _groups(edits: Iterable[Edit], joins: Callable[[Edit, Sequence[Edit]], bool]) -> list[list[Edit]]:
    groups: list[list[Edit]] = []
    end = -1
    for edit in edits:
        if edit.start < end or (edit.start == end and joins(edit, groups[-1])):
            groups[-1].append(edit)
        else:
            groups.append([edit])
        end = max(end, edit.end)
    return groups


def undisputed(versions: Versions, region: Region) -> bytes | None:
    """The text of `region`, unless both sides changed it, and differently."""
    base, mine, theirs = versions.texts(region)
    return theirs if mine in (base, theirs) else mine if theirs == base else None


def merge_lines(versions: Versions) -> Iterator[Piece]:
    for region in regions(line_edits(versions), versions.whole):
        text = undisputed(versions, region)
        yield from clashes_in(versions.part(region)) if text is None else [text]
