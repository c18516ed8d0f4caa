"""From photos to features."""

import contextlib
import dataclasses
import sqlite3
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from tqdm import tqdm

from zsl_jax.data.backbones import Frame, Identity, fingerprint, listed
from zsl_jax.data.joint import side_by_side
from zsl_jax.data.names import some
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.photos import store as stores
from zsl_jax.io.photos.boxes import Box, square_round
from zsl_jax.io.photos.images import REDONE, STRETCHED, is_blank, read_image
from zsl_jax.networks.backbone import Backbone
from zsl_jax.threads import in_order

TEXT_BACKBONE = "google/siglip-base-patch16-224"
DEFAULT_BACKBONE = f"facebook/dinov2-small,{TEXT_BACKBONE}"

Crop = tuple[Path, Box | None]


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
    return embed_crops([(expanded(file), None) for file in files], networks, None, progress)


def embed_crops(
    crops: Sequence[Crop], networks: Sequence[Backbone], album: Path | None, progress: bool
) -> Embedded:
    """Embeds each photo, or a square round its box. An `album`'s rows are kept for next time."""
    with stores.kept(album) as store:
        return embed_into(crops, networks, store, progress)


def embed_uploads(photos: Sequence[Any], networks: Sequence[Backbone]) -> Embedded:
    """Photos in memory, with no `files`. An unreadable one is an error, since it has no name."""
    rows = []
    for place, row in enumerate(_rows([(photo, None) for photo in photos], networks)):
        if isinstance(row, str):
            raise InputError(f"Item {place}: {row}" if len(photos) > 1 else row)
        rows.append(row)
    return _stacked(rows, networks, (), {})


def load_backbones(backbones: str, frame: Frame | None = None) -> list[Backbone]:
    """Those of a name, of "A,B" or of a record."""
    return [Backbone(name, frame) for name in listed(backbones)]


def embed_into(
    crops: Sequence[Crop],
    networks: Sequence[Backbone],
    store: sqlite3.Connection,
    progress: bool,
) -> Embedded:
    """Embeds the crops that the store lacks, and adds them to it."""
    keys = {crop: _key(*crop, networks) for crop in crops}
    rows, skipped = {}, {}
    for (file, box), key in keys.items():
        if printable(file) != str(file):
            skipped[file] = f"{printable(file)}: the name is not valid text. Rename it."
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
    side, settings = _least_side(box, networks), {each.settings for each in networks}
    try:
        decoded = {own: read_image(photo, own, least_side=side) for own in settings}
    except InputError as error:
        return str(error)
    images = [decoded[each.settings] for each in networks]
    stretched, redone = ([image.info[key] for image in images] for key in (STRETCHED, REDONE))
    row = _Row([], stretched, redone, is_blank(images[0]))
    if box:
        images = [square_round(image, box) for image in images]
    return row, [each.prepare(image) for each, image in zip(networks, images, strict=True)]


def _least_side(box: Box | None, networks: Sequence[Backbone]) -> int | None:
    """The photo's shorter side at which every backbone has pixels enough. None for all of them."""
    sides = [each.least_side for each in networks if each.least_side]
    share = min(max(box[2:]), 1) if box else 1
    return round(max(sides) / share) if len(sides) == len(networks) and share > 0 else None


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


def printable(text: object) -> str:
    """Without the bytes of a file's name that are no text."""
    return str(text).encode(errors="replace").decode()


def _key(file: Path, box: Box | None, networks: Sequence[Backbone]) -> str:
    """Changes with the photo and with the backbones, so that no stale row is resumed."""
    version = (file.stat().st_size, file.stat().st_mtime_ns) if file.is_file() else None
    return ascii(
        ([fingerprint(each.identity) for each in networks], str(file.absolute()), version, box)
    )
