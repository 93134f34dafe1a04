"""The size of a change, as `git diff --stat` counts it."""

from collections.abc import Sequence
from typing import NamedTuple

from skillpm.merge.lines import hunks, split_lines
from skillpm.model.tree import Tree, differences, is_text, to_lf


class FileStat(NamedTuple):
    path: str
    added: int  # lines
    removed: int
    binary: bool = False  # so it has no lines to count


class Size(NamedTuple):
    files: int
    added: int  # lines
    removed: int


def file_stats(old: Tree, new: Tree) -> list[FileStat]:
    stats = []
    for path, _ in differences(old, new):
        before, after = (to_lf(tree[path].read()) if path in tree else b"" for tree in (old, new))
        if is_text(before) and is_text(after):
            changed = hunks(split_lines(before), split_lines(after))
            added = sum(hunk.new_end - hunk.new_start for hunk in changed)
            stats.append(FileStat(path, added, sum(hunk.end - hunk.start for hunk in changed)))
        else:
            stats.append(FileStat(path, 0, 0, binary=True))
    return stats


def size_of(stats: Sequence[FileStat]) -> Size:
    return Size(len(stats), sum(stat.added for stat in stats), sum(stat.removed for stat in stats))
