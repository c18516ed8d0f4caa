"""Filling an index from a gallery."""

import hashlib
import os
import shutil
import tempfile
import warnings
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from zsl_jax.data.auditing import row_hashes
from zsl_jax.data.photos.embedding import NoPhotoError
from zsl_jax.data.photos.identity import Identity, parts_of
from zsl_jax.data.rows import Matrix, Rows, batches
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.files import PathLike, expanded
from zsl_jax.model.inputs import Album, Reader, listed
from zsl_jax.retrieval.index import Index, Item, is_index

if TYPE_CHECKING:
    from zsl_jax.model.model import Model

_PHOTOS = 64  # that a kill can lose


def indexed(model: "Model", read: Reader, gallery: Any, out: PathLike | None) -> Index:
    """The index at `out`, with the gallery's new items added and its vanished ones left out."""
    gallery = listed(gallery)
    is_path = isinstance(gallery, str | os.PathLike) and gallery != "glyphs"
    source = str(expanded(gallery).resolve()) if is_path else ""
    if is_index(gallery) or (source and out and expanded(out).resolve().is_relative_to(source)):
        raise InputError(f"{out}: an index needs a folder of its own, outside the gallery.")
    album = read.album(gallery)
    found = None if album else read(gallery, training=True)
    index = _opened(model, read.width, out)
    with index.writing():
        if album:
            _add_photos(model, read, index, album, source)
        elif found:
            pictures = [None] * len(found.ids) if found.pictures is None else found.pictures
            digests = map("{:x}".format, row_hashes(found.features).tolist())
            rows = zip(
                found.ids,
                digests,
                found.classes or [""] * len(found.ids),
                map(_file, pictures),
                strict=True,
            )
            items = [Item(*row) for row in rows]
            new = index.refresh(items, source)
            _add(
                model,
                index,
                [items[row] for row in new],
                source,
                Rows(found.features, np.array(new, int)),
            )
    return index


def checked(model: "Model", index: Index) -> Index:
    """Refuses another model's index."""
    if index.model != _digest(model):
        raise InputError(f"{index.path}: is the index of another model. Index into a new folder.")
    return index


def _opened(model: "Model", width: int, out: PathLike | None) -> Index:
    if out is not None and is_index(out):
        return checked(model, Index(out))
    attributes = 0 if model.searcher is None else len(model.searcher.offset)
    index = Index.create(out or tempfile.mkdtemp(), _digest(model), width, attributes)
    if out is None:
        weakref.finalize(index, shutil.rmtree, index.path, ignore_errors=True)
    return index


def _add_photos(model: "Model", read: Reader, index: Index, album: Album, source: str) -> None:
    files = list(dict.fromkeys(album.files))
    items = [Item(_text(album.id_of(file)), _content(file), "", _file(file)) for file in files]
    new = index.refresh(items, source)
    with tqdm(total=len(new), desc="Indexing", unit="photo", disable=len(new) < 2) as bar:
        for start in range(0, len(new), _PHOTOS):
            batch = {files[row]: items[row] for row in new[start : start + _PHOTOS]}
            try:
                found = read.photos(Album(list(batch), album.root), progress=False)
            except NoPhotoError as error:
                warnings.warn(
                    f"Skipped {len(batch)} unreadable files. {error}", ZslWarning, stacklevel=4
                )
            else:
                _add(
                    model,
                    index,
                    [batch[file] for file in found.pictures],
                    source,
                    read.scaling(found.features),
                )
            bar.update(len(batch))


def _add(model: "Model", index: Index, items: list[Item], source: str, features: Matrix) -> None:
    for start, block in batches(features):
        log_odds = (
            block[:, :0] if model.searcher is None else model.searcher.log_odds(block, slice(None))
        )
        index.add(items[start : start + len(block)], source, block, log_odds)


def _digest(model: "Model") -> str:
    """Of all that the stored rows depend on. Calibrating and updating change none of it."""
    arrays = [model.fitted.preprocessing.features.shift, model.scaling.centre, model.scaling.factor]
    if model.searcher is not None:
        arrays += [model.searcher.mean, model.searcher.projection, model.searcher.offset]
    digest = hashlib.sha256(model.scaling.kind.encode())
    for part in parts_of(model.backbone):
        recorded = Identity.parse(part.backbone)
        digest.update(
            (f"{recorded.version} {recorded.digest}" if recorded else part.backbone).encode()
        )
    for array in arrays:
        digest.update(np.ascontiguousarray(array, "<f4").tobytes())
    return digest.hexdigest()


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
