"""Loading and saving a dataset's folder.

The readers of tables and photos are imported only when needed, so a benchmark loads without them.
"""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path

from zsl_jax.data.benchmarks import releases, xlsa17
from zsl_jax.data.class_table import Classes
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.layouts import layout_of
from zsl_jax.errors import InputError, ZslWarning, suggestion
from zsl_jax.files import PathLike, atomic_folder, expanded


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
    layout = "glyphs" if path == "glyphs" else layout_of(folder)
    if layout is None:
        raise InputError(f"{folder}: {_why_no_data(folder)}")
    if split is not None and layout in ("glyphs", "tables"):
        mend = "Only a benchmark's release or xlsa17 files take one."
        raise InputError(f"{path}: has a split of its own. {mend}")
    if layout == "tables":
        from zsl_jax.io.tables.layout import read_folder

        dataset = read_folder(folder, classes, columns)
    else:
        dataset = _benchmark(layout, folder, split)
        if classes is not None or columns:
            from zsl_jax.io.tables.joining import reclassed

            dataset = reclassed(dataset, classes, columns)
    if photos is not None:
        from zsl_jax.io.photos.album import with_photos

        dataset = with_photos(dataset, expanded(photos).absolute())
    return dataset


def _benchmark(layout: str, folder: Path, split: PathLike | None) -> Dataset:
    if layout == "glyphs":
        from zsl_jax.data.glyphs.letters import glyphs

        return glyphs()
    if layout == "release" and (read_release := releases.find_reader(folder)):
        return read_release(folder).split(split)
    return xlsa17.read(folder, split)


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


def save(dataset: Dataset, folder: PathLike, layout: str = "tables") -> None:
    """Writes a dataset so that `load` reads it.

    Args:
        dataset: what to write.
        folder: a new or empty one, which appears whole or not at all.
        layout: "tables" or "xlsa17".
    """
    from zsl_jax.io.tables import layout as tables

    writers = {"tables": tables.write, "xlsa17": xlsa17.write}
    if layout not in writers:
        raise InputError(
            f"The layout is 'tables' or 'xlsa17', not {layout!r}.{suggestion(layout, writers)}"
        )
    if layout == "xlsa17" and dataset.legend.is_typed:
        message = "xlsa17 files keep the numbers, but not the columns' kinds or the classes' forms."
        warnings.warn(f"{message} Fit on the tables layout.", ZslWarning, stacklevel=2)
    with atomic_folder(folder) as scratch:
        writers[layout](dataset, scratch)
