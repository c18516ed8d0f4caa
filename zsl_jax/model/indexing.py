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
from zsl_jax.data.rows import Matrix, Rows, batches
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.photos.embedding import NoPhotoError
from zsl_jax.model.inputs import Album, listed
from zsl_jax.model.state import State
from zsl_jax.search.index import Index, Item, is_index

_PHOTOS = 64  # that a kill can lose


def indexed(model: State, gallery: Any, out: PathLike | None) -> Index:
    """The index at `out`, with the gallery's new items added and its vanished ones left out."""
    gallery = listed(gallery)
    is_path = isinstance(gallery, str | os.PathLike) and gallery != "glyphs"
    source = str(expanded(gallery).resolve()) if is_path else ""
    if is_index(gallery) or (source and out and expanded(out).resolve().is_relative_to(source)):
        raise InputError(f"{out}: an index needs a folder of its own, outside the gallery.")
    found = model.read.album(gallery) or model.read(gallery, training=True).sound()
    index = _opened(model, out)
    with index.writing():
        if isinstance(found, Album):
            _add_photos(model, index, found, source)
            return index
        digests = map("{:x}".format, row_hashes(found.features).tolist())
        items = list(map(Item, found.ids, digests, found.classes, map(_file, found.pictures)))
        new = np.array(index.refresh(items, source), int)
        _add(model, index, [items[row] for row in new], source, Rows(found.features, new))
    return index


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
        was_embedded = photo == Path(item.id).absolute() and photo.parent.is_dir()
    return was_embedded and _content(photo) != item.digest


def _opened(model: State, out: PathLike | None) -> Index:
    if out is not None and is_index(out):
        return checked(model, Index(out))
    index = Index.create(out or tempfile.mkdtemp(), model.key, *model.searcher.projection.shape)
    if out is None:
        weakref.finalize(index, shutil.rmtree, index.path, ignore_errors=True)
    return index


def _add_photos(model: State, index: Index, album: Album, source: str) -> None:
    files = list(dict.fromkeys(album.files))
    items = [Item(_text(album.id_of(file)), _content(file), "", _file(file)) for file in files]
    new = index.refresh(items, source)
    with tqdm(total=len(new), desc="Indexing", unit="photo", disable=len(new) < 2) as bar:
        for start in range(0, len(new), _PHOTOS):
            batch = {files[row]: items[row] for row in new[start : start + _PHOTOS]}
            try:
                found = model.read.photos(Album(list(batch), album.root), whole=False)
            except NoPhotoError as error:
                warn(f"Skipped {len(batch)} unreadable files. {error}")
            else:
                _add(model, index, [batch[file] for file in found.pictures], source, found.features)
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
    return _text(str(Path(picture).absolute())) if isinstance(picture, str | Path) else None


def _text(name: str) -> str:
    """A file's name may be invalid as text. Such a photo is skipped when it is read."""
    return name.encode(errors="replace").decode()
