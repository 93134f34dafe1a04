"""Merging one frontmatter key that both sides changed. Each version is the key's own lines, as they were written."""

import re

from skillpm.merge.pieces import LAYOUT_GAVE_WAY, Piece
from skillpm.merge.tokens import as_bytes, as_text
from skillpm.merge.words import for_review, merge_words
from skillpm.model.skill import read_skill

_KEY = re.compile(rb"[^:\n]*:")
_COMMENT = re.compile(rb"(?<!\S)#.*")


def merge_value(base: bytes, mine: bytes, theirs: bytes) -> list[Piece] | None:
    """None if they clash."""
    old, ours, new = map(_value, (base, mine, theirs))
    if old is not None and _same_value(old, ours) and _commented(base) == _commented(mine):
        return [LAYOUT_GAVE_WAY, theirs]
    key = _KEY.match(base)
    if not (key and isinstance(old, str) and isinstance(ours, str) and isinstance(new, str)):
        return None
    if not (mine.startswith(key[0]) and theirs.startswith(key[0])):
        return None
    written = merge_words(*(text[key.end() :] for text in (base, mine, theirs)))
    meant = merge_words(as_bytes(old), as_bytes(ours), as_bytes(new))
    # One side's words can mean something else inside the other's quotes, so the result is read back.
    if written is None or meant is None or not isinstance(value := _value(key[0] + written), str):
        return None
    return list(for_review(key[0] + written, mine, theirs)) if value.split() == as_text(meant).split() else None


def _value(entry: bytes) -> object:
    """None if there is none, or if it cannot be read apart from the other keys."""
    skill = read_skill(b"---\n%s---\n" % entry)
    if any(fault.rule != "unquoted-colon" for fault in skill.faults):
        return None
    return next(iter(skill.header.data.values()), None)


def _same_value(old: object, new: object) -> bool:
    return old.strip() == new.strip() if isinstance(old, str) and isinstance(new, str) else old == new


def _commented(entry: bytes) -> list[list[bytes]]:
    return [re.findall(rb"[\w\x80-\xff]+", comment) for comment in _COMMENT.findall(entry)]
