"""The user's lasting store of features. It only saves time, so a run can do without it."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import filelock

from zsl_jax.errors import warn
from zsl_jax.files import user_folder
from zsl_jax.io.photos.store import Store

MOST_BYTES = 2_000_000_000  # About 400,000 photos of the default backbones.
DAYS_KEPT = 30
_PUTS_PER_TRIM = 1000
_PATIENCE_SECONDS = 10  # With another run that is writing.
_NAME = "cache.sqlite"
_FILES_WITH_PATHS = "[0-9a-f]" * 24 + "*"  # As 0.3.0 named them, one for each folder of photos.
_PASSING_FAULTS = {
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR),
    *(sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PROTOCOL),
}


class Cache(Store):
    """A private and bounded store. After its first failure it has nothing, and takes nothing."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._puts = folder, 0
        self._open: sqlite3.Connection | None = None
        with self._forgiven():
            _make_private(folder)
            file = folder / _NAME
            # SQLite does not wait for another run that is setting up the same new file.
            with filelock.FileLock(folder / "lock", _PATIENCE_SECONDS, mode=0o600):
                self._open = sqlite3.connect(file, _PATIENCE_SECONDS, isolation_level=None)
                file.chmod(0o600)  # Its journals get the same.
                super().__init__(self._open)

    def get(self, key: bytes) -> bytes | None:
        with self._forgiven():
            return super().get(key) if self._open else None
        return None

    def put(self, key: bytes, value: bytes) -> None:
        with self._forgiven():
            if self._open:
                super().put(key, value)
                self._puts += 1
                if not self._puts % _PUTS_PER_TRIM:
                    self.trim(DAYS_KEPT, MOST_BYTES)

    def close(self) -> None:
        """Brings it within its bounds, and lets go of the file."""
        with self._forgiven():
            if self._open:
                self.trim(DAYS_KEPT, MOST_BYTES)
                self._open.close()

    @contextlib.contextmanager
    def _forgiven(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeError) as error:
            if self._open:
                self._open.close()
                self._open = None
            if _is_damage(error):  # The next run starts a new one.
                with contextlib.suppress(OSError):
                    _remove(self._folder, f"{_NAME}*")
            warn(f"{self._folder}: this run does without the cache of features ({error}).")


def opened() -> contextlib.closing[Cache]:
    """The cache in the user's data folder, which several runs may use at once."""
    return contextlib.closing(Cache(user_folder() / "features"))


def _make_private(folder: Path) -> None:
    folder.mkdir(0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    _remove(folder, _FILES_WITH_PATHS)


def _remove(folder: Path, pattern: str) -> None:
    for file in folder.glob(pattern):
        file.unlink(missing_ok=True)


def _is_damage(error: Exception) -> bool:
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return not isinstance(error, OSError) and primary_code not in _PASSING_FAULTS
