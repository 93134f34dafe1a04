"""Prints a unified diff, and the size of a change."""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby

from skillpm.cli.output import Text, count, is_coloured, plain, say, width
from skillpm.cli.render.words import by_line, compare_words
from skillpm.merge.stat import FileStat, Size

_COLOURS = {"@": "cyan", "+": "green", "-": "red"}
_MOST_COMPARED = 50_000  # characters of one passage; more would delay the output
_LEAST_KEPT = 0.3  # of the shorter side. Below it the passage was replaced, and nearly all of it would be highlighted
_BAR_COLUMNS = 30


def show_diff(diff: str) -> None:
    """On a terminal, the words that changed within a line are highlighted."""
    highlights = is_coloured(sys.stdout)
    for kind, group in groupby(_classified(diff), key=lambda pair: pair[0]):
        lines = [line for _, line in group]
        if kind == "change" and highlights and (highlighted := _highlighted(lines)):
            for parts in highlighted:
                say(*parts)
        else:
            for line in lines:
                say((line, "bold" if kind == "header" else _COLOURS.get(line[:1], "")))


def _classified(diff: str) -> Iterator[tuple[str, str]]:
    """A removed line may start with `--` too, so a header is told by its place."""
    in_header = True
    for line in diff.split("\n")[:-1]:
        in_header = line.startswith("diff ") or (in_header and not line.startswith("@@"))
        yield "header" if in_header else "change" if line.startswith(("+", "-")) else "other", line


def _highlighted(lines: Sequence[str]) -> list[list[Text]]:
    """A run of removed and added lines, or nothing if its two sides have too little in common."""
    old, new = ("".join(f"{line[1:]}\n" for line in lines if line[0] == sign) for sign in "-+")
    if not old or not new or len(old) + len(new) > _MOST_COMPARED:
        return []
    compared = compare_words(old, new)
    in_both = sum(len(kept.strip()) for kept, _, _ in compared)
    if in_both <= _LEAST_KEPT * min(len(old), len(new)):
        return []
    highlighted: list[list[Text]] = []
    for sign, side in (("-", 1), ("+", 2)):
        colour = _COLOURS[sign]
        parts = (part for item in compared for part in ((item[0], colour), (item[side], f"on {colour}")))
        highlighted += [[(sign, colour), *line] for line in by_line(parts)]
    return highlighted


def show_stats(stats: Sequence[FileStat], prefix: str) -> None:
    paths = [plain(prefix + stat.path) for stat in stats]
    widest = max(map(width, paths), default=0)
    most = max((stat.added + stat.removed for stat in stats), default=0)

    def bar(sign: str, lines: int) -> Text:
        return sign * -(-lines * _BAR_COLUMNS // max(most, _BAR_COLUMNS)), _COLOURS[sign]

    for path, stat in zip(paths, stats, strict=True):
        lines = stat.added + stat.removed
        amount = "binary" if stat.binary else f"{lines:>{len(str(most))}}{' ' * bool(lines)}"
        say(f" {path}{' ' * (widest - width(path))} | {amount}", bar("+", stat.added), bar("-", stat.removed))


def size_in_words(size: Size) -> str:
    return f"{count(size.files, 'file')} changed, +{size.added:,} -{size.removed:,}"
