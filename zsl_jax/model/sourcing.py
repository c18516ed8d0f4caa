"""What `fit` is given: its data, and the sources by which its classes are known."""

import mimetypes
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from zsl_jax.core.method import Method, label
from zsl_jax.core.wrappers.photo_text import PhotoText
from zsl_jax.data.arrays import is_frame
from zsl_jax.data.backbones import parts_of
from zsl_jax.data.class_table import Classes, ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.folders import SUFFIXES
from zsl_jax.data.layouts import holds_data
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.datasets import load
from zsl_jax.io.photos.album_data import album_data
from zsl_jax.io.photos.embedding import DEFAULT_BACKBONE
from zsl_jax.io.photos.images import find_photos
from zsl_jax.io.tables.classes import read_classes
from zsl_jax.io.tables.joining import reclassed
from zsl_jax.words import encoders
from zsl_jax.words.sources import Sources, checked_use, texts_of


def gathered(
    data: Any,
    classes: Classes | None = None,
    columns: Mapping[str, str] | None = None,
    backbone: str | None = None,
    boxes: PathLike | None = None,
    progress: bool = True,
) -> Dataset | ClassTable:
    """Samples with their classes, from a dataset or from photos; or a class table alone."""
    path = expanded(data) if isinstance(data, str | os.PathLike) and data != "glyphs" else None
    if (
        path
        and path.is_dir()
        and not holds_data(path)
        and any(map(_may_be_photo, find_photos(path)))
    ):
        options: Any = {"classes": classes, "columns": columns, "boxes": boxes}
        return album_data(path, backbone or DEFAULT_BACKBONE, progress=progress, **options)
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


def chosen_use(
    use: str | Sequence[str] | None,
    data: Dataset,
    encoder: str | None,
    method: Method | None,
    sample_attributes: bool,
) -> tuple[str, ...]:
    """By default every source that the table has, and that the backbone and the method can read."""
    objection = _objection(method, sample_attributes)
    if use is not None:
        if (use := checked_use(use)) != ("attributes",) and objection:
            raise InputError(objection)
        return use
    texts = texts_of(ClassTable.of(data))
    if not data.attribute_names:
        return chosen_use(texts or "names", data, encoder, method, sample_attributes)
    if objection or not (encoder or (method and _has_tower(data.backbone))):
        return ("attributes",)
    return ("attributes", *texts)


def with_photo_text(method: Method | None, sources: Sources, backbone: str | None) -> Method | None:
    """The method, with the cosine between photo and text if a text tower made the vectors."""
    if sources.tower is None:
        return method
    if method is None:
        raise InputError(
            "auto chooses among scalings, which would take the features out of the text tower's "
            "space. Leave --method out."
        )
    first = parts_of(backbone)[sources.tower].columns.start
    return PhotoText(inner=method, first_feature=first, sources=len(sources.texts))


def _may_be_photo(file: Path) -> bool:
    return (mimetypes.guess_type(file)[0] or "image/").startswith("image/")


def _has_tower(backbone: str | None) -> bool:
    try:
        return encoders.tower_of(backbone) is not None
    except InputError as error:  # The features still serve where their backbone cannot be had.
        warn(f"Only attributes are used, since the backbone may not read names. {error}")
        return False


def _objection(method: Method | None, sample_attributes: bool) -> str:
    """To texts, from a way of training that needs every value of a signature to be an attribute."""
    if sample_attributes:
        return "Samples have no names of their own. Drop sample_attributes, or use."
    if method is not None and method.preparation.attributes == "probability":
        return (
            f"{label(method)} reads attributes as probabilities, so it cannot use names or "
            "descriptions. Leave --method out, or --use."
        )
    return ""
