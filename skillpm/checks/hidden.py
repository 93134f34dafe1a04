"""Finds text that a model reads and a reviewer cannot see. These are the only findings that stop an install."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice

from skillpm.model.diagnostic import Diagnostic
from skillpm.model.scripts import RUNTIMES
from skillpm.model.tree import Tree, decode, is_text

HIDDEN_RULES = ("tag-characters", "bidi-override")
MOST = 100  # More findings of one rule in one file would tell a reviewer nothing new.

# These patterns match UTF-8 bytes. To save start-up time, each is compiled only when a file needs it.
_TAG = rb"\xf3\xa0[\x80\x81][\x80-\xbf]"
_TAG_LETTER = rb"\xf3\xa0(?:\x81[\xa1-\xba]|\x80[\xb0-\xb9])"
_FLAG = rb"\xf0\x9f\x8f\xb4(?:%b){3,5}\xf3\xa0\x81\xbf" % _TAG_LETTER  # a black flag, a region's code, an end mark
_REVERSING = rb"\xe2(?:\x80[\xab\xad\xae]|\x81\xa7)"  # RLE, LRO, RLO and RLI
_OVERRIDE = rb"\xe2\x80[\xad\xae]"
_RIGHT_TO_LEFT = rb"[\xd7-\xdf]|\xe0[\xa0-\xa3]|\xef[\xac-\xb7\xb9\xba]"
_READ_AS_TEXT = {".md", ".txt", ".json", ".yaml", ".yml", *RUNTIMES}


def hidden_text(tree: Tree) -> list[Diagnostic]:
    files = ((path, file.read()) for path, file in sorted(tree.items()))
    return [finding for path, data in files if is_read_as_text(path, data) for finding in hidden_in(path, data)]


def is_read_as_text(path: str, data: bytes) -> bool:
    """Go by the name as well as the content, so that a stray zero byte cannot get instructions past the checks."""
    return is_text(data) or posixpath.splitext(path)[1].lower() in _READ_AS_TEXT or data.startswith(b"#!")


def hidden_in(path: str, data: bytes) -> Iterator[Diagnostic]:
    if b"\xf3" in data:
        yield from islice(_tags(path, re.sub(_FLAG, b"", data)), MOST)
    if b"\xe2" in data:
        yield from islice(_overrides(path, data), MOST)


def lines_with(pattern: bytes, data: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield the number, start and end of each line where `pattern` matches. No byte is searched twice."""
    search, number, end = re.compile(pattern).search, 1, 0
    while end < len(data) and (found := search(data, end)):
        start = data.rfind(b"\n", 0, found.start()) + 1
        number += data.count(b"\n", end, start)
        end = data.find(b"\n", found.start() + 1)
        end = len(data) if end < 0 else end
        yield number, start, end


def _tags(path: str, data: bytes) -> Iterator[Diagnostic]:
    for number, start, end in lines_with(_TAG, data):
        tags = islice(re.compile(_TAG).finditer(data, start, end), 120)
        spelled = "".join(chr(ord(decode(tag[0])) - 0xE0000) for tag in tags)
        yield Diagnostic("tag-characters", path, number, f"invisible tag characters spell {spelled!r}")


def _overrides(path: str, data: bytes) -> Iterator[Diagnostic]:
    for number, start, end in lines_with(_REVERSING, data):
        line = data[start:end]
        # Embeddings and isolates are ordinary among right-to-left letters. Elsewhere they can only mislead.
        found = re.search(_OVERRIDE if re.search(_RIGHT_TO_LEFT, line) else _REVERSING, line)
        if found:
            message = f"U+{ord(decode(found[0])):04X} shows this line in another order than it is read"
            yield Diagnostic("bidi-override", path, number, message)
