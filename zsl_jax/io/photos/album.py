"""An album: photos in folders that name their classes, and perhaps their split."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import UNLABELLED, Dataset
from zsl_jax.data.names import NOT_FOUND, class_positions, folded, some
from zsl_jax.data.taxa import label_positions
from zsl_jax.errors import InputError, ZslWarning, suggestion
from zsl_jax.io.photos.photo_samples import photo_root
from zsl_jax.io.tables.classes import gather_classes
from zsl_jax.io.tables.joining import under_split
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.layout import pictures_in
from zsl_jax.io.tables.sheet import Problems

_TRAINING = ("train", "training")
_HELD_OUT = ("test", "testing", "val", "valid", "validation")


def with_photos(dataset: Dataset, album: Path) -> Dataset:
    """The dataset with its pictures in another folder."""
    root = photo_root(album) if album.is_dir() else album
    if not any((root / name).is_file() for name in dataset.ids):
        raise InputError(f"{root}: holds none of the data's photos, such as {dataset.ids[0]}.")
    return dataset.replace(pictures=pictures_in(root, dataset.ids))


def read_album(
    root: Path, files: Sequence[Path], path: Path | None, columns: Mapping[str, str] | None
) -> tuple[ClassTable, np.ndarray, np.ndarray | None]:
    """Reads [SPLIT/]CLASS/... below `root`, with the class table at `path` if there is one.

    Returns:
        The classes, each file's label, and which files train if the album is split.
    """
    problems, overrides = Problems(), Overrides(columns)
    folders = [file.relative_to(root).parent.parts for file in files]
    known = sorted({name for parts in folders for name in parts[:2]})
    table = gather_classes(path, problems, overrides, known) if path else None
    overrides.check_used()
    tops = sorted({parts[0] for parts in folders if parts})
    # A train may be a class, as it is in Pascal VOC.
    all_classes = NOT_FOUND not in class_positions(tops, table.class_names if table else ())
    is_split = not all_classes and all(folded(name) in _TRAINING + _HELD_OUT for name in tops)
    depth = 2 if is_split else 1
    named = list(dict.fromkeys(parts[:depth] for parts in folders if len(parts) >= depth))
    table = table or _folder_table(root, tuple(dict.fromkeys(parts[-1] for parts in named)))
    rows = label_positions([parts[-1] for parts in named], table.class_names).tolist()
    label_of = dict(zip(named, rows, strict=True))
    for parts, label in label_of.items():
        if label == NOT_FOUND and path:
            near = suggestion(parts[-1], table.class_names)
            problems.add(f"{root.joinpath(*parts)}: {path.name} has no class of this name.{near}")
    problems.check()
    labels = np.array([label_of.get(parts[:depth], UNLABELLED) for parts in folders])
    if not is_split:
        return table, labels, None
    marked = np.array([len(parts) > 1 and folded(parts[0]) in _TRAINING for parts in folders])
    train = under_split(table, labels, marked)
    if unseen := [table.class_names[label] for label in np.unique(labels[marked != train])]:
        message = f"The training photos of unseen classes become test samples: {some(unseen)}."
        warnings.warn(message, ZslWarning, stacklevel=3)
    return table, labels, train


def _folder_table(root: Path, names: tuple[str, ...]) -> ClassTable:
    if not names:
        raise InputError(f"{root}: has neither classes.csv nor a folder of photos for each class.")
    message = "There is no classes.csv, so the folders name the classes, which have no attributes."
    warnings.warn(message, ZslWarning, stacklevel=4)
    return ClassTable(names, (), np.empty((len(names), 0)))
