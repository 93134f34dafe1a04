"""Frontmatter merges key by key. YAML is parsed only to find the keys: every byte written is one that a side wrote."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

from skillpm.merge.clashes import clashes_in
from skillpm.merge.edits import Versions
from skillpm.merge.lines import opcodes, split_lines
from skillpm.merge.pieces import Clash, Piece, changed, why
from skillpm.merge.regions import merge_lines
from skillpm.merge.values import merge_value
from skillpm.model.skill import read_skill
from skillpm.model.tree import decode

_BREAKING = {"yaml-invalid", "yaml-limit", "duplicate-key"}

# A key; a comment of the base, by its position; or a new comment, by its text and how often that came before.
_Name = str | int | tuple[bytes, int]


class _Entry(NamedTuple):
    """A key with its value, or one comment or blank line."""

    key: str | None
    text: bytes
    children: "list[_Entry] | None" = None  # for a block mapping, all that follows the key's own line


def breakage(head: bytes) -> set[str]:
    """What keeps a frontmatter from being read as its author meant."""
    faults = read_skill(head).faults
    return {fault.message if fault.rule == "duplicate-key" else "" for fault in faults if fault.rule in _BREAKING}


def merge_yaml(versions: Versions) -> Iterator[Piece]:
    """Merge the lines between the two `---`."""
    base, mine, theirs = map(_read, (versions.base, versions.mine, versions.theirs))
    if base is None or mine is None or theirs is None or not _aligned(mine, theirs):
        return merge_lines(versions)
    return _merge_entries(base, mine, theirs, "", versions.first_line)


def _read(lines: list[bytes]) -> list[_Entry] | None:
    head = b"".join([b"---\n", *lines, b"---\n"])
    if breakage(head):
        return None
    keys: defaultdict[tuple[str | int, ...], dict[int, str]] = defaultdict(dict)
    for path, number in read_skill(head).header.lines.items():
        if path and isinstance(path[-1], str):
            keys[path[:-1]].setdefault(number - 2, path[-1])
    return _entries(lines, range(len(lines)), (), keys)


def _entries(
    lines: list[bytes], span: range, path: tuple[str, ...], keys: Mapping[tuple[str | int, ...], dict[int, str]]
) -> list[_Entry] | None:
    """Cut the mapping at `path` into entries, or None unless each of its keys begins a line of `span`."""
    starts = sorted(keys[path])
    if not all(start in span and _begins(lines[start], keys[path][start]) for start in starts):
        return None
    preamble = lines[span.start : starts[0] if starts else span.stop]
    if not all(map(_is_comment, preamble)):
        return None
    entries = [_Entry(None, line) for line in preamble]
    for start, stop in pairwise([*starts, span.stop]):
        key, end = keys[path][start], stop
        # A `#` line that is indented under the key may be part of a block of text.
        while _is_comment(lines[end - 1]) and _indent(lines[end - 1]) <= _indent(lines[start]):
            end -= 1
        children = _entries(lines, range(start + 1, end), (*path, key), keys) if keys[*path, key] else None
        entries.append(_Entry(key, b"".join(lines[start:end]), children))
        entries += [_Entry(None, line) for line in lines[end:stop]]
    return entries


def _begins(line: bytes, key: str) -> bool:
    return not _is_comment(line) and decode(line).lstrip(" \"'").startswith(key)


def _is_comment(line: bytes) -> bool:
    return line.lstrip()[:1] in (b"", b"#")


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b" ")) if line.strip() else 0


def _aligned(mine: list[_Entry], theirs: list[_Entry]) -> bool:
    """Keys at another depth would still parse when mixed, but as part of the value above them."""
    return len({_indent(entry.text) for entry in mine + theirs if entry.key is not None}) <= 1


def _merge_entries(
    base: list[_Entry], mine: list[_Entry], theirs: list[_Entry], prefix: str, line: int
) -> Iterator[Piece]:
    """`line` is that of the first of `mine`. A key that the user deleted is given the line after the key above it."""
    old, ours, new = (_named(entries, base) for entries in (base, mine, theirs))
    starts = dict(zip(ours, accumulate((entry.text.count(b"\n") for entry in mine), initial=line), strict=False))
    for name in _order(old, ours, new):
        line = starts.get(name, line)
        yield from _merge_entry(old.get(name), ours.get(name), new.get(name), prefix, name, line)
        line += ours[name].text.count(b"\n") if name in ours else 0


def _merge_entry(
    base: _Entry | None, mine: _Entry | None, theirs: _Entry | None, prefix: str, name: _Name, line: int
) -> Iterator[Piece]:
    old, ours, new = (entry.text if entry else b"" for entry in (base, mine, theirs))
    if len({old, ours, new}) < 3:
        yield changed(old, ours, new)
        return
    old_children = base.children if base else []
    if mine and mine.children and theirs and theirs.children and old_children is not None:
        heads = [b"".join(split_lines(text)[:1]) for text in (old, ours, new)]
        if len(set(heads)) < 3 and _aligned(mine.children, theirs.children) and _is_block(mine, theirs):
            yield changed(*heads)
            yield from _merge_entries(old_children, mine.children, theirs.children, f"{prefix}{name}.", line + 1)
            return
    if isinstance(name, str) and (merged := merge_value(old, ours, new)):
        yield from merged
        return
    subject = f"`{prefix}{name}`" if isinstance(name, str) else "a comment in the frontmatter"
    reason = why(subject, in_base=bool(base), in_mine=bool(mine), in_theirs=bool(theirs))
    for piece in clashes_in(Versions(split_lines(old), split_lines(ours), split_lines(new), line)):
        yield piece._replace(reason=reason) if isinstance(piece, Clash) else piece


def _is_block(*entries: _Entry) -> bool:
    """Between braces, the commas tie each line to its neighbours."""
    return not any(b"{" in entry.text.partition(b"\n")[0].partition(b" #")[0] for entry in entries)


def _named(entries: list[_Entry], base: list[_Entry]) -> dict[_Name, _Entry]:
    """`entries` under names that hold across versions. A comment takes the name of the one that it replaces."""
    inherited: dict[int, int] = {}
    for _, start, end, new_start, new_end in opcodes(_outline(base), _outline(entries)):
        old = (index for index in range(start, end) if base[index].key is None)
        new = (index for index in range(new_start, new_end) if entries[index].key is None)
        inherited.update(zip(new, old, strict=False))
    named: dict[_Name, _Entry] = {}
    seen: Counter[bytes] = Counter()
    for index, entry in enumerate(entries):
        if entry.key is not None:
            named[entry.key] = entry
        elif index in inherited:
            named[inherited[index]] = entry
        else:
            named[entry.text, seen[entry.text]] = entry
            seen[entry.text] += 1
    return named


def _outline(entries: list[_Entry]) -> list[bytes]:
    return [entry.text if entry.key is None else ascii(entry.key).encode() for entry in entries]


def _order(base: Mapping[_Name, _Entry], mine: Mapping[_Name, _Entry], theirs: Mapping[_Name, _Entry]) -> list[_Name]:
    """The order of the side that moved keys (the user's, if both did), with the other's additions where it put them."""
    moved = [name for name in mine if name in base] != [name for name in base if name in mine]
    leader, follower = (mine, theirs) if moved else (theirs, mine)
    after: defaultdict[_Name | None, list[_Name]] = defaultdict(list)
    anchor: _Name | None = None
    for name in follower:
        if name in leader:
            anchor = name
        else:
            after[anchor].append(name)
    order, waiting = [], after[None]
    for name in leader:
        # The leader's own additions go first, so that neither side's run of lines is split.
        if name in follower:
            order += waiting
            waiting = after[name]
        order.append(name)
    return order + waiting
