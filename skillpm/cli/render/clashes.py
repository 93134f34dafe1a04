"""Prints a clash as what each side changed, word by word."""

from collections.abc import Sequence

from skillpm.cli.output import Text, say
from skillpm.cli.render.merges import place
from skillpm.cli.render.words import by_line, word_changes
from skillpm.engine.outcome import ClashText

_WHOLE_FILE_LINES = 20


def show_clash(clash: ClashText, subject: str | None = None) -> None:
    say((f"  {place(clash.path, clash.line)}", "bold"), f": {clash.reason}")
    if clash.mine is None and clash.theirs is None:  # as with two new names, or two images
        return
    for title, side, why in (("You", clash.mine, None), ("Upstream", clash.theirs, subject)):
        say((f"  {title}", "yellow"), f", in “{why}”" if why else "", ":")
        if side is None:
            say(("    (no such file, or no text)", "dim"))
            continue
        lines = by_line(word_changes(clash.base or "", side))
        if not clash.line:
            unchanged = set((clash.base or "").splitlines()) & set(side.splitlines())
            lines = [line for line in lines if _plain(line) not in unchanged][:_WHOLE_FILE_LINES]
        for line in lines:
            say("    ", *line)


def _plain(line: Sequence[Text]) -> str:
    return "".join(part if isinstance(part, str) else part[0] for part in line)
