"""From photos to features."""

import contextlib
import dataclasses
import sqlite3
import warnings
from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from tqdm import tqdm

from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import some
from zsl_jax.data.photos.album import photo_root, read_album
from zsl_jax.data.photos.backbone import Backbone
from zsl_jax.data.photos.identity import Identity, listed
from zsl_jax.data.photos.images import STRETCHED, find_photos, read_image
from zsl_jax.data.photos.joint import side_by_side
from zsl_jax.data.tables import layout as tables
from zsl_jax.data.tables.joining import class_fields
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.files import PathLike, atomic_folder, check_unused, expanded, naming, write_csv
from zsl_jax.threads import in_order

DEFAULT_BACKBONE = "facebook/dinov2-small"
_Row = list[
    tuple[bytes, bool]
]  # By backbone: float32 features, and whether the photo was stretched.


class NoPhotoError(InputError):
    """None of the files could be read."""


@dataclasses.dataclass(frozen=True)
class Embedded:
    """Features with a row for each of `files`. `skipped` tells why each other file has none."""

    features: np.ndarray
    files: tuple[Path, ...]
    skipped: dict[Path, str]
    backbone: str


def embed_files(
    files: Sequence[PathLike],
    backbone: str | Backbone | Sequence[Backbone] = DEFAULT_BACKBONE,
    *,
    progress: bool = True,
) -> Embedded:
    """Embeds image files. Unreadable ones are skipped with a warning.

    Args:
        files: the photos' paths.
        backbone: a hub name, a model's folder, or a `Dataset.backbone`. The last is refused if the
            model it names has changed since. "A,B" gives two backbones' features side by side.
        progress: whether to show a progress bar.

    Returns:
        Features [n, d] for the n files that could be read.
    """
    loaded = load_backbones(backbone) if isinstance(backbone, str) else backbone
    networks = loaded if isinstance(loaded, Sequence) else [loaded]
    with _store(None) as store:
        return _embed([expanded(file) for file in files], networks, store, progress)


def embed_in_memory(photos: Sequence[Any], networks: Sequence[Backbone]) -> np.ndarray:
    """A row for each photo. An unreadable one is an error, since it has no name to report."""
    rows = []
    for place, row in enumerate(_rows(photos, networks)):
        if isinstance(row, str):
            raise InputError(f"Item {place}: {row}" if len(photos) > 1 else row)
        rows.append(row)
    return _stacked(rows, networks)[0]


def load_backbones(backbones: str) -> list[Backbone]:
    """Those of a name, of "A,B" or of a record."""
    return [Backbone(name) for name in listed(backbones)]


def embed(
    photos: PathLike,
    out: PathLike,
    backbone: str = DEFAULT_BACKBONE,
    *,
    classes: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    progress: bool = True,
) -> Dataset:
    """Turns `[images/][SPLIT/]CLASS/...` and a class table into a new folder in the tables layout.

    After an interruption the same call goes on where it stopped. Unreadable files are listed in
    skipped.csv. Photos in no class's folder become unlabelled samples.

    Args:
        photos: the folder, with a folder of photos for each class.
        out: the new folder.
        backbone: a Hugging Face image model's name or folder, or two as "A,B".
        classes: the class table's file, if it is not the one in `photos`.
        columns: how to read some of its columns, as for `read_classes`.
        progress: whether to show a progress bar.

    Returns:
        What was written, with [n, d] features. Each id is a photo's path within the folder.
    """
    folder, out = expanded(photos).absolute(), expanded(out)
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Name the one that holds the photos.")
    check_unused(out)
    root = photo_root(folder)
    if not (files := find_photos(root)):
        raise InputError(f"{root}: holds no photos. Put them in a folder for each class.")
    path = tables.find_table(folder, "classes") if classes is None else expanded(classes)
    table, labels, train = read_album(root, files, path, columns)
    journal = out.resolve().with_name(f".{out.resolve().name}.embedding")
    with _store(journal) as store:
        embedded = _embed(files, load_backbones(backbone), store, progress)
        kept = np.array([file not in embedded.skipped for file in files])
        with naming(folder):
            dataset = Dataset(
                embedded.features,
                **class_fields(table, labels[kept], None if train is None else train[kept]),
                ids=[file.relative_to(root).as_posix() for file in embedded.files],
                backbone=embedded.backbone,
                pictures=[str(file) for file in embedded.files],
            )
        with atomic_folder(out) as scratch:
            tables.write(dataset, scratch)
            if embedded.skipped:
                rows = [(_printable(f), _printable(why)) for f, why in embedded.skipped.items()]
                write_csv(scratch / "skipped.csv", ("file", "reason"), rows)
    journal.unlink(missing_ok=True)
    return dataset


def _embed(
    files: list[Path], networks: Sequence[Backbone], store: sqlite3.Connection, progress: bool
) -> Embedded:
    keys = {file: _key(file, networks) for file in files}
    rows, skipped = {}, {}
    for file, key in keys.items():
        if _printable(file) != str(file):
            skipped[file] = f"{_printable(file)}: the name is not valid text. Rename it."
        elif stored := store.execute("SELECT row FROM rows WHERE key = ?", [key]).fetchone():
            rows[file] = msgspec.msgpack.decode(stored[0], type=_Row)
    left = [file for file in keys if file not in rows and file not in skipped]
    done, hidden = len(keys) - len(left), not progress or len(files) < 2
    with contextlib.closing(_rows(left, networks)) as results:
        counted = tqdm(results, "Embedding", len(keys), initial=done, unit="photo", disable=hidden)
        for row, file in zip(counted, left, strict=True):
            if isinstance(row, str):
                skipped[file] = row
                continue
            rows[file] = row
            entry = keys[file], msgspec.msgpack.encode(row)
            store.execute("INSERT INTO rows VALUES (?, ?)", entry)
    if not rows:
        raise NoPhotoError(next(iter(skipped.values()), "There are no photos to embed."))
    if skipped:
        message = f"Skipped {len(skipped)} unreadable files: {some(file.name for file in skipped)}."
        warnings.warn(message, ZslWarning, stacklevel=3)
    kept = tuple(file for file in files if file in rows)
    features, record = _stacked([rows[file] for file in kept], networks)
    return Embedded(features, kept, skipped, record)


def _rows(photos: Sequence[Any], networks: Sequence[Backbone]) -> Generator[_Row | str, None, None]:
    """Each photo through all the backbones, or why it cannot be read."""

    def row(photo: Any) -> _Row | str:
        try:
            images = [read_image(photo, stretch=each.settings.stretch) for each in networks]
        except InputError as error:
            return str(error)
        pairs = zip(networks, images, strict=True)
        return [(network(image).tobytes(), image.info[STRETCHED]) for network, image in pairs]

    return in_order(row, photos, networks[0].workers)


def _stacked(rows: Sequence[_Row], networks: Sequence[Backbone]) -> tuple[np.ndarray, str]:
    """The features and their record."""
    blocks, records = [], []
    for network, own in zip(networks, zip(*rows, strict=True), strict=True):
        blocks.append(np.stack([np.frombuffer(features, np.float32) for features, _ in own]))
        recorded = Identity.parse(network.identity)
        assert recorded is not None
        records.append(str(dataclasses.replace(recorded, deep=any(deep for _, deep in own))))
    return side_by_side(blocks, records) if len(blocks) > 1 else (blocks[0], records[0])


def _printable(text: object) -> str:
    return str(text).encode(errors="replace").decode()


def _key(file: Path, networks: Sequence[Backbone]) -> str:
    """Changes with the photo and with the backbones, so that no stale row is resumed."""
    version = (file.stat().st_size, file.stat().st_mtime_ns) if file.is_file() else None
    return ascii(([each.identity for each in networks], str(file), version))


@contextlib.contextmanager
def _store(journal: Path | None) -> Iterator[sqlite3.Connection]:
    """Rows embedded so far. SQLite keeps them whole through a kill, and keeps a second run out."""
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
