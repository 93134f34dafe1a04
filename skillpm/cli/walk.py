"""Asking about one clash on a terminal."""

import posixpath
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from skillpm.cli.editor import open_editor
from skillpm.cli.keyboard import keyboard
from skillpm.cli.output import say, warn
from skillpm.cli.render.clashes import show_clash
from skillpm.commands.resolve import Question, StopAsking
from skillpm.engine.answers import Choice
from skillpm.merge.excerpt import Excerpt
from skillpm.merge.pieces import Clash
from skillpm.merge.tree import merge_trees
from skillpm.model.skill import split
from skillpm.model.tree import decode

_CTRL_D = "\x04"


def ask(question: Question) -> Choice | None:
    """None skips the clash."""
    clash = question.clash
    keys = ["mine", "theirs", *["both"] * _can_keep_both(question), *["edit"] * bool(clash.line), "skip", "quit"]
    with keyboard() as read_key:
        say()
        say((f"{question.skill} ", "bold"), (f"({question.number} of {question.total})", "dim"))
        show_clash(question.conflicts.as_text(clash), question.subject)
        key = _choose(keys, read_key)
    draft = None
    while key == "edit":
        excerpt = _excerpt(question)
        draft = _edit(clash.path, excerpt.text if draft is None else draft, excerpt.line)
        try:
            return excerpt.answer_in(draft)
        except ValueError as error:
            with keyboard() as read_key:
                warn(f"{error}. `e` goes back to your text; `resolve --by-hand` lets you change any part")
                key = _choose(keys, read_key)
    if key == "quit":
        raise StopAsking
    choices: dict[str, Choice] = {"mine": "mine", "theirs": "theirs", "both": clash.theirs + clash.mine}
    return choices.get(key)


def _choose(keys: list[str], read_key: Callable[[], str]) -> str:
    say(*(part for key in keys for part in ("  ", (f"[{key[0]}]", "cyan"), key[1:])))
    by_letter = {key[0]: key for key in keys} | dict.fromkeys(("", _CTRL_D), "quit")
    while (typed := read_key().lower()) not in by_letter:
        continue
    say((f"  {by_letter[typed]}", "dim"))
    return by_letter[typed]


def _can_keep_both(question: Question) -> bool:
    """A file cannot be two files, and frontmatter cannot have a key twice."""
    clash = question.clash
    if not clash.line:
        return False
    conflicts = question.conflicts  # the user has no file at that path if upstream renamed it
    parts = split(decode((conflicts.mine.get(clash.path) or conflicts.merge.tree[clash.path]).read()))
    return parts is None or clash.line > (parts.opening + parts.yaml).count("\n") + 1


def _excerpt(question: Question) -> Excerpt:
    """The whole file. Its other clashes show as the user's own text, so that only this one is marked."""
    clash, sides = question.clash, (question.conflicts.base, question.conflicts.mine, question.conflicts.theirs)
    has_upstreams_name = clash.path not in question.conflicts.mine  # then my name for the file would move it away

    def decide(other: Clash) -> bytes | None:
        if other == clash:
            return None
        return other.theirs if has_upstreams_name and not other.line else other.mine

    return Excerpt(merge_trees(*sides, decide).tree[clash.path])


def _edit(path: str, text: bytes, line: int) -> bytes:
    """An editor that ends with an error, as after vim's `:cq`, leaves the text as it was."""
    with TemporaryDirectory(prefix="skillpm-") as folder:
        file = Path(folder, posixpath.basename(path))
        file.write_bytes(text)
        return file.read_bytes() if open_editor([file], line) else text
