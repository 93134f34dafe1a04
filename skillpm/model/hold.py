"""A hold: the upstream versions that an update was moving to when it met a conflict.

It lets `resolve` work on the very versions that the user was shown, and without the network. It counts only while
the lockfile has the version that it was made for, because git can change the lockfile at any time.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from skillpm.model.lockfile import Entries, Entry, entry_from_json, entry_to_json, fingerprint, pin_from_json


class Held(NamedTuple):
    """One of the skills that move together."""

    name: str
    installed_as: str  # differs from `name` if the update also gives it upstream's new name
    wanted: Entry | None
    moves_pin: bool


def version_key(entry: Entry | None) -> list[Any] | None:
    """Which of upstream's versions an entry is, and what was asked for."""
    origin = entry and entry.pin.origin
    return entry and [fingerprint(entry.pin), origin and [*origin.place, origin.ref]]


def hold_to_json(members: Sequence[tuple[str, str, Entry | None]], entries: Entries) -> dict[str, Any]:
    """Each member is a name, the name that it is installed under, and the entry that is wanted for it."""
    return {
        "members": [
            [name, installed_as, version_key(entries.get(installed_as)), wanted and entry_to_json(name, wanted)]
            for name, installed_as, wanted in members
        ]
    }


def read_hold(name: str, memo: Any, entries: Entries) -> list[Held]:
    """The members that still wait. There are none if the skill `name` itself has moved since."""
    if not memo or name not in entries:
        return []
    if isinstance(memo, list):
        memo = _from_version_1(name, memo, entries[name])
    members = [
        Held(member, installed_as, wanted, version_key(wanted) != locked)
        for member, installed_as, locked, fields in memo["members"]
        if locked == version_key(entries.get(installed_as))
        for wanted in [fields and entry_from_json(member, fields)]
    ]
    return members if any(held.installed_as == name for held in members) else []


def _from_version_1(name: str, memo: list[Any], entry: Entry) -> dict[str, Any]:
    locked, fields, needs = memo
    pin = pin_from_json(name, fields) if fields else entry.pin
    # That version did not note what the lockfile asked for, so a pin that is there now may be newer than the hold.
    asked, held = (origin and origin.ref for origin in (entry.pin.origin, pin.origin))
    members = [(name, name, entry._replace(pin=pin, needs=tuple(needs)))]
    return hold_to_json(members if locked == fingerprint(entry.pin) and asked in (None, held) else [], {name: entry})
