"""Repairing a lockfile in which git left conflict markers."""

import re
from typing import Any, NamedTuple

from skillpm.model.lockfile import Entries, Entry, Pin, parse_lockfile
from skillpm.model.tree import to_lf

Sides = tuple[bytes | None, bytes, bytes]  # the ancestor's text if it is known, ours and theirs

_CONFLICT = re.compile(rb"^<{7}.*?\n(.*?)(?:^\|{7}.*?\n(.*?))?^={7}.*?\n(.*?)^>{7}[^\n]*\n?", re.MULTILINE | re.DOTALL)


class Dispute(NamedTuple):
    """A skill that both sides changed."""

    ancestor: Entry | None
    ours: Entry | None
    theirs: Entry | None

    def without_saved_edits(self) -> Entry | None:
        """The two sides' changes together, if apart from their saved edits they changed different things."""
        if not (self.ancestor and self.ours and self.theirs):
            return None
        bare = [entry._replace(pin=_upstream_of(entry.pin)) for entry in (self.ancestor, self.ours, self.theirs)]
        fields: list[Any] = []
        for old, ours, theirs in zip(*bare, strict=True):
            if old != ours != theirs != old:
                return None
            fields.append(theirs if ours == old else ours)
        return Entry(*fields)


def _upstream_of(pin: Pin) -> Pin:
    return pin._replace(edited_files={}, edit_patch=None)


def sides_from_markers(data: bytes) -> Sides:
    text = to_lf(data)
    ours, ancestor, theirs = (_CONFLICT.sub(rb"\%d" % group, text) for group in (1, 2, 3))
    return ancestor if re.search(rb"(?m)^\|{7}", text) else None, ours, theirs


def merge_lockfiles(sides: Sides, where: object) -> tuple[dict[str, Entry], dict[str, Dispute]]:
    """Skill by skill. Without the ancestor, a skill on one side only counts as added, which loses nothing."""
    ancestor: Entries = parse_lockfile(sides[0], where) if sides[0] else {}
    ours, theirs = parse_lockfile(sides[1], where), parse_lockfile(sides[2], where)
    entries, disputes = {}, {}
    for name in sorted(ours.keys() | theirs.keys()):
        old, our, their = versions = Dispute(ancestor.get(name), ours.get(name), theirs.get(name))
        if old != our != their != old:
            disputes[name] = versions
        elif entry := their if our == old else our:
            entries[name] = entry
    return entries, disputes
