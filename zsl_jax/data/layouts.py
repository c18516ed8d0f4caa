"""Recognising a folder's layout, to load it; and saving in a layout."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path

from zsl_jax.data.benchmarks import releases, xlsa17
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.photos.album import photo_root
from zsl_jax.data.tables import layout as tables
from zsl_jax.data.tables.classes import Classes
from zsl_jax.data.tables.joining import reclassed
from zsl_jax.data.tables.kinds import Overrides
from zsl_jax.errors import InputError, ZslWarning, suggestion
from zsl_jax.files import PathLike, atomic_folder, expanded

_WRITERS = {"tables": tables.write, "xlsa17": xlsa17.write}


def load(
    path: PathLike,
    split: PathLike | None = None,
    *,
    classes: Classes | None = None,
    columns: Mapping[str, str] | None = None,
    photos: PathLike | None = None,
) -> Dataset:
    """Reads a folder in any layout of docs/data.md, or the built-in data for "glyphs".

    Args:
        path: the folder.
        split: for a benchmark's own release, "paper" (the default where it is known), "proposed",
            a text file that lists the unseen classes, or xlsa17's att_splits.mat. For xlsa17's own
            files, another file of splits, such as "sent_splits.mat"; "att_splits.mat:att" also
            chooses the table of attributes.
        classes: a file or a DataFrame of classes, to join by name in place of the data's own.
        columns: how to read some columns, as for `read_classes`. A column of samples.csv may be
            a number, the class, the id or the event, or be ignored.
        photos: the folder of the samples' photos, if it has moved since they were embedded.

    Returns:
        The samples and their classes. Features stay on disk until they are needed.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"Data is a folder's path, not a {type(path).__name__}. From arrays or DataFrames, "
            "make a Dataset(features, labels, attributes, seen)."
        )
    folder = expanded(path)
    layout = "glyphs" if path == "glyphs" else _layout(folder)
    if layout is None:
        raise InputError(f"{folder}: {_why_no_data(folder)}")
    if split is not None and layout in ("glyphs", "tables"):
        mend = "Only a benchmark's release or xlsa17 files take one."
        raise InputError(f"{path}: has a split of its own. {mend}")
    if layout == "tables":
        source = expanded(classes) if isinstance(classes, str | os.PathLike) else classes
        dataset = tables.read(folder, source, overrides := Overrides(columns))
        overrides.check_used()
    elif layout == "glyphs":
        from zsl_jax.data.glyphs.letters import glyphs

        dataset = reclassed(glyphs(), classes, columns)
    elif layout == "release" and (read_release := releases.find_reader(folder)):
        dataset = reclassed(read_release(folder).split(split), classes, columns)
    else:
        dataset = reclassed(xlsa17.read(folder, split), classes, columns)
    return dataset if photos is None else _with_photos(dataset, expanded(photos).absolute())


def holds_data(folder: Path) -> bool:
    """Whether the folder is meant for `load`, even if some of its files are missing."""
    return _layout(folder) is not None


def _layout(folder: Path) -> str | None:
    if not folder.is_dir():
        return None
    has_matrix = (folder / tables.FEATURES).exists()
    mat_files = [(folder / name).exists() for name in (xlsa17.FEATURES, xlsa17.SPLITS)]
    table = tables.find_table(folder, "classes") if has_matrix else None
    if table and table.suffix != ".txt":  # A release has a classes.txt too.
        if all(mat_files):
            raise InputError(f"{folder}: holds both tables and xlsa17 files. Keep them apart.")
        return "tables"
    if not all(mat_files) and releases.find_reader(folder):
        return "release"
    if any(mat_files):
        return "xlsa17"
    return "tables" if has_matrix or tables.find_table(folder, "samples") else None


def _why_no_data(folder: Path) -> str:
    if folder.is_file():
        return "is a file. Name the folder that holds the data."
    if not folder.is_dir():
        beside = (path.name for path in folder.parent.glob("*/"))
        return f"there is no such folder.{suggestion(folder.name, ['glyphs', *beside])}"
    return (
        "holds no data of a known layout: features.npy with samples.csv and classes.csv, "
        "res101.mat with att_splits.mat, or a benchmark's own release. If it holds photos, run "
        "`zsl-jax embed` on it first."
    )


def _with_photos(dataset: Dataset, album: Path) -> Dataset:
    root = photo_root(album) if album.is_dir() else album
    if not any((root / name).is_file() for name in dataset.ids):
        raise InputError(f"{root}: holds none of the data's photos, such as {dataset.ids[0]}.")
    return dataset.replace(pictures=tables.pictures_in(root, dataset.ids))


def save(dataset: Dataset, folder: PathLike, layout: str = "tables") -> None:
    """Writes a dataset so that `load` reads it.

    Args:
        dataset: what to write.
        folder: a new or empty one, which appears whole or not at all.
        layout: "tables" or "xlsa17".
    """
    if layout not in _WRITERS:
        raise InputError(
            f"The layout is 'tables' or 'xlsa17', not {layout!r}.{suggestion(layout, _WRITERS)}"
        )
    if layout == "xlsa17" and dataset.legend.is_typed:
        message = "xlsa17 files keep the numbers, but not the columns' kinds or the classes' forms."
        warnings.warn(f"{message} Fit on the tables layout.", ZslWarning, stacklevel=2)
    with atomic_folder(folder) as scratch:
        _WRITERS[layout](dataset, scratch)
