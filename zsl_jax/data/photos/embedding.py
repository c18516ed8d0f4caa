"""From photos to features."""

import contextlib
import dataclasses
import functools
import sqlite3
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import some
from zsl_jax.data.photos import joint
from zsl_jax.data.photos.album import Filing, folder_classes, photo_root, read_folders
from zsl_jax.data.photos.backbone import Backbone
from zsl_jax.data.photos.identity import with_deep
from zsl_jax.data.photos.images import STRETCHED, find_photos, read_image
from zsl_jax.data.tables import layout as tables
from zsl_jax.data.tables.classes import ClassTable, gather_classes
from zsl_jax.data.tables.joining import class_fields, under_split
from zsl_jax.data.tables.kinds import Overrides
from zsl_jax.data.tables.sheet import Problems
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.files import PathLike, atomic_folder, check_unused, expanded, naming, write_csv
from zsl_jax.threads import in_order

DEFAULT_BACKBONE = "facebook/dinov2-small"
SKIPPED = "skipped.csv"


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
        return _through_all([expanded(file) for file in files], networks, store, progress)


def embed_in_memory(photos: Sequence[Any], networks: Sequence[Backbone]) -> np.ndarray:
    """A row for each photo. An unreadable one is an error, since it has no name to report."""

    def through(network: Backbone) -> np.ndarray:
        def row(place: int) -> np.ndarray:
            with naming(f"Item {place}") if len(photos) > 1 else contextlib.nullcontext():
                image = read_image(photos[place], stretch=network.stretch)
            return network(image)

        return np.stack(list(in_order(row, range(len(photos)), network.workers)))

    parts = list(map(through, networks))
    if len(parts) == 1:
        return parts[0]
    return joint.side_by_side(parts, [network.identity for network in networks])[0]


def load_backbones(backbones: str) -> list[Backbone]:
    """Those of a name, of "A,B" or of a record."""
    return [Backbone(name) for name in joint.listed(backbones)]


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
    problems, overrides = Problems(), Overrides(columns)
    if path is None:
        table = _folder_table(root, files)
    else:
        table = gather_classes(path, problems, overrides)
    overrides.check_used()
    filings = read_folders(root, files, table.class_names, path.name if path else "", problems)
    problems.check()
    journal = out.resolve().with_name(f".{out.resolve().name}.embedding")
    with _store(journal) as store:
        embedded = _through_all(files, load_backbones(backbone), store, progress)
        with naming(folder):
            dataset = _dataset(embedded, root, [filings[file] for file in embedded.files], table)
        with atomic_folder(out) as scratch:
            tables.write(dataset, scratch)
            if embedded.skipped:
                rows = [(_printable(f), _printable(why)) for f, why in embedded.skipped.items()]
                write_csv(scratch / SKIPPED, ("file", "reason"), rows)
    journal.unlink(missing_ok=True)
    return dataset


def _folder_table(root: Path, files: list[Path]) -> ClassTable:
    if not (names := folder_classes(root, files)):
        raise InputError(f"{root}: has neither classes.csv nor a folder of photos for each class.")
    message = "There is no classes.csv, so the folders name the classes, which have no attributes."
    warnings.warn(f"{message} Fit with --classes=TABLE or --use=names.", ZslWarning, stacklevel=3)
    return ClassTable(names, (), np.empty((len(names), 0)))


def _dataset(embedded: Embedded, root: Path, filings: list[Filing], table: ClassTable) -> Dataset:
    labels = np.array([filing.label for filing in filings])
    train = None
    if filings[0].train is not None:
        marked = np.array([filing.train for filing in filings])
        train = under_split(table, labels, marked)
        if unseen := np.unique(labels[marked != train]).tolist():
            names = some(table.class_names[label] for label in unseen)
            message = f"The training photos of unseen classes become test samples: {names}."
            warnings.warn(message, ZslWarning, stacklevel=3)
    return Dataset(
        embedded.features,
        **class_fields(table, labels, train),
        ids=[file.relative_to(root).as_posix() for file in embedded.files],
        backbone=embedded.backbone,
        pictures=[str(file) for file in embedded.files],
    )


def _through_all(
    files: list[Path], networks: Sequence[Backbone], store: sqlite3.Connection, progress: bool
) -> Embedded:
    first = _embed(files, networks[0], store, progress)
    parts = [first, *(_embed(list(first.files), each, store, progress) for each in networks[1:])]
    if len(parts) == 1:
        return first
    if any(part.files != first.files for part in parts):
        raise InputError("Some photos changed while they were embedded. Run the command again.")
    features, backbone = joint.side_by_side(
        [p.features for p in parts], [p.backbone for p in parts]
    )
    return dataclasses.replace(first, features=features, backbone=backbone)


def _embed(
    files: list[Path], backbone: Backbone, store: sqlite3.Connection, progress: bool
) -> Embedded:
    keys = {file: _key(file, backbone) for file in files}
    rows: dict[Path, _Row] = {}
    for file, key in keys.items():
        if stored := store.execute("SELECT row, deep FROM photos WHERE key = ?", [key]).fetchone():
            rows[file] = _Row(np.frombuffer(stored[0], np.float32), stored[1])
    left, skipped = [file for file in keys if file not in rows], {}
    results = in_order(functools.partial(_row, backbone), left, backbone.workers)
    hidden = not progress or len(files) < 2
    with contextlib.closing(results):
        counted = tqdm(
            results, "Embedding", len(keys), initial=len(rows), unit="photo", disable=hidden
        )
        for result, file in zip(counted, left, strict=True):
            if isinstance(result, str):
                skipped[file] = result
                continue
            rows[file] = result
            entry = keys[file], result.features.tobytes(), result.is_deep
            store.execute("INSERT INTO photos VALUES (?, ?, ?)", entry)
    if not rows:
        raise NoPhotoError(next(iter(skipped.values()), "There are no photos to embed."))
    if skipped:
        message = f"Skipped {len(skipped)} unreadable files: {some(file.name for file in skipped)}."
        warnings.warn(message, ZslWarning, stacklevel=3)
    any_deep = any(row.is_deep for row in rows.values())
    identity = with_deep(backbone.identity) if any_deep else backbone.identity
    kept = tuple(file for file in files if file in rows)
    return Embedded(np.stack([rows[file].features for file in kept]), kept, skipped, identity)


class _Row(NamedTuple):
    features: np.ndarray
    is_deep: bool


def _row(backbone: Backbone, file: Path) -> _Row | str:
    """A photo's features, or why it cannot be read."""
    if _printable(file) != str(file):
        return f"{_printable(file)}: the name is not valid text. Rename it."
    try:
        image = read_image(file, stretch=backbone.stretch)
    except InputError as error:
        return str(error)
    return _Row(backbone(image), image.info[STRETCHED])


def _printable(text: object) -> str:
    return str(text).encode(errors="replace").decode()


def _key(file: Path, backbone: Backbone) -> str:
    """Changes with the photo and with the backbone, so that no stale row is resumed."""
    version = (file.stat().st_size, file.stat().st_mtime_ns) if file.is_file() else None
    return ascii((backbone.identity, str(file), version))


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
                "CREATE TABLE IF NOT EXISTS photos (key TEXT PRIMARY KEY, row BLOB, deep INTEGER);"
                "COMMIT;"
            )
            yield store
    except (sqlite3.Error, OSError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(
                f"{journal}: is in use by another run into the same folder."
            ) from error
        raise InputError(f"{journal}: progress cannot be kept here ({error}).") from error
