"""A gallery, embedded once and kept in a folder. docs/search.md describes the format."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import filelock
import numpy as np

from zsl_jax import formats
from zsl_jax.data.outputs import INDEX_FILES
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, atomic_folder, expanded, naming

CATALOGUE, *_MATRICES = INDEX_FILES
_UPGRADES = ()
_SCHEMA = """
CREATE TABLE about (format INTEGER, model TEXT, features INTEGER, attributes INTEGER);
CREATE TABLE items (
    row INTEGER PRIMARY KEY, id TEXT, digest TEXT, class TEXT, picture TEXT,
    gone INTEGER DEFAULT 0, UNIQUE (id, digest)
);
CREATE TABLE holders (row INTEGER, source TEXT, PRIMARY KEY (row, source)) WITHOUT ROWID;
CREATE INDEX gone_items ON items (row) WHERE gone;
"""


class Item(NamedTuple):
    """A sample. Its id and the digest of its content tell it from all others."""

    id: str
    digest: str
    true_class: str
    picture: str | None


class Index:
    """Made by `Model.index`, for `Model.search` to take in a gallery's place, as its `path` is.

    Rows are only ever appended, and count once the catalogue lists them. So a kill loses at most
    the batch in hand, and a search may run while the index grows.
    """

    path: Path

    def __init__(self, path: PathLike) -> None:
        self.path = expanded(path)
        with self._catalogue() as catalogue:
            about = catalogue.execute("SELECT format FROM about").fetchone()
            with naming(self.path):
                formats.pending(_UPGRADES, about and about[0])
            query = "SELECT model, features, attributes FROM about"
            self.model, *self._widths = catalogue.execute(query).fetchone()

    @classmethod
    def create(cls, path: PathLike, model: str, features: int, attributes: int) -> "Index":
        """An empty index, in a new or empty folder."""
        with atomic_folder(path) as scratch:
            with contextlib.closing(sqlite3.connect(scratch / CATALOGUE)) as catalogue, catalogue:
                catalogue.executescript(_SCHEMA)
                about = formats.newest(_UPGRADES), model, features, attributes
                catalogue.execute("INSERT INTO about VALUES (?, ?, ?, ?)", about)
            for name in _MATRICES:
                (scratch / name).touch()
        return cls(path)

    def __len__(self) -> int:
        return len(self.rows())

    def __repr__(self) -> str:
        return f"Index({len(self):,} items in {self.path})"

    def rows(self) -> np.ndarray:
        """Those of the items that are still there."""
        with self._catalogue() as catalogue:
            gone = [row for (row,) in catalogue.execute("SELECT row FROM items WHERE gone")]
            return np.delete(np.arange(_count(catalogue)), gone)

    def matrices(self) -> list[np.ndarray]:
        """The features and the attributes' log-odds, memory-mapped."""
        with self._catalogue() as catalogue:
            count = _count(catalogue)
        self._check_whole(count)
        return [
            np.memmap(self.path / name, "<f4", "r", shape=(count, width))
            if count * width
            else np.empty((count, width), np.float32)
            for name, width in zip(_MATRICES, self._widths, strict=True)
        ]

    def items(self, rows: np.ndarray) -> list[Item]:
        """Those of these rows."""
        query = "SELECT id, digest, class, picture FROM items WHERE row = ?"
        with self._catalogue() as catalogue:
            return [Item(*catalogue.execute(query, [row]).fetchone()) for row in rows.tolist()]

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Keeps other writers out."""
        try:
            with filelock.FileLock(self.path / "lock", timeout=0):
                yield
        except filelock.Timeout as error:
            raise InputError(f"{self.path}: another run is adding to this index.") from error

    def refresh(self, items: Sequence[Item], source: str) -> list[int]:
        """Notes that a source now holds just these items, and tells which of them are new."""
        update = "UPDATE items SET class = ?, picture = ? WHERE id = ? AND digest = ? RETURNING row"
        with self._catalogue() as catalogue:
            found = [catalogue.execute(update, (*i[2:], *i[:2])).fetchone() for i in items]
            rows = [each[0] for each in found if each]
            if source:
                catalogue.execute("DELETE FROM holders WHERE source = ?", [source])
            # A gallery that is no longer there has moved here, as far as these items go.
            for (other,) in catalogue.execute("SELECT DISTINCT source FROM holders").fetchall():
                if not Path(other).exists():
                    pairs = ((row, other) for row in rows)
                    catalogue.executemany("DELETE FROM holders WHERE row = ? AND source = ?", pairs)
            _hold(catalogue, rows, source)
            catalogue.execute("UPDATE items SET gone = row NOT IN (SELECT row FROM holders)")
            return [place for place, each in enumerate(found) if not each]

    def add(self, items: Sequence[Item], source: str, *matrices: np.ndarray) -> None:
        """Appends new items, with their features and their log-odds."""
        with self._catalogue() as catalogue:
            self._check_whole(count := _count(catalogue))
            for name, width, values in zip(_MATRICES, self._widths, matrices, strict=True):
                with (self.path / name).open("r+b") as file:
                    file.seek(4 * count * width)  # Over whatever a killed run left there.
                    file.write(np.ascontiguousarray(values, "<f4").tobytes())
                    file.flush()
                    os.fsync(file.fileno())
            rows = ((row, *item) for row, item in enumerate(items, count))
            catalogue.executemany("INSERT INTO items VALUES (?, ?, ?, ?, ?, 0)", rows)
            _hold(catalogue, range(count, count + len(items)), source)

    def _check_whole(self, count: int) -> None:
        for name, width in zip(_MATRICES, self._widths, strict=True):
            file = self.path / name
            if not file.is_file() or file.stat().st_size < 4 * count * width:
                raise InputError(f"{file}: is missing or cut short. Copy or make the index again.")

    @contextlib.contextmanager
    def _catalogue(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        if not is_index(self.path):
            raise InputError(f"{self.path}: is no index. Make one with `zsl-jax index`.")
        try:
            connection = sqlite3.connect(self.path / CATALOGUE, timeout=60)
            with contextlib.closing(connection), connection:
                yield connection
        except sqlite3.Error as error:
            raise InputError(f"{self.path / CATALOGUE}: cannot be used ({error}).") from error


def is_index(path: object) -> bool:
    """Whether this is the path of an index's folder."""
    return isinstance(path, str | os.PathLike) and Path(expanded(path), CATALOGUE).is_file()


def _hold(catalogue: sqlite3.Connection, rows: Sequence[int], source: str) -> None:
    catalogue.executemany(
        "INSERT OR IGNORE INTO holders VALUES (?, ?)", ((r, source) for r in rows)
    )


def _count(catalogue: sqlite3.Connection) -> int:
    return catalogue.execute("SELECT coalesce(max(row) + 1, 0) FROM items").fetchone()[0]
