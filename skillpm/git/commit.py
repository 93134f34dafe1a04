"""What a git commit says about itself."""

import re
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple


class Commit(NamedTuple):
    commit: str
    date: str  # when it was written, in ISO 8601 with the author's offset
    author: str
    subject: str


class Ancestry(NamedTuple):
    parents: list[str]
    time: int  # when it was committed, which is what git orders a log by


def ancestry_of(data: bytes) -> Ancestry:
    header = data.partition(b"\n\n")[0]
    time = re.search(rb"(?m)^committer .*> (\d{1,18}) ", header)
    parents = [parent.decode() for parent in re.findall(rb"(?m)^parent ([0-9a-f]{40})$", header)]
    return Ancestry(parents, int(time[1]) if time else 0)


def describe(commit: str, data: bytes) -> Commit:
    """Git itself accepts commits with a malformed author, date or encoding, so none of those is an error here."""
    encoding = re.search(rb"(?m)^encoding ([\w-]+)$", data.partition(b"\n\n")[0])
    try:
        text = data.decode(encoding[1].decode() if encoding else "utf-8", "replace")
    except (LookupError, ValueError):
        text = data.decode(errors="replace")
    header, _, message = text.partition("\n\n")
    author = re.search(r"(?m)^author ([^<\n]*)", header)
    subject = message.strip().partition("\n")[0].strip()
    return Commit(commit, _date_in(header).isoformat(), author[1].strip() if author else "", subject)


def _date_in(header: str) -> datetime:
    # These bounds keep the year and the offset within what `datetime` can hold.
    if not (date := re.search(r"(?m)^author .*> (\d{1,11}) ([+-])([01]\d)([0-5]\d)$", header)):
        return datetime.fromtimestamp(0, UTC)
    offset = timedelta(hours=int(date[2] + date[3]), minutes=int(date[2] + date[4]))
    return datetime.fromtimestamp(int(date[1]), timezone(offset))
