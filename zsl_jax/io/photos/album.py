"""An album: photos in folders that name their classes, and perhaps their split."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import UNLABELLED, Dataset
from zsl_jax.data.names import NOT_FOUND, some
from zsl_jax.data.taxa import label_positions
from zsl_jax.errors import InputError, ZslWarning, suggestion
from zsl_jax.io.photos.photo_samples import photo_root
from zsl_jax.io.tables.classes import gather_classes
from zsl_jax.io.tables.joining import marked_for_training, under_split
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.layout import pictures_in
from zsl_jax.io.tables.sheet import Problems


def with_photos(dataset: Dataset, album: Path) -> Dataset:
    """The dataset with its pictures in another folder."""
    root = photo_root(album) if album.is_dir() else album
    if not any((root / name).is_file() for name in dataset.ids):
        raise InputError(f"{root}: holds none of the data's photos, such as {dataset.ids[0]}.")
    return dataset.replace(pictures=pictures_in(root, dataset.ids))


def read_album(
    root: Path, files: Sequence[Path], path: Path | None, overrides: Overrides, has_labels: bool
) -> tuple[ClassTable | None, np.ndarray, np.ndarray | None]:
    """Reads [SPLIT/]CLASS/... below `root`, with the class table at `path` if there is one.

    Args:
        has_labels: whether a table labels the photos, so that a folder need not name a class.

    Returns:
        The classes, each file's label, and which files train if the album is split.
    """
    problems = Problems()
    folders = [file.relative_to(root).parent.parts for file in files]
    known = sorted({name for parts in folders for name in parts[:2]})
    table = gather_classes(path, problems, overrides, known) if path else None
    marked = marked_for_training(folders, table.class_names if table else ())
    depth = 1 if marked is None else 2
    named = list(dict.fromkeys(parts[:depth] for parts in folders if len(parts) >= depth))
    if has_labels and not table:
        return None, np.full(len(files), UNLABELLED), marked
    table = table or _folder_table(root, tuple(dict.fromkeys(parts[-1] for parts in named)))
    rows = label_positions([parts[-1] for parts in named], table.class_names).tolist()
    label_of = dict(zip(named, rows, strict=True))
    for parts, label in label_of.items():
        if label == NOT_FOUND and path and not has_labels:
            near = suggestion(parts[-1], table.class_names)
            problems.add(f"{root.joinpath(*parts)}: {path.name} has no class of this name.{near}")
    problems.check()
    labels = np.array([label_of.get(parts[:depth], UNLABELLED) for parts in folders])
    if marked is None:
        return table, labels, None
    marked &= [len(parts) > 1 for parts in folders]
    train = under_split(table, labels, marked)
    if unseen := [table.class_names[label] for label in np.unique(labels[marked != train])]:
        message = f"The training photos of unseen classes become test samples: {some(unseen)}."
        warnings.warn(message, ZslWarning, stacklevel=3)
    return table, labels, train


def _folder_table(root: Path, names: tuple[str, ...]) -> ClassTable:
    if not names:
        raise InputError(
            f"{root}: has neither classes.csv nor a folder of photos for each class. A table of id "
            "and class may also label the photos: call it samples.csv."
        )
    message = "There is no classes.csv, so the folders name the classes, which have no attributes."
    warnings.warn(message, ZslWarning, stacklevel=4)
    return ClassTable(names, (), np.empty((len(names), 0)))
