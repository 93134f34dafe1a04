"""Unified diffs: for people to read, and as the stored form of saved edits and content.

A stored patch holds no carriage return, so git's line-end conversion cannot harm it. Line ends and modes come back
from the lockfile's hashes, against which every result is checked.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from skillpm.errors import check_format
from skillpm.merge.lines import Hunk, hunks, split_lines
from skillpm.model.lockfile import file_text, parse_file
from skillpm.model.tree import File, Mode, Tree, differences, is_text, to_lf

FORMAT = 2
_UNNAMED = 1  # the format that names no base. Content, which has none, is still written in it
_ABSENT = "none"
_UNKNOWN = File("", "")  # equal to no real file
_FIELD = re.compile(r"(?m)^(base|result|(?:old|new|new file|deleted file) mode) (.*)$")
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


def make_patch(old: Tree, new: Tree, upstream: Tree | None = None) -> bytes:
    """With `upstream`, each file's part names the file there that it was made on, and its result."""
    version = _UNNAMED if upstream is None else FORMAT
    parts = [b"skillpm patch %d: written by skillpm, and checked against the lockfile\n" % version]
    for path, _ in differences(old, new, strict=True):
        title, *rest = _section(path, old.get(path), new.get(path), stored=True)
        if upstream is not None:
            base, result = (file_text(tree[path]) if path in tree else _ABSENT for tree in (upstream, new))
            title += f"base {base}\nresult {result}\n".encode()
        parts += [title, *rest]
    return b"".join(parts)


class FilePatch:
    """What a stored patch does to one file. Its methods raise `ValueError` for text that it does not fit."""

    def __init__(self, text: bytes) -> None:
        text, is_base64, self._encoded = text.partition(b"\n" + _BASE64)
        head, *self._hunks = re.split(rb"(?m)^(?=@@ )", text)
        self._fields = dict(_FIELD.findall(head.decode(errors="replace")))
        self.is_binary = bool(is_base64)
        self.has_hunks = bool(self._hunks)
        self.names_its_base = "base" in self._fields

    def sides(self, old: File | None, new: File | None) -> tuple[File | None, File | None]:
        """The file that it was made on, and its result. Where it does not name them, `old` and `new` stand in."""
        if self.names_its_base:
            base, result = (self._fields.get(side, "") for side in ("base", "result"))
            return None if base == _ABSENT else parse_file(base), None if result == _ABSENT else parse_file(result)
        before = self._mode("old mode") or self._mode("deleted file mode") or (new and new.mode)
        after = self._mode("new mode") or self._mode("new file mode") or before
        return (
            None if "new file mode" in self._fields else replace(old or _UNKNOWN, mode=before or Mode.FILE),
            None if "deleted file mode" in self._fields else replace(new or _UNKNOWN, mode=after or Mode.FILE),
        )

    def _mode(self, field: str) -> Mode | None:
        return next((mode for mode, bits in _GIT_MODES.items() if bits.decode() == self._fields.get(field)), None)

    def apply(self, old: bytes, *, anywhere: bool = False) -> bytes:
        """With `anywhere`, a hunk goes to the one place that has its context, whatever the line number."""
        if self.is_binary:
            return base64.b64decode(self._encoded)
        return _apply_hunks(old, self._hunks, anywhere=anywhere) if self._hunks else old

    def revert(self, new: bytes) -> bytes:
        if self.is_binary:
            raise ValueError("a binary file's earlier content is not in the patch")
        return _apply_hunks(new, self._hunks, backwards=True) if self._hunks else new


def read_patch(patch: bytes, where: object) -> dict[str, FilePatch]:
    """Its parts by path. Raises `ValueError` if it is no patch of skillpm's."""
    version = re.match(rb"skillpm patch (\d+)", patch)
    if not version or int(version[1]) != _UNNAMED:
        check_format(version and int(version[1]), FORMAT, where)
    parts = (text.partition(b"\n") for text in re.split(rb"(?m)^diff --git a/", to_lf(patch))[1:])
    # A title has the path twice, as `PATH b/PATH`, and a path may itself hold ` b/`.
    return {
        title[: (len(title) - len(b" b/")) // 2].decode("utf-8", "surrogateescape"): FilePatch(end + text)
        for title, end, text in parts
    }


def apply_patch(old: Tree, patch: bytes, wanted: Tree, where: object) -> dict[str, File]:
    """`wanted`, with content. Raises `ValueError` unless that is what `patch` makes of `old`."""
    parts, result = read_patch(patch, where), {}
    for path, file in wanted.items():
        data = old[path].read() if path in old else b""
        if (exact := file.respell(parts[path].apply(data) if path in parts else data)) is None:
            raise ValueError(f"it does not give the locked `{path}`")
        result[path] = File.of(exact, file.mode)
    return result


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


def _apply_hunks(data: bytes, hunks: Sequence[bytes], *, backwards: bool = False, anywhere: bool = False) -> bytes:
    old, result, done = split_lines(to_lf(data)), [], 0
    for hunk in hunks:
        if not (spans := _HUNK.match(hunk)):
            raise ValueError("a hunk is damaged")
        taken, given = (_lines_of(hunk, marks) for marks in ((b" +", b" -") if backwards else (b" -", b" +")))
        stated = int(spans[3 if backwards else 1]) - bool(taken)
        starts = [at for at in (range(done, len(old)) if anywhere else [stated]) if old[at : at + len(taken)] == taken]
        if len(starts) != 1:
            raise ValueError("a hunk does not fit")
        result += old[done : starts[0]] + given
        done = starts[0] + len(taken)
    return b"".join(result + old[done:])


def _lines_of(hunk: bytes, marks: bytes) -> list[bytes]:
    """One side of a hunk: its lines that have one of `marks`, and its blank context lines, which have none."""
    lines = split_lines(hunk)[1:]
    return [
        (line[1:] or b"\n")[: -1 if following.startswith(b"\\") else None]
        for line, following in zip(lines, [*lines[1:], b""], strict=True)
        if line[:1] in marks + b"\n"
    ]
