"""Prints a clash as what each side changed, word by word."""

from skillpm.cli.output import Text, say
from skillpm.cli.render.merges import place
from skillpm.cli.render.words import word_changes
from skillpm.engine.outcome import ClashText

_WHOLE_FILE_LINES = 20


def show_clash(clash: ClashText, subject: str | None = None) -> None:
    say((f"  {place(clash.path, clash.line)}", "bold"), f": {clash.reason}")
    for title, side, why in (("You", clash.mine, None), ("Upstream", clash.theirs, subject)):
        say((f"  {title}", "yellow"), f", in “{why}”" if why else "", ":")
        if side is None:
            say(("    (no such file, or no text)", "dim"))
            continue
        lines = _lines(word_changes(clash.base or "", side))
        shown = lines if clash.line else [line for line in lines if _has_change(line)][:_WHOLE_FILE_LINES]
        for line in shown:
            say("    ", *line)


def _lines(parts: list[Text]) -> list[list[Text]]:
    lines: list[list[Text]] = [[]]
    for text, colour in ((part, "") if isinstance(part, str) else part for part in parts):
        first, *rest = text.split("\n")
        lines[-1].append((first, colour))
        lines += [[(piece, colour)] for piece in rest]
    return lines if any(part[0] for part in lines[-1]) else lines[:-1]


def _has_change(line: list[Text]) -> bool:
    return any(text and colour for text, colour in (part for part in line if not isinstance(part, str)))
