"""Reading what `fit` is given."""

import mimetypes
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zsl_jax.data.arrays import is_frame
from zsl_jax.data.class_table import Classes, ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.folders import SUFFIXES
from zsl_jax.data.layouts import holds_data
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.datasets import load
from zsl_jax.io.photos.album_data import album_data
from zsl_jax.io.photos.embedding import DEFAULT_BACKBONE
from zsl_jax.io.photos.images import find_photos
from zsl_jax.io.photos.videos import is_video
from zsl_jax.io.tables.classes import read_classes
from zsl_jax.io.tables.joining import reclassed


def read_data(
    data: Any,
    classes: Classes | None = None,
    columns: Mapping[str, str] | None = None,
    backbone: str | None = None,
    boxes: PathLike | None = None,
    progress: bool = True,
) -> Dataset | ClassTable:
    """Reads samples with their classes, from a dataset or from photos; or a class table alone."""
    path = expanded(data) if isinstance(data, str | os.PathLike) and data != "glyphs" else None
    if (
        path
        and path.is_dir()
        and not holds_data(path)
        and any(map(_may_be_photo, find_photos(path)))
    ):
        return album_data(
            path,
            backbone or DEFAULT_BACKBONE,
            classes=classes,
            columns=columns,
            boxes=boxes,
            progress=progress,
        )
    if boxes is not None:
        raise InputError("--boxes goes with a folder of photos.")
    if isinstance(data, ClassTable):
        return data
    is_table = path and path.suffix.lower() in SUFFIXES and path.stem != "samples"
    if is_table or (backbone and is_frame(data)):
        return read_classes(data, columns=columns)
    if backbone:
        raise InputError(
            "Data has a backbone of its own. --backbone goes with photos, or a class table alone."
        )
    if isinstance(data, Dataset):
        return reclassed(data, classes, columns)
    return load(data, classes=classes, columns=columns)


def _may_be_photo(file: Path) -> bool:
    """A video counts too, so that the message on it can say how to take its frames."""
    return is_video(file) or (mimetypes.guess_type(file)[0] or "image/").startswith("image/")
