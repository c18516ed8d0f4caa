"""Rows that were embedded before, so that no photo is embedded twice."""

import contextlib
import sqlite3
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

from zsl_jax.errors import InputError

_TABLE = """
    PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, used, checksum, value);
    CREATE INDEX IF NOT EXISTS by_use ON entries (used);
"""
_DAY = 24 * 3600


class Store:
    """Bytes by key in SQLite, which keeps them whole through a kill."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.executescript(_TABLE)

    def get(self, key: bytes) -> bytes | None:
        """The value, unless it is missing or damaged. It then counts as used today."""
        query = "SELECT used < ?, checksum, CAST(value AS BLOB) FROM entries WHERE key = ?"
        if not (found := self._connection.execute(query, [_today(), key]).fetchone()):
            return None
        is_older, checksum, value = found
        if not value or checksum != zlib.crc32(key + value):
            return None
        if is_older:
            self._connection.execute("UPDATE entries SET used = ? WHERE key = ?", [_today(), key])
        return value

    def put(self, key: bytes, value: bytes) -> None:
        """Adds or replaces a value."""
        entry = key, _today(), zlib.crc32(key + value), value
        self._connection.execute("REPLACE INTO entries VALUES (?, ?, ?, ?)", entry)

    def trim(self, days: int, most_bytes: int) -> None:
        """Drops what was not used for `days`, and then the least recently used until it fits."""
        execute = self._connection.execute
        execute("DELETE FROM entries WHERE used < ?", [_today() - days])
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        oldest = "SELECT rowid FROM entries ORDER BY used, rowid LIMIT 16"
        while execute(size).fetchone()[0] > most_bytes:
            if not execute(f"DELETE FROM entries WHERE rowid IN ({oldest})").rowcount:
                break


@contextlib.contextmanager
def opened(journal: Path | None) -> Iterator[Store]:
    """The store of one run's progress, which keeps a second run out. None is one in memory."""
    try:
        if journal:
            journal.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(journal or ":memory:", timeout=0, isolation_level=None)
        with contextlib.closing(connection):
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
            yield Store(connection)
    except (sqlite3.Error, OSError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(f"{journal}: is in use by another run into this folder.") from error
        raise InputError(f"{journal}: progress cannot be kept here ({error}).") from error


def _today() -> int:
    return int(time.time() // _DAY)
