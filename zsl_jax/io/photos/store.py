"""Rows that were embedded before, so that no photo is embedded twice."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from zsl_jax.errors import InputError
from zsl_jax.files import user_folder


@contextlib.contextmanager
def opened(journal: Path | None) -> Iterator[sqlite3.Connection]:
    """SQLite keeps the rows whole through a kill, and keeps a second run out."""
    try:
        if journal:
            journal.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(journal or ":memory:", timeout=0, isolation_level=None)
        with contextlib.closing(connection) as store:
            store.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
                "PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS rows (key TEXT PRIMARY KEY, row BLOB); COMMIT;"
            )
            yield store
    except (sqlite3.Error, OSError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(f"{journal}: is in use by another run into this folder.") from error
        raise InputError(f"{journal}: progress cannot be kept here ({error}).") from error


@contextlib.contextmanager
def kept(album: Path | None) -> Iterator[sqlite3.Connection]:
    """A folder's lasting store. It only saves time, so one that cannot be had is done without."""
    with contextlib.ExitStack() as stack:
        store = stack.enter_context(opened(None))
        if album:
            name = hashlib.sha256(bytes(album.resolve())).hexdigest()[:24]
            with contextlib.suppress(InputError):
                store = stack.enter_context(opened(user_folder() / "features" / name))
        yield store
