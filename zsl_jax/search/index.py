"""A gallery, embedded once and kept in a folder. docs/search.md describes the format."""

import contextlib
import hashlib
import math
import os
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np

from zsl_jax import formats
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data.backbones import fingerprint
from zsl_jax.errors import InputError, check_version
from zsl_jax.files import PathLike, atomic_folder, expanded, naming, write_text

CATALOGUE, *_MATRICES = "index.sqlite", "features.f32", "log_odds.f32"
# Log-odds are stored by attribute in pages of this many items, so a query reads only its own.
_PAGE = 4096
_UNFINISHED = "unfinished-"
_UPGRADES = ()
_GALLERIES = "SELECT DISTINCT source FROM holders"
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
            self.model, self.width, self.attributes = catalogue.execute(query).fetchone()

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

    def features(self) -> np.ndarray:
        """[rows, d], memory-mapped."""
        return self._matrices(self._size())[0]

    def log_odds(self, attributes: np.ndarray) -> np.ndarray:
        """The stored log-odds of these attributes, as [attributes, rows]."""
        by_attribute = self._matrices(count := self._size())[1].swapaxes(0, 1)[attributes]
        return by_attribute.reshape(len(attributes), -1)[:, :count]

    def galleries(self) -> list[str]:
        """The places of all that were indexed, with "" for those that were in memory."""
        with self._catalogue() as catalogue:
            return [source for (source,) in catalogue.execute(_GALLERIES)]

    def items(self, rows: np.ndarray) -> list[tuple[Item, list[str]]]:
        """Those of these rows, each with the galleries that hold it."""
        item = "SELECT id, digest, class, picture FROM items WHERE row = ?"
        holders = "SELECT source FROM holders WHERE row = ?"
        with self._catalogue() as catalogue:
            items = [Item(*catalogue.execute(item, [row]).fetchone()) for row in rows.tolist()]
            held = [[own for (own,) in catalogue.execute(holders, [row])] for row in rows.tolist()]
        return list(zip(items, held, strict=True))

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Keeps other writers out."""
        mend = "Make the index with a newer build of Python. This one can still search it."
        check_version("SQLite", sqlite3.sqlite_version, "3.35", mend)  # For RETURNING.
        try:
            with filelock.FileLock(self.path / "lock", timeout=0):
                yield
        except filelock.Timeout as error:
            raise InputError(f"{self.path}: another run is adding to this index.") from error

    @contextlib.contextmanager
    def filling(self, source: str, count: int) -> Iterator[None]:
        """Marks the index as lacking some of a gallery's items, until the block succeeds."""
        mark = self.path / f"{_UNFINISHED}{hashlib.sha256(os.fsencode(source)).hexdigest()[:16]}"
        write_text(mark, str(count))
        yield
        mark.unlink()

    def unfinished(self) -> int:
        """How many items the galleries have whose indexing did not end."""
        return sum(int(mark.read_text("utf-8")) for mark in self.path.glob(f"{_UNFINISHED}*"))

    def refresh(self, items: Sequence[Item], source: str) -> list[int]:
        """Notes that a source now holds just these items, and tells which of them are new."""
        update = "UPDATE items SET class = ?, picture = ? WHERE id = ? AND digest = ? RETURNING row"
        with self._catalogue() as catalogue:
            found = [catalogue.execute(update, (*i[2:], *i[:2])).fetchone() for i in items]
            rows = [each[0] for each in found if each]
            if source:
                catalogue.execute("DELETE FROM holders WHERE source = ?", [source])
            # A gallery that is no longer there has moved here, as far as these items go.
            for (other,) in catalogue.execute(_GALLERIES).fetchall():
                if not Path(other).exists():
                    pairs = ((row, other) for row in rows)
                    catalogue.executemany("DELETE FROM holders WHERE row = ? AND source = ?", pairs)
            _hold(catalogue, rows, source)
            catalogue.execute("UPDATE items SET gone = row NOT IN (SELECT row FROM holders)")
            return [place for place, each in enumerate(found) if not each]

    def add(
        self, items: Sequence[Item], source: str, features: np.ndarray, log_odds: np.ndarray
    ) -> None:
        """Appends new items, over whatever a killed run left there."""
        with self._catalogue() as catalogue:
            self._matrices(count := _count(catalogue))
            total = count + len(items)
            self._write(0, count, features)
            # The last page is written again, with its earlier items as they were.
            first, kept = divmod(count, _PAGE)
            earlier = self._matrices(count)[1][first:, :, :kept].swapaxes(1, 2)
            rows = np.pad(np.vstack([*earlier, log_odds]), ((0, -total % _PAGE), (0, 0)))
            self._write(1, first, np.stack([page.T for page in np.split(rows, len(rows) // _PAGE)]))
            listed = ((row, *item) for row, item in enumerate(items, count))
            catalogue.executemany("INSERT INTO items VALUES (?, ?, ?, ?, ?, 0)", listed)
            _hold(catalogue, range(count, total), source)

    def _size(self) -> int:
        with self._catalogue() as catalogue:
            return _count(catalogue)

    def _write(self, matrix: int, start: int, values: np.ndarray) -> None:
        with (self.path / _MATRICES[matrix]).open("r+b") as file:
            file.seek(4 * start * values[0].size)
            file.write(np.ascontiguousarray(values, "<f4").tobytes())
            file.flush()
            os.fsync(file.fileno())

    def _matrices(self, count: int) -> list[np.ndarray]:
        """The [count, d] features and the [pages, k, page] log-odds."""
        shapes = (count, self.width), (math.ceil(count / _PAGE), self.attributes, _PAGE)
        return [_mapped(self.path / n, shape) for n, shape in zip(_MATRICES, shapes, strict=True)]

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


def model_key(backbone: str | None, scaling: FeatureScaling, shift: Any, *searcher: Any) -> str:
    """A digest of all that the stored rows depend on."""
    digest = hashlib.sha256((scaling.kind + fingerprint(backbone)).encode())
    for array in (shift, scaling.centre, scaling.factor, *searcher):
        digest.update(np.ascontiguousarray(array, "<f4").tobytes())
    return digest.hexdigest()


def is_index(path: object) -> bool:
    """Whether this is the path of an index's folder."""
    return isinstance(path, str | os.PathLike) and Path(expanded(path), CATALOGUE).is_file()


def _mapped(file: Path, shape: tuple[int, ...]) -> np.ndarray:
    size = 4 * math.prod(shape)
    if not file.is_file() or file.stat().st_size < size:
        raise InputError(f"{file}: is missing or cut short. Copy or make the index again.")
    return np.memmap(file, "<f4", "r", shape=shape) if size else np.empty(shape, np.float32)


def _hold(catalogue: sqlite3.Connection, rows: Sequence[int], source: str) -> None:
    catalogue.executemany(
        "INSERT OR IGNORE INTO holders VALUES (?, ?)", ((r, source) for r in rows)
    )


def _count(catalogue: sqlite3.Connection) -> int:
    return catalogue.execute("SELECT coalesce(max(row) + 1, 0) FROM items").fetchone()[0]
