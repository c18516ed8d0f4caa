"""A few photos of each class, to compare a sample with."""

import collections
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from zsl_jax.data.dataset import UNLABELLED, Dataset
from zsl_jax.data.names import NOT_FOUND, class_positions, some
from zsl_jax.data.photos.images import find_photos
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded

_KEPT = 3


def paths_of(data: Dataset) -> dict[str, tuple[str, ...]]:
    """Where each class's first photos are, training ones before others."""
    if data.pictures is None or not all(isinstance(p, str | Path) for p in data.pictures):
        return {}
    rows = [row for row in np.argsort(~data.train, kind="stable") if data.labels[row] != UNLABELLED]
    return _first((data.class_names[data.labels[row]], data.pictures[row]) for row in rows)


def in_folder(folder: PathLike, classes: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The first photos in the subfolders that are named after these classes."""
    files = find_photos(folder) if expanded(folder).is_dir() else []
    rows = class_positions([file.parent.name for file in files], classes)
    pairs = [
        (classes[row], file) for row, file in zip(rows, files, strict=True) if row != NOT_FOUND
    ]
    if not pairs:
        raise InputError(
            f"{folder}: has no folder of photos for a class such as {some(classes[:1])}."
        )
    return _first(pairs)


def _first(pairs: Iterable[tuple[str, PathLike]]) -> dict[str, tuple[str, ...]]:
    found = collections.defaultdict(list)
    for name, picture in pairs:
        found[name].append(picture)
    return {
        name: tuple(str(Path(p).absolute()) for p in own[:_KEPT]) for name, own in found.items()
    }
