"""What this machine keeps that cannot be fetched again: bases, history, and notes on each scope."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from skillpm.database import Database
from skillpm.disk.places import data_folder
from skillpm.errors import SkillpmError
from skillpm.model.change import Notes
from skillpm.model.tree import File, digest_of

KEPT_CHANGES = 100
_SLACK = 20  # collecting unused content reads every record, so it is done in batches
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS notes (scope TEXT, kind TEXT, key TEXT, body TEXT, PRIMARY KEY (scope, kind, key));
    CREATE TABLE IF NOT EXISTS history (
        scope TEXT, number INTEGER, token TEXT, holds_edits INTEGER, summary TEXT, body TEXT,
        PRIMARY KEY (scope, number)
    )
"""


class Past(NamedTuple):
    number: int
    holds_edits: bool  # it may have the only copy of something that the user wrote
    summary: Mapping[str, Any]


def digests_in(record: str) -> list[str]:
    """Content is in use if any record mentions its hash, so no record can forget to declare it."""
    return re.findall("[0-9a-f]{64}", record)


class Store:
    def __init__(self, scope: str, *, writable: bool) -> None:
        path = data_folder() / "store.db"
        self._db = Database(path if writable or path.exists() else None, _SCHEMA, durable=True)
        self._scope = scope

    def close(self) -> None:
        self._db.close()

    def has(self, digest: str) -> bool:
        return self._db.size(digest) is not None

    def get(self, digest: str) -> bytes | None:
        data = b"".join(self._db.get(digest, -1)[2])
        return data if digest_of(data) == digest else None

    def read(self, digest: str) -> bytes:
        if (data := self.get(digest)) is None:
            raise SkillpmError(f"The store in {data_folder()} has lost the content {digest[:12]}", "Restore a backup")
        return data

    def note(self, kind: str, key: str) -> Any:
        body = self._db.value("SELECT body FROM notes WHERE scope = ? AND kind = ? AND key = ?", self._scope, kind, key)
        return json.loads(body or "null")

    def notes(self, kind: str) -> dict[str, Any]:
        rows = self._db.run("SELECT key, body FROM notes WHERE scope = ? AND kind = ?", self._scope, kind)
        return {key: json.loads(body) for key, body in rows}

    def history(self) -> list[Past]:
        """The newest first."""
        sql = "SELECT number, holds_edits, summary FROM history WHERE scope = ? ORDER BY number DESC"
        return [Past(number, bool(holds), json.loads(text)) for number, holds, text in self._db.run(sql, self._scope)]

    def details(self, number: int) -> Any:
        return json.loads(
            self._db.value("SELECT body FROM history WHERE scope = ? AND number = ?", self._scope, number)
        )

    def write(
        self, files: Iterable[File], notes: Notes, token: str = "", record: Mapping[str, Any] | None = None
    ) -> None:
        with self._db.transaction():
            for file in files:
                if not self.has(file.digest):
                    self._db.put(file.digest, data := file.read(), len(data))
            if record:
                earlier = [[kind, key, self.note(kind, key)] for kind, key in notes]
                last = self._db.value("SELECT max(number) FROM history WHERE scope = ?", self._scope) or 0
                texts = json.dumps(record["summary"]), json.dumps({**record["details"], "notes": earlier})
                self._db.run(
                    "INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)",
                    self._scope,
                    last + 1,
                    token,
                    record["holds_edits"],
                    *texts,
                )
            for (kind, key), value in notes.items():
                self._set(self._scope, kind, key, value)

    def _set(self, scope: str, kind: str, key: str, value: Any) -> None:
        if value is None:
            self._db.run("DELETE FROM notes WHERE scope = ? AND kind = ? AND key = ?", scope, kind, key)
        else:
            self._db.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)", scope, kind, key, json.dumps(value))

    def take_back(self, token: str) -> None:
        """Forget a change that was recorded and then not made, in whichever scope."""
        for scope, body in self._db.run("SELECT scope, body FROM history WHERE token = ?", token):
            with self._db.transaction():
                for kind, key, value in json.loads(body)["notes"]:
                    self._set(scope, kind, key, value)
                self._db.run("DELETE FROM history WHERE token = ?", token)

    def trim(self) -> None:
        sql = "SELECT number FROM history WHERE scope = ? AND NOT holds_edits ORDER BY number DESC LIMIT -1 OFFSET ?"
        if len(old := self._db.run(sql, self._scope, KEPT_CHANGES)) >= _SLACK:
            self.drop(number for (number,) in old)

    def drop(self, numbers: Iterable[int]) -> None:
        with self._db.transaction():
            for number in numbers:
                self._db.run("DELETE FROM history WHERE scope = ? AND number = ?", self._scope, number)
            used: set[str] = set()
            for table in ("history", "notes"):
                for (row,) in self._db.run(f"SELECT rowid FROM {table}"):
                    used.update(digests_in(self._db.value(f"SELECT body FROM {table} WHERE rowid = ?", row)))
            for (digest,) in self._db.run("SELECT key FROM blobs"):
                if digest not in used:
                    self._db.run("DELETE FROM blobs WHERE key = ?", digest)
