"""Loading and saving a dataset's folder.

The readers of tables and photos are imported only when needed, so a benchmark loads without them.
"""

import dataclasses
import itertools
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from zsl_jax.data.benchmarks import releases, xlsa17
from zsl_jax.data.class_table import Classes, ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.file_kinds import MATRICES, READINGS, TABLES, what_else
from zsl_jax.data.folders import files_below, find_table, holds_runs
from zsl_jax.data.layouts import layout_of
from zsl_jax.errors import InputError, ZslWarning, suggestion, warn
from zsl_jax.files import PathLike, atomic_folder, expanded

_READ = (*READINGS, *MATRICES, ".mat")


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
        path: the folder. With `classes` it may be a table of samples, and for xlsa17 it may be the
            file of features.
        split: for a benchmark's own release, "paper" (the default where it is known), "proposed",
            a text file that lists the unseen classes, or xlsa17's att_splits.mat. For xlsa17's own
            files, another file of splits, such as "sent_splits.mat"; "att_splits.mat:att" also
            chooses the table of attributes.
        classes: a file or a DataFrame of classes, to join by name in place of the data's own.
        columns: how to read some columns, as for `read_classes`. A column of samples.csv may be
            a number, the class, id, event, time or sensor, or be ignored.
        photos: the folder of the samples' photos, if it has moved since they were embedded.

    Returns:
        The samples and their classes. Features stay on disk until they are needed.
    """
    dataset = read_dataset(path, split, classes, columns)
    if photos is not None:
        from zsl_jax.io.photos.album import with_photos

        dataset = with_photos(dataset, expanded(photos).absolute())
    return dataset


def read_dataset(
    path: PathLike,
    split: PathLike | None,
    classes: Classes | None,
    columns: Mapping[str, str] | None,
    labels: Any = None,
) -> Dataset:
    """As `load`, with any `labels` for its samples to train on."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"Data is a folder's path, not a {type(path).__name__}. From arrays or DataFrames, "
            "make a Dataset(features, labels, attributes, seen)."
        )
    source = expanded(path)
    if source.is_file() and source == find_table(source.parent, "samples"):
        source = source.parent
    layout = "glyphs" if path == "glyphs" else _layout_of(source, split, classes)
    if layout is None:
        raise InputError(_why_no_data(source))
    if split is not None and layout in ("glyphs", "tables", "runs"):
        mend = "Only a benchmark's release or xlsa17 files take one."
        raise InputError(f"{path}: has a split of its own. {mend}")
    if layout not in ("tables", "runs"):
        return amended(_benchmark(layout, source, split), classes, columns, labels)
    from zsl_jax.io.photos.listed import find_listing
    from zsl_jax.io.tables import layout as tables, runs
    from zsl_jax.io.tables.kinds import Overrides

    if source.is_dir() and (listing := find_listing(source, columns)):
        raise InputError(
            f"{listing}: lists photos, which have no features yet. Give their folder to `fit` or "
            "`embed`. If the table's numbers are the features, add --column=NAME=number."
        )
    overrides, read = Overrides(columns), runs.read if layout == "runs" else tables.read
    classes = expanded(classes) if isinstance(classes, str | os.PathLike) else classes
    dataset = read(source, classes, overrides, labels)
    overrides.check_used()
    return dataset


def amended(
    dataset: Dataset, classes: Classes | None, columns: Mapping[str, str] | None, labels: Any
) -> Dataset:
    """The dataset with another class table and with further labels, if they are given."""
    if classes is not None or (columns and labels is None):
        from zsl_jax.io.tables.joining import reclassed

        dataset, columns = reclassed(dataset, classes, columns), None
    if labels is None:
        return dataset
    from zsl_jax.io.relabelling import labelled_to_train
    from zsl_jax.io.tables.kinds import Overrides

    table, own = dataclasses.replace(ClassTable.of(dataset), seen=dataset.seen), dataset.labels
    table, rows, train = labelled_to_train(dataset, table, own, labels, Overrides(columns))
    return dataset.replace(labels=rows, seen=table.seen, train=train)


def is_sample_table(path: Path, classes: Classes | None) -> bool:
    """Whether a file is a table of samples, and not of classes."""
    suffix = path.suffix.lower()
    is_told = classes is not None or path.stem.lower() == "samples" or suffix not in TABLES
    return suffix in READINGS and is_told


def _layout_of(source: Path, split: PathLike | None, classes: Classes | None) -> str | None:
    """Beside a folder's layouts there are runs, and lone files of samples."""
    if source.is_file():
        if source.suffix.lower() == ".mat" and "split" not in source.name.lower():
            return "xlsa17"
        return "tables" if source.suffix.lower() in READINGS and classes is not None else None
    if (layout := layout_of(source)) or not source.is_dir():
        return layout
    if split is not None and xlsa17.feature_files(source):
        return "xlsa17"
    return "runs" if holds_runs(source) else None


def _benchmark(layout: str, folder: Path, split: PathLike | None) -> Dataset:
    if layout == "glyphs":
        from zsl_jax.data.glyphs.letters import glyphs

        return glyphs()
    if layout == "release" and (read_release := releases.find_reader(folder)):
        return read_release(folder).split(split)
    return xlsa17.read(folder, split)


def _why_no_data(source: Path) -> str:
    if source.is_file():
        if source.suffix.lower() in READINGS:
            return f"{source}: is a file. Name the data's folder, or add --classes=TABLE."
        other = None if source.suffix.lower() in _READ else what_else(source)
        return other or f"{source}: is a file. Name the folder that holds the data."
    if not source.is_dir():
        near = suggestion(source.name, ["glyphs", *(each.name for each in source.parent.glob("*"))])
        return f"{source}: there is no such {'file' if source.suffix else 'folder'}.{near}"
    unread = (file for file in files_below(source) if file.suffix.lower() not in _READ)
    other = next(filter(None, map(what_else, itertools.islice(unread, 1))), None)
    return (
        f"{source}: holds no data of a known layout: samples.csv and classes.csv, perhaps with "
        "features.npy; a table for each run; res101.mat with att_splits.mat; or a benchmark's own "
        f"release. {other or 'If it holds photos, run `zsl-jax embed` on it first.'}"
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
    if layout == "xlsa17" and (dataset.events is not None or dataset.times is not None):
        warn("xlsa17 files keep no events or times. Fit on the tables layout.")
    if layout == "xlsa17" and dataset.legend.is_typed:
        message = "xlsa17 files keep the numbers, but not the columns' kinds or the classes' forms."
        warnings.warn(f"{message} Fit on the tables layout.", ZslWarning, stacklevel=2)
    with atomic_folder(folder) as scratch:
        writers[layout](dataset, scratch)
