"""From photos to features."""

import contextlib
import dataclasses
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from tqdm import tqdm

from zsl_jax.data.backbones import SETTINGS, Frame, Identity, listed, place_of
from zsl_jax.data.joint import side_by_side
from zsl_jax.data.names import some
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.photos import cache
from zsl_jax.io.photos.boxes import Box
from zsl_jax.io.photos.images import read_image
from zsl_jax.io.photos.keys import Keys, backbone_key
from zsl_jax.io.photos.pipeline import Row, rows_of
from zsl_jax.io.photos.store import Store
from zsl_jax.io.photos.videos import is_video, video_fault, warn_of_videos
from zsl_jax.networks.backbone import Backbone
from zsl_jax.networks.hub import on_disk

TEXT_BACKBONE = "google/siglip-base-patch16-224"
DEFAULT_BACKBONE = f"facebook/dinov2-small,{TEXT_BACKBONE}"

Crop = tuple[Path, Box | None]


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


class LazyBackbone:
    """A backbone that is loaded only when a photo needs it. Its arguments are `Backbone`'s."""

    def __init__(self, backbone: str, frame: Frame | None = None) -> None:
        self._name, self._frame = backbone, frame
        self._loaded: Backbone | None = None
        self._lock = threading.Lock()

    def load(self) -> Backbone:
        """Loads it once, and refuses it unless it has the weights that were recorded."""
        with self._lock:
            self._loaded = self._loaded or Backbone(self._name, self._frame)
            return self._loaded

    def identify(self, store: Store | None) -> str:
        """Its identity: from its record, from the store's note of its files, or by loading it."""
        recorded = Identity.parse(self._name)
        if recorded and recorded.version in SETTINGS and not self._frame:
            place = place_of(recorded.place)
            return str(dataclasses.replace(recorded, place=place, deep=False, redone=False))
        if recorded or self._loaded or not store:
            return self.load().identity
        if found := on_disk(place_of(self._name)):
            folder, place = found
            if note := store.get(backbone_key(folder, self._frame)):
                self._name = place + note.decode()  # So that loading checks the note.
                return self._name
        identity = self.load().identity
        if found := on_disk(place_of(self._name)):  # It may only now have been downloaded.
            note = identity[identity.rindex("#") :].encode()  # All but the place.
            store.put(backbone_key(found[0], self._frame), note)
        return identity


Network = Backbone | LazyBackbone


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
    given = _loaded(load_backbones(backbone, frame)) if isinstance(backbone, str) else backbone
    networks = given if isinstance(given, Sequence) else [given]
    return embed_crops([(expanded(file), None) for file in files], networks, None, progress)


def embed_crops(
    crops: Sequence[Crop], networks: Sequence[Network], album: Path | None, progress: bool
) -> Embedded:
    """Embeds each photo, or a square round its box. An `album`'s rows go through the cache."""
    with cache.opened() if album else contextlib.nullcontext() as store:
        return embed_into(crops, networks, store, progress)


def embed_uploads(photos: Sequence[Any], networks: Sequence[Network]) -> Embedded:
    """Photos in memory, with no `files`. An unreadable one is an error, since it has no name."""
    rows, backbones = [], _loaded(networks)
    for place, row in enumerate(rows_of([(photo, None) for photo in photos], backbones)):
        if isinstance(row, str):
            raise InputError(f"Item {place}: {row}" if len(photos) > 1 else row)
        rows.append(row)
    return _stacked(rows, [each.identity for each in backbones], (), {})


def load_backbones(backbones: str, frame: Frame | None = None) -> list[LazyBackbone]:
    """Those of a name, of "A,B" or of a record. None is loaded or checked until it is needed."""
    return [LazyBackbone(name, frame) for name in listed(backbones)]


def identity_of(backbones: str) -> str:
    """The record that photos embedded by this name, or by "A,B", would have."""
    networks = load_backbones(backbones)
    if len(networks) == 1:
        return networks[0].load().identity
    # A record of several has their widths, which only a photo's features show.
    return embed_uploads([np.zeros((32, 32, 3), np.uint8)], networks).backbone


def embed_into(
    crops: Sequence[Crop], networks: Sequence[Network], store: Store | None, progress: bool
) -> Embedded:
    """Embeds the crops that the store lacks, and adds them to it."""
    identities = [
        each.identify(store) if isinstance(each, LazyBackbone) else each.identity
        for each in networks
    ]
    skipped = {file: video_fault(file) for file, _ in crops if is_video(file)} | {
        file: f"{printable(file)}: the name is not valid text. Rename it."
        for file, _ in crops
        if printable(file) != str(file)
    }
    wanted = [crop for crop in dict.fromkeys(crops) if crop[0] not in skipped]
    hidden = not progress or len(crops) < 2
    keys = Keys([file for file, _ in wanted] if store else [], identities, hidden)
    rows = {}
    for crop in wanted:
        if store and (key := keys.of(*crop)) and (stored := store.get(key)):
            rows[crop] = msgspec.msgpack.decode(stored, type=Row)
    if rows:  # A stray file among known photos is no reason to load a network.
        skipped |= _leading_faults([crop for crop in wanted if crop not in rows], identities[0])
    if left := [crop for crop in wanted if crop not in rows and crop[0] not in skipped]:
        total, done = len(wanted), len(wanted) - len(left)
        with contextlib.closing(rows_of(left, _loaded(networks))) as results:
            counted = tqdm(results, "Embedding", total, initial=done, unit="photo", disable=hidden)
            for row, crop in zip(counted, left, strict=True):
                if isinstance(row, str):
                    skipped[crop[0]] = row
                    continue
                rows[crop] = row
                if store and (key := keys.of(*crop)):
                    store.put(key, msgspec.msgpack.encode(row))
    if not (kept := [crop for crop in crops if crop[0] not in skipped]):
        raise NoPhotoError(next(iter(skipped.values()), "There are no photos to embed."))
    warn_of_videos(skipped)
    if unreadable := [file for file in skipped if not is_video(file)]:
        names, why = some(file.name for file in unreadable), skipped[unreadable[0]]
        warn(f"Skipped {len(unreadable)} unreadable files: {names}. {why}")
    files = tuple(file for file, _ in kept)
    return _stacked([rows[crop] for crop in kept], identities, files, skipped)


def _loaded(networks: Sequence[Network]) -> list[Backbone]:
    return [each.load() if isinstance(each, LazyBackbone) else each for each in networks]


def _leading_faults(crops: Sequence[Crop], identity: str) -> dict[Path, str]:
    """Why each file cannot be read, up to the first that can."""
    recorded, faults = Identity.parse(identity), {}
    assert recorded is not None
    for file, box in crops:
        try:
            read_image(file, SETTINGS[recorded.version], least_side=1, as_detected=bool(box))
        except InputError as error:
            faults[file] = str(error)
        else:
            break
    return faults


def _stacked(
    rows: Sequence[Row],
    identities: Sequence[str],
    files: tuple[Path, ...],
    skipped: dict[Path, str],
) -> Embedded:
    blocks, records = [], []
    for place, identity in enumerate(identities):
        blocks.append(np.stack([np.frombuffer(row.features[place], np.float32) for row in rows]))
        recorded = Identity.parse(identity)
        assert recorded is not None
        deep = any(row.stretched[place] for row in rows)
        redone = any(row.redone[place] for row in rows)
        records.append(str(dataclasses.replace(recorded, deep=deep, redone=redone)))
    features, record = side_by_side(blocks, records) if records[1:] else (blocks[0], records[0])
    return Embedded(features, files, skipped, record, np.array([row.blank for row in rows]))


def printable(text: object) -> str:
    """Without the bytes of a file's name that are no text."""
    return str(text).encode(errors="replace").decode()
