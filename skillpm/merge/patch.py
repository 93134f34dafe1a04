"""Unified diffs: for people to read, and as the stored form of saved edits and content.

A stored patch holds no carriage return, so git's line-end conversion cannot harm it. Line ends and modes come back
from the lockfile's hashes, against which every result is checked.
"""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from skillpm.errors import check_format
from skillpm.merge.lines import Hunk, hunks, split_lines
from skillpm.model.tree import File, Mode, Tree, differences, is_text, to_lf

FORMAT = 1
_CONTEXT = 3
_NO_NEWLINE = b"\n\\ No newline at end of file\n"
_BASE64 = b"base64\n"
_HUNK = re.compile(rb"@@ -(\d+),(\d+) \+(\d+),(\d+) ")
_GIT_MODES = {Mode.FILE: b"100644", Mode.EXECUTABLE: b"100755", Mode.LINK: b"120000"}


def unified_diff(old: Tree, new: Tree, prefix: str) -> bytes:
    return b"".join(
        part
        for path, _ in differences(old, new)
        for part in _section(prefix + path, old.get(path), new.get(path), stored=False)
    )


def make_patch(old: Tree, new: Tree) -> bytes:
    parts = [b"skillpm patch %d: written by skillpm, and checked against the lockfile\n" % FORMAT]
    for path, _ in differences(old, new, strict=True):
        parts += _section(path, old.get(path), new.get(path), stored=True)
    return b"".join(parts)


def apply_patch(old: Tree, patch: bytes, wanted: Tree, where: object) -> dict[str, File]:
    """`wanted`, with content. Raises `ValueError` unless that is what `patch` makes of `old`."""
    version = re.match(rb"skillpm patch (\d+)", patch)
    check_format(version and int(version[1]), FORMAT, where)
    bodies, result = _sections(patch), {}
    for path, file in wanted.items():
        data = old[path].read() if path in old else b""
        if section := bodies.get(_title(path)):
            _, is_base64, encoded = section.partition(b"\n" + _BASE64)
            data = base64.b64decode(encoded) if is_base64 else _apply_hunks(to_lf(data), section)
        if (exact := file.respell(data)) is None:
            raise ValueError(f"it does not give the locked `{path}`")
        result[path] = File.of(exact, file.mode)
    return result


def revert_patch(new: Mapping[str, bytes], patch: bytes, wanted: Tree) -> dict[str, File]:
    """Those files of `wanted` that come back when `patch` is taken out of `new`. A binary one does not."""
    bodies = _sections(patch)
    result: dict[str, File] = {}
    for path, data in new.items():
        with suppress(ValueError):
            exact = wanted[path].respell(_apply_hunks(to_lf(data), bodies.get(_title(path), b""), backwards=True))
            result |= {} if exact is None else {path: File.of(exact)}
    return result


def _sections(patch: bytes) -> dict[bytes, bytes]:
    return {text[: text.find(b"\n") + 1]: text for text in re.split(rb"(?m)^(?=diff --git )", to_lf(patch))}


def changes_between(old: Tree, new: Tree) -> Mapping[str, File | None]:
    return {path: new.get(path) for path, _ in differences(old, new, strict=True)}


def _title(path: str) -> bytes:
    return f"diff --git a/{path} b/{path}\n".encode("utf-8", "surrogateescape")


def _section(path: str, old: File | None, new: File | None, *, stored: bool) -> Iterator[bytes]:
    yield _title(path)
    if old and new and old.mode != new.mode:
        yield b"old mode %s\nnew mode %s\n" % (_GIT_MODES[old.mode], _GIT_MODES[new.mode])
    elif only := (None if old and new else old or new):
        yield b"%s file mode %s\n" % (b"new" if new else b"deleted", _GIT_MODES[only.mode])
    if old and new and old.digest == new.digest:
        return
    before, after = (to_lf(file.read()) if file else b"" for file in (old, new))
    readable = _survives_git if stored else is_text
    if readable(before) and readable(after) and not (stored and new and new.respell(after) is None):
        if before != after:
            # Like git, end a name that has spaces with a tab, so that `patch` knows where it stops.
            name = path.encode("utf-8", "surrogateescape") + (b"\t" if " " in path and not stored else b"")
            yield b"--- %s\n+++ %s\n" % (b"a/" + name if old else b"/dev/null", b"b/" + name if new else b"/dev/null")
            yield from _hunks(split_lines(before), split_lines(after))
    elif not stored:
        yield b"Binary files differ\n"
    elif new:
        yield _BASE64 + base64.encodebytes(new.read())


def _survives_git(data: bytes) -> bool:
    return is_text(data) and b"\r" not in data and data.decode("utf-8", "ignore").encode() == data


def _hunks(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[bytes]:
    groups: list[list[Hunk]] = []
    for hunk in hunks(old, new):
        if not groups or hunk.start - groups[-1][-1].end > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(hunk)
    for group in groups:
        lead, trail = min(_CONTEXT, group[0].start), min(_CONTEXT, len(old) - group[-1].end)
        at, end = group[0].start - lead, group[-1].end + trail
        yield b"@@ -%s +%s @@\n" % (_span(at, end), _span(group[0].new_start - lead, group[-1].new_end + trail))
        for i1, i2, j1, j2 in group:
            yield from (*_marked(b" ", old[at:i1]), *_marked(b"-", old[i1:i2]), *_marked(b"+", new[j1:j2]))
            at = i2
        yield from _marked(b" ", old[at:end])


def _span(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


def _marked(mark: bytes, lines: Sequence[bytes]) -> Iterator[bytes]:
    for line in lines:
        # A blank context line goes without its space, which hooks that trim whitespace would take.
        yield b"\n" if mark + line == b" \n" else mark + (line if line.endswith(b"\n") else line + _NO_NEWLINE)


def _apply_hunks(data: bytes, section: bytes, *, backwards: bool = False) -> bytes:
    old, result, at = split_lines(data), [], 0
    for hunk in re.split(rb"(?m)^(?=@@ )", section)[1:]:
        if not (spans := _HUNK.match(hunk)):
            raise ValueError("a hunk is damaged")
        first, length = map(int, spans.group(3, 4) if backwards else spans.group(1, 2))
        result += old[at : first - bool(length)]
        at = first - bool(length) + length
        lines = split_lines(hunk)[1:]
        for line, following in zip(lines, [*lines[1:], b""], strict=True):
            if line[:1] in (b" -\n" if backwards else b" +\n"):
                result.append((line[1:] or b"\n")[: -1 if following.startswith(b"\\") else None])
    return b"".join(result + old[at:])
