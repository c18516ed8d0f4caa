"""Filling an index from a gallery, and telling which of its items are out of date."""

import hashlib
import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from zsl_jax.data.auditing import row_hashes
from zsl_jax.data.layouts import holds_data
from zsl_jax.data.names import photo_id
from zsl_jax.data.rows import Matrix, Rows, batches
from zsl_jax.data.samples import Samples
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.photos.embedding import NoPhotoError, printable
from zsl_jax.io.reading import as_list, embed_album, find_album
from zsl_jax.model.inputs import conform, read_for, searchable
from zsl_jax.model.state import State
from zsl_jax.model.windowing import in_windows
from zsl_jax.search.index import Index, Item, is_index

_BOX = " "  # In an item's digest, it comes between those of the photo and of its box.
_PHOTOS = 128  # that a kill can lose; a GPU's batch


def index(model: State, gallery: Any, out: PathLike | None, boxes: PathLike | None) -> Index:
    """The index at `out`, with the gallery's new items added and its vanished ones left out."""
    gallery = as_list(gallery)
    is_path = isinstance(gallery, str | os.PathLike) and gallery != "glyphs"
    source = str(expanded(gallery).resolve()) if is_path else ""
    if is_index(gallery) or (source and out and expanded(out).resolve().is_relative_to(source)):
        raise InputError(f"{out}: an index needs a folder of its own, outside the gallery.")
    photos = find_album(gallery, boxes)
    found = in_windows(model.windows, read_for(model, gallery, boxes)) if photos is None else photos
    samples = searchable(found)
    opened = _opened(model, out)
    with opened.writing(), opened.filling(source, len(samples)):
        add = _add_features if photos is None else _add_photos
        add(model, opened, samples, source)
    return opened


def checked(model: State, index: Index) -> Index:
    """Refuses another model's index."""
    if index.model != model.key:
        raise InputError(f"{index.path}: is the index of another model. Index into a new folder.")
    return index


def is_stale(item: Item, gallery: str) -> bool:
    """Whether its photo has been changed or deleted. A gallery that has gone may have moved."""
    if item.picture is None:
        return False
    photo, place = Path(item.picture), Path(gallery)
    if gallery:  # A dataset's pictures serve only for display.
        was_embedded = place.is_file() or (place.is_dir() and not holds_data(place))
    else:
        was_embedded = photo == Path(photo_id(item.id)).absolute() and photo.parent.is_dir()
    return was_embedded and _content(photo) != item.digest.partition(_BOX)[0]


def _opened(model: State, out: PathLike | None) -> Index:
    if out is not None and is_index(out):
        return checked(model, Index(out))
    index = Index.create(out or tempfile.mkdtemp(), model.key, *model.searcher.projection.shape)
    if out is None:
        weakref.finalize(index, shutil.rmtree, index.path, ignore_errors=True)
    return index


def _add_features(model: State, index: Index, samples: Samples, source: str) -> None:
    features = model.scaling(samples.features)
    digests = map("{:x}".format, row_hashes(features).tolist())
    files = map(_file, samples.listed("pictures"))
    items = list(map(Item, samples.ids, digests, samples.listed("classes", ""), files))
    new = np.array(index.refresh(items, source), int)
    _add(model, index, [items[row] for row in new], source, Rows(features, new))


def _add_photos(model: State, index: Index, photos: Samples, source: str) -> None:
    """Embeds only the new photos, a few at a time."""
    photos = photos.select(sorted(np.unique(photos.ids, return_index=True)[1]))
    boxes = [f"{_BOX}{each.box}" if each else "" for each in photos.listed("animals")]
    items = [
        Item(printable(id_), _content(file) + box, "", _file(file))
        for id_, file, box in zip(photos.ids, photos.listed("pictures"), boxes, strict=True)
    ]
    by_id, new = dict(zip(photos.ids, items, strict=True)), index.refresh(items, source)
    with tqdm(total=len(new), desc="Indexing", unit="photo", disable=len(new) < 2) as bar:
        for start in range(0, len(new), _PHOTOS):
            batch = photos.select(new[start : start + _PHOTOS])
            try:
                found = conform(
                    model, embed_album(batch, model.spec, progress=False), "The gallery"
                )
            except NoPhotoError as error:
                warn(f"Skipped {len(batch)} unreadable files. {error}")
            else:
                _add(
                    model,
                    index,
                    [by_id[id_] for id_ in found.ids],
                    source,
                    model.scaling(found.features),
                )
            bar.update(len(batch))


def _add(model: State, index: Index, items: list[Item], source: str, features: Matrix) -> None:
    for start, block in batches(features):
        log_odds = model.searcher.log_odds(block, slice(index.attributes))
        index.add(items[start : start + len(block)], source, block, log_odds)


def _content(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()[:16]
    except OSError:  # Reading it as a photo will say why.
        return ""


def _file(picture: Any) -> str | None:
    return printable(str(Path(picture).absolute())) if isinstance(picture, str | Path) else None
