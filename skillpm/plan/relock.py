"""Repairing a lockfile in which git left conflict markers."""

import re

from skillpm.errors import NeedsDecision, quoted
from skillpm.model.lockfile import Entries, Entry, parse_lockfile
from skillpm.model.tree import to_lf

Sides = tuple[bytes | None, bytes, bytes]  # the ancestor's text if it is known, ours and theirs

_CONFLICT = re.compile(rb"^<{7}.*?\n(.*?)(?:^\|{7}.*?\n(.*?))?^={7}.*?\n(.*?)^>{7}[^\n]*\n?", re.MULTILINE | re.DOTALL)


def sides_from_markers(data: bytes) -> Sides:
    text = to_lf(data)
    ours, ancestor, theirs = (_CONFLICT.sub(rb"\%d" % group, text) for group in (1, 2, 3))
    return ancestor if re.search(rb"(?m)^\|{7}", text) else None, ours, theirs


def merge_lockfiles(sides: Sides, where: object) -> dict[str, Entry]:
    """Skill by skill. Without the ancestor, a skill on one side only counts as added, which loses nothing."""
    ancestor: Entries = parse_lockfile(sides[0], where) if sides[0] else {}
    ours, theirs = parse_lockfile(sides[1], where), parse_lockfile(sides[2], where)
    names = ours.keys() | theirs.keys()
    changed = {name for name in names if theirs.get(name) not in (ancestor.get(name), ours.get(name))}
    if both := sorted(name for name in changed if ours.get(name) != ancestor.get(name)):
        raise NeedsDecision(
            f"Both sides of the conflict in {where} changed {quoted(both)}",
            "Keep one side's entry for each (or run `git checkout --ours skillpm.lock`), then run `skillpm sync`",
        )
    return {name: entry for name in names if (entry := (theirs if name in changed else ours).get(name))}
