"""SQLite files: thousands of small objects cost one write, and a crash leaves all of them or none."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from skillpm.errors import check_format

FORMAT = 1
_LARGE = 1024 * 1024


class Database:
    """Besides its own tables, each has `blobs`: bytes under a key, with a `kind` and `size` for the owner to use."""

    def __init__(self, path: Path | None, schema: str, *, durable: bool) -> None:
        """Without a path, the database is gone once it is closed."""
        self._db = sqlite3.connect(path or "", timeout=600, isolation_level=None, check_same_thread=False)
        self._turn = threading.Lock()  # threads that run the same SQL would share one prepared statement
        self.run(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
        if (found := self.value("PRAGMA user_version")) != 0:
            check_format(found, FORMAT, path)
        else:
            self._create(schema)

    def _create(self, schema: str) -> None:
        self._db.executescript(f"""
            PRAGMA page_size = 16384;
            PRAGMA auto_vacuum = FULL;
            BEGIN IMMEDIATE;
            CREATE TABLE IF NOT EXISTS blobs (key TEXT UNIQUE, kind INTEGER, size INTEGER, data BLOB);
            {schema};
            PRAGMA user_version = {FORMAT};
            COMMIT;
        """)

    def copy_from(self, path: Path) -> None:
        with closing(sqlite3.connect(path, timeout=600)) as original:
            original.backup(self._db)

    def run(self, sql: str, *values: object) -> list[Any]:
        with self._turn:
            return self._db.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        rows = self.run(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.run("BEGIN IMMEDIATE")
        with self._db:
            yield

    def lacking(self, keys: Iterable[str]) -> list[str]:
        """In one query, since each locks and unlocks the file."""
        sql = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT key FROM blobs)"
        return [key for (key,) in self.run(sql, json.dumps(wanted))] if (wanted := sorted(set(keys))) else []

    def size(self, key: str) -> int | None:
        size: int | None = self.value("SELECT size FROM blobs WHERE key = ?", key)
        return size

    def put(self, key: str, data: bytes | memoryview, size: int, kind: int = 0) -> None:
        if len(data) < _LARGE:
            self.run("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?, ?)", key, kind, size, data)
        elif self.size(key) is None:
            # Bound as a value, a large blob would be copied twice more in memory.
            self.run("INSERT INTO blobs VALUES (?, ?, ?, zeroblob(?))", key, kind, size, len(data))
            with self._db.blobopen("blobs", "data", self.value("SELECT rowid FROM blobs WHERE key = ?", key)) as blob:
                blob.write(data)

    def get(self, key: str, piece: int = _LARGE) -> tuple[int, int, Iterable[bytes]]:
        """Its kind, size and bytes; nothing if it is absent. A large one comes in pieces, or for -1 in one."""
        sql = "SELECT kind, size, rowid, CASE WHEN length(data) < ? THEN data END FROM blobs WHERE key = ?"
        for kind, size, row, data in self.run(sql, _LARGE, key):
            return kind, size, self._pieces(row, piece) if data is None else [data]
        return 0, 0, []

    def _pieces(self, row: int, size: int) -> Iterator[bytes]:
        with self._db.blobopen("blobs", "data", row, readonly=True) as blob:
            yield from iter(lambda: blob.read(size), b"")

    def close(self) -> None:
        self._db.close()
