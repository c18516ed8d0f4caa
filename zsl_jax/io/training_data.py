"""Reading what `fit` is given."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zsl_jax.data.arrays import is_frame
from zsl_jax.data.class_table import Classes, ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.file_kinds import TABLES, what_else
from zsl_jax.data.folders import holds_runs
from zsl_jax.data.layouts import holds_data
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.datasets import amended, is_sample_table, read_dataset
from zsl_jax.io.labels import Labels
from zsl_jax.io.photos.album_data import album_data
from zsl_jax.io.photos.embedding import DEFAULT_BACKBONE
from zsl_jax.io.photos.images import find_photos
from zsl_jax.io.photos.listed import find_listing
from zsl_jax.io.tables.classes import read_classes


def read_data(
    data: Any,
    classes: Classes | None = None,
    columns: Mapping[str, str] | None = None,
    backbone: str | None = None,
    boxes: PathLike | None = None,
    progress: bool = True,
    *,
    labels: Labels | None = None,
) -> Dataset | ClassTable:
    """Reads samples with their classes, from a dataset or from photos; or a class table alone.

    Args:
        labels: a table of id and class. The samples that it gives a class train.
    """
    path = expanded(data) if isinstance(data, str | os.PathLike) and data != "glyphs" else None
    if path and path.is_dir() and _is_album(path, columns):
        return album_data(
            path,
            backbone or DEFAULT_BACKBONE,
            classes=classes,
            columns=columns,
            boxes=boxes,
            labels=labels,
            progress=progress,
        )
    if boxes is not None:
        raise InputError("--boxes goes with a folder of photos.")
    is_table = path and path.suffix.lower() in TABLES and not is_sample_table(path, classes)
    if is_table or isinstance(data, ClassTable) or (backbone and is_frame(data)):
        if labels is not None:
            raise InputError(
                "--labels needs samples. Name their folder or table, and give the class table "
                "with --classes."
            )
        return data if isinstance(data, ClassTable) else read_classes(data, columns=columns)
    if backbone:
        raise InputError(
            "Data has a backbone of its own. --backbone goes with photos, or a class table alone."
        )
    if isinstance(data, Dataset):
        return amended(data, classes, columns, labels)
    return read_dataset(data, None, classes, columns, labels)


def _is_album(folder: Path, columns: Mapping[str, str] | None) -> bool:
    """A video counts as a photo, so that the message on it can say how to take its frames."""
    if holds_data(folder):
        return find_listing(folder, columns) is not None
    return not (holds_runs(folder) or all(map(what_else, find_photos(folder))))
