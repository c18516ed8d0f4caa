"""From photos to features."""

import contextlib
import dataclasses
import sqlite3
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import NOT_FOUND, positions, some
from zsl_jax.data.photos.backbone import Backbone
from zsl_jax.data.photos.images import find_photos, read_image
from zsl_jax.data.tables import layout as tables
from zsl_jax.data.tables.classes import ClassTable, gather_classes
from zsl_jax.data.tables.kinds import Overrides
from zsl_jax.data.tables.sheet import Problems
from zsl_jax.errors import InputError, ZslWarning, suggestion
from zsl_jax.files import PathLike, atomic_folder, check_unused, expanded, naming, write_csv

DEFAULT_BACKBONE = "facebook/dinov2-small"
SKIPPED = "skipped.csv"


@dataclasses.dataclass(frozen=True)
class Embedded:
    """Features with a row for each of `files`. `skipped` tells why each other file has none."""

    features: np.ndarray
    files: tuple[Path, ...]
    skipped: dict[Path, str]
    backbone: str


def embed_files(
    files: Sequence[PathLike], backbone: str | Backbone = DEFAULT_BACKBONE, *, progress: bool = True
) -> Embedded:
    """Embeds image files. Unreadable ones are skipped with a warning.

    Args:
        backbone: a hub name, a model's folder, or a `Dataset.backbone`. The last is refused if the
            model it names has changed since.
    """
    network = Backbone(backbone) if isinstance(backbone, str) else backbone
    with _store(None) as store:
        return _embed([expanded(file) for file in files], network, store, progress)


def embed(
    photos: PathLike, out: PathLike, backbone: str = DEFAULT_BACKBONE, *, progress: bool = True
) -> Dataset:
    """Turns images/<class>/... and a class table into the tables layout, in the new folder `out`.

    After an interruption the same call goes on where it stopped. Unreadable files are listed in
    skipped.csv. Photos directly in images/ become unlabelled samples.
    """
    folder, out = expanded(photos).absolute(), expanded(out)
    images = folder / "images"
    if not images.is_dir():
        raise InputError(f"{folder}: has no folder images/. Put photos in images/<class>/.")
    check_unused(out)
    files = find_photos(images)
    classes, labels = _label(tables.require_table(folder, "classes"), images, files)
    assert classes.seen is not None
    journal = out.resolve().with_name(f".{out.resolve().name}.embedding")
    with _store(journal) as store:
        embedded = _embed(files, Backbone(backbone), store, progress)
        with naming(folder):
            dataset = Dataset(
                embedded.features,
                [labels[file] for file in embedded.files],
                classes.attributes,
                classes.seen,
                class_names=classes.class_names,
                attribute_names=classes.attribute_names,
                ids=[file.relative_to(images).as_posix() for file in embedded.files],
                backbone=embedded.backbone,
                pictures=[str(file) for file in embedded.files],
            )
        with atomic_folder(out) as scratch:
            tables.write(dataset, scratch)
            if embedded.skipped:
                rows = [(_printable(f), _printable(why)) for f, why in embedded.skipped.items()]
                write_csv(scratch / SKIPPED, ("file", "reason"), rows)
    journal.unlink(missing_ok=True)
    return dataset


def _label(table: Path, images: Path, files: list[Path]) -> tuple[ClassTable, dict[Path, int]]:
    problems = Problems()
    classes = gather_classes(table, problems, Overrides(None))
    folders = ["".join(file.relative_to(images).parent.parts[:1]) for file in files]
    labels = positions(folders, classes.class_names).tolist()
    for name, label in dict(zip(folders, labels, strict=True)).items():
        if name and label == NOT_FOUND:
            near = suggestion(name, classes.class_names)
            problems.add(f"{images / name}: {table.name} has no class of this name.{near}")
    problems.check()
    return classes, dict(zip(files, labels, strict=True))


def _embed(
    files: list[Path], backbone: Backbone, store: sqlite3.Connection, progress: bool
) -> Embedded:
    rows, kept, skipped = [], [], {}
    for file in tqdm(files, "Embedding", unit="photo", disable=not progress or len(files) < 2):
        key = _key(file, backbone)
        if stored := store.execute("SELECT row FROM features WHERE key = ?", [key]).fetchone():
            row = np.frombuffer(stored[0], np.float32)
        else:
            try:
                if _printable(file) != str(file):
                    raise InputError(f"{_printable(file)}: the name is not valid text. Rename it.")
                image = read_image(file)
            except InputError as error:
                skipped[file] = str(error)
                continue
            row = backbone(image)
            store.execute("INSERT INTO features VALUES (?, ?)", [key, row.tobytes()])
        rows.append(row)
        kept.append(file)
    if not rows:
        raise InputError(next(iter(skipped.values()), "There are no photos to embed."))
    if skipped:
        message = f"Skipped {len(skipped)} unreadable files: {some(file.name for file in skipped)}."
        warnings.warn(message, ZslWarning, stacklevel=3)
    return Embedded(np.stack(rows), tuple(kept), skipped, backbone.identity)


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
                "CREATE TABLE IF NOT EXISTS features (key TEXT PRIMARY KEY, row BLOB); COMMIT;"
            )
            yield store
    except (sqlite3.Error, OSError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(
                f"{journal}: is in use by another run into the same folder."
            ) from error
        raise InputError(f"{journal}: progress cannot be kept here ({error}).") from error
