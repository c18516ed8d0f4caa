"""From photos to features."""

import contextlib
import dataclasses
import sqlite3
from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from tqdm import tqdm

from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import some
from zsl_jax.data.photos.album import photo_root, read_album
from zsl_jax.data.photos.backbone import Backbone
from zsl_jax.data.photos.boxes import Box, Boxes, Found, read_boxes, square_round
from zsl_jax.data.photos.identity import Frame, Identity, listed
from zsl_jax.data.photos.images import REDONE, STRETCHED, find_photos, is_blank, read_image
from zsl_jax.data.photos.joint import side_by_side
from zsl_jax.data.tables import layout as tables
from zsl_jax.data.tables.joining import class_fields
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, atomic_folder, check_unused, expanded, naming, write_csv
from zsl_jax.threads import in_order

DEFAULT_BACKBONE = "facebook/dinov2-small"


class _Row(NamedTuple):
    """The lists go by backbone."""

    features: list[bytes]
    stretched: list[bool]
    redone: list[bool]
    blank: bool


class NoPhotoError(InputError):
    """None of the files could be read."""


@dataclasses.dataclass(frozen=True)
class Embedded:
    """Features with a row for each of `files`.

    Attributes:
        skipped: why each other file has none.
        blank: [n] whether the photo has nothing in it: one colour, but for noise and a text strip.
    """

    features: np.ndarray
    files: tuple[Path, ...]
    skipped: dict[Path, str]
    backbone: str
    blank: np.ndarray


def embed_files(
    files: Sequence[PathLike],
    backbone: str | Backbone | Sequence[Backbone] = DEFAULT_BACKBONE,
    *,
    frame: Frame | None = None,
    progress: bool = True,
) -> Embedded:
    """Embeds image files. Unreadable ones are skipped with a warning.

    Args:
        files: the photos' paths.
        backbone: a hub name, a model's folder, or a `Dataset.backbone`. The last is refused if the
            model it names has changed since. "A,B" gives two backbones' features side by side.
        frame: as for `embed`.
        progress: whether to show a progress bar.

    Returns:
        Features [n, d] for the n files that could be read.
    """
    loaded = load_backbones(backbone, frame) if isinstance(backbone, str) else backbone
    networks = loaded if isinstance(loaded, Sequence) else [loaded]
    with _store(None) as store:
        return _embed([(expanded(file), None) for file in files], networks, store, progress)


def embed_animals(
    animals: Sequence[Found], networks: Sequence[Backbone], progress: bool = True
) -> tuple[Embedded, list[Found]]:
    """Embeds a square round each. The list has the animal of each row, since files may fail."""
    with _store(None) as store:
        embedded = _embed([(each.file, each.box) for each in animals], networks, store, progress)
    return embedded, [each for each in animals if each.file not in embedded.skipped]


def embed_uploads(photos: Sequence[Any], networks: Sequence[Backbone]) -> Embedded:
    """Photos in memory, with no `files`. An unreadable one is an error, since it has no name."""
    rows = []
    for place, row in enumerate(_rows([(photo, None) for photo in photos], networks)):
        if isinstance(row, str):
            raise InputError(f"Item {place}: {row}" if len(photos) > 1 else row)
        rows.append(row)
    return _stacked(rows, networks, (), {})


def embed_in_memory(photos: Sequence[Any], networks: Sequence[Backbone]) -> np.ndarray:
    """The features of `embed_uploads`."""
    return embed_uploads(photos, networks).features


def load_backbones(backbones: str, frame: Frame | None = None) -> list[Backbone]:
    """Those of a name, of "A,B" or of a record."""
    return [Backbone(name, frame) for name in listed(backbones)]


def embed(
    photos: PathLike,
    out: PathLike,
    backbone: str = DEFAULT_BACKBONE,
    *,
    classes: PathLike | None = None,
    columns: Mapping[str, str] | None = None,
    frame: Frame | None = None,
    boxes: PathLike | None = None,
    progress: bool = True,
) -> Dataset:
    """Turns `[images/][SPLIT/]CLASS/...` and a class table into a new folder in the tables layout.

    After an interruption the same call goes on where it stopped. Files that give no sample are
    listed in skipped.csv. Photos in no class's folder become unlabelled samples.

    Args:
        photos: the folder, with a folder of photos for each class.
        out: the new folder.
        backbone: a Hugging Face image model's name or folder, or two as "A,B".
        classes: the class table's file, if it is not the one in `photos`.
        columns: how to read some of its columns, as for `read_classes`.
        frame: "whole" shows the backbone all of each photo, and "centre" the crop that its makers
            chose. The default is "whole", or the frame that a `Dataset.backbone` records.
        boxes: MegaDetector's output for the photos. Each animal in it is then a sample.
        progress: whether to show a progress bar.

    Returns:
        What was written, with [n, d] features. Each id is a photo's path within the folder.
        A photo's further animals have "#2", "#3" and so on after it.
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
    ids = {file: file.relative_to(root).as_posix() for file in files}
    crops: dict[str, tuple[Path, Box | None]] = {ids[file]: (file, None) for file in files}
    left_out: dict[Path, str] = {}
    if boxes is not None:
        detected = read_boxes(boxes, files)
        crops = {each.id_in(ids[each.file]): (each.file, each.box) for each in detected.animals}
        left_out = _without_animals(detected, boxes) | detected.failed
    journal = out.resolve().with_name(f".{out.resolve().name}.embedding")
    with _store(journal) as store:
        embedded = _embed(list(crops.values()), load_backbones(backbone, frame), store, progress)
        places = {file: place for place, file in enumerate(files)}
        kept = [places[file] for file in embedded.files]
        with naming(folder):
            dataset = Dataset(
                embedded.features,
                **class_fields(table, labels[kept], None if train is None else train[kept]),
                ids=[name for name, (file, _) in crops.items() if file not in embedded.skipped],
                backbone=embedded.backbone,
                pictures=[str(file) for file in embedded.files],
            )
        with atomic_folder(out) as scratch:
            tables.write(dataset, scratch)
            if skipped := embedded.skipped | left_out:
                rows = [(_printable(file), _printable(why)) for file, why in skipped.items()]
                write_csv(scratch / "skipped.csv", ("file", "reason"), rows)
    journal.unlink(missing_ok=True)
    return dataset


def _without_animals(detected: Boxes, path: PathLike) -> dict[Path, str]:
    if not (shown := {each.file for each in detected.animals}):
        raise InputError(f"{path}: has no animal in any of the photos.")
    if empty := [file for file in detected.found if file not in shown]:
        warn(f"Left out {len(empty)} frames with no animal: {some(file.name for file in empty)}.")
    return {file: f"{file}: the detector found no animal." for file in empty}


def _embed(
    crops: Sequence[tuple[Path, Box | None]],
    networks: Sequence[Backbone],
    store: sqlite3.Connection,
    progress: bool,
) -> Embedded:
    keys = {crop: _key(*crop, networks) for crop in crops}
    rows, skipped = {}, {}
    for (file, box), key in keys.items():
        if _printable(file) != str(file):
            skipped[file] = f"{_printable(file)}: the name is not valid text. Rename it."
        elif stored := store.execute("SELECT row FROM rows WHERE key = ?", [key]).fetchone():
            rows[file, box] = msgspec.msgpack.decode(stored[0], type=_Row)
    left = [crop for crop in keys if crop not in rows and crop[0] not in skipped]
    done, hidden = len(keys) - len(left), not progress or len(crops) < 2
    with contextlib.closing(_rows(left, networks)) as results:
        counted = tqdm(results, "Embedding", len(keys), initial=done, unit="photo", disable=hidden)
        for row, crop in zip(counted, left, strict=True):
            if isinstance(row, str):
                skipped[crop[0]] = row
                continue
            rows[crop] = row
            entry = keys[crop], msgspec.msgpack.encode(row)
            store.execute("INSERT INTO rows VALUES (?, ?)", entry)
    if not (kept := [crop for crop in crops if crop[0] not in skipped]):
        raise NoPhotoError(next(iter(skipped.values()), "There are no photos to embed."))
    if skipped:
        names, why = some(file.name for file in skipped), next(iter(skipped.values()))
        warn(f"Skipped {len(skipped)} unreadable files: {names}. {why}")
    files = tuple(file for file, _ in kept)
    return _stacked([rows[crop] for crop in kept], networks, files, skipped)


def _rows(
    crops: Sequence[tuple[Any, Box | None]], networks: Sequence[Backbone]
) -> Generator[_Row | str, None, None]:
    """Each photo, or its box, through all the backbones; or why it cannot be read."""

    def of_batch(batch: Sequence[tuple[Any, Box | None]]) -> list[_Row | str]:
        prepared = [_prepared(photo, box, networks) for photo, box in batch]
        read = [each for each in prepared if not isinstance(each, str)]
        for place, network in enumerate(networks if read else ()):
            features = network.features([inputs[place] for _, inputs in read])
            for (row, _), own in zip(read, features, strict=True):
                row.features.append(own.tobytes())
        return [each if isinstance(each, str) else each[0] for each in prepared]

    size = networks[0].batch
    batches = [crops[start : start + size] for start in range(0, len(crops), size)]
    with contextlib.closing(in_order(of_batch, batches, networks[0].workers)) as results:
        for rows in results:
            yield from rows


def _prepared(
    photo: Any, box: Box | None, networks: Sequence[Backbone]
) -> tuple[_Row, list[Any]] | str:
    """A row that still lacks its features, and each backbone's input."""
    try:
        decoded = {own: read_image(photo, own) for own in {each.settings for each in networks}}
    except InputError as error:
        return str(error)
    images = [decoded[each.settings] for each in networks]
    stretched, redone = ([image.info[key] for image in images] for key in (STRETCHED, REDONE))
    row = _Row([], stretched, redone, is_blank(images[0]))
    if box:
        images = [square_round(image, box) for image in images]
    return row, [each.prepare(image) for each, image in zip(networks, images, strict=True)]


def _stacked(
    rows: Sequence[_Row],
    networks: Sequence[Backbone],
    files: tuple[Path, ...],
    skipped: dict[Path, str],
) -> Embedded:
    blocks, records = [], []
    for place, network in enumerate(networks):
        blocks.append(np.stack([np.frombuffer(row.features[place], np.float32) for row in rows]))
        recorded = Identity.parse(network.identity)
        assert recorded is not None
        deep = any(row.stretched[place] for row in rows)
        redone = any(row.redone[place] for row in rows)
        records.append(str(dataclasses.replace(recorded, deep=deep, redone=redone)))
    features, record = side_by_side(blocks, records) if records[1:] else (blocks[0], records[0])
    return Embedded(features, files, skipped, record, np.array([row.blank for row in rows]))


def _printable(text: object) -> str:
    return str(text).encode(errors="replace").decode()


def _key(file: Path, box: Box | None, networks: Sequence[Backbone]) -> str:
    """Changes with the photo and with the backbones, so that no stale row is resumed."""
    version = (file.stat().st_size, file.stat().st_mtime_ns) if file.is_file() else None
    return ascii(([each.identity for each in networks], str(file), version, box))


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
