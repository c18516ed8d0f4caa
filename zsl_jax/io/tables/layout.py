"""The tables layout: features.npy, with samples and classes as spreadsheets."""

import itertools
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from zsl_jax.data import npy
from zsl_jax.data.class_sets import with_attributes
from zsl_jax.data.class_table import Classes, ClassTable, class_cells
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.folders import FEATURES, find_table, require_table
from zsl_jax.data.legend import Column, Legend
from zsl_jax.data.names import NOT_FOUND, UNKNOWN, folded, photo_id, some
from zsl_jax.data.record import FORMAT, RECORD, Record, read_record
from zsl_jax.data.rows import is_mapped
from zsl_jax.data.samples import Samples, column, event_column, row_numbers
from zsl_jax.data.taxa import label_positions
from zsl_jax.errors import InputError, warn
from zsl_jax.files import expanded, naming, unescape_formula, write_csv, write_text
from zsl_jax.io.tables.classes import gather_classes
from zsl_jax.io.tables.columns import read_known, take_known
from zsl_jax.io.tables.joining import as_dataset, own_split, under_split
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.samples import feature_values, find_features, take_split
from zsl_jax.io.tables.sheet import CLASS, Problems, Sheet
from zsl_jax.io.tables.values import is_number

_MOST_GAPS = 0.5


def read_folder(
    folder: Path, classes: Classes | None, columns: Mapping[str, str] | None
) -> Dataset:
    """As `read`, and refuses a kind that is given for a column which no table has."""
    overrides = Overrides(columns)
    source = expanded(classes) if isinstance(classes, str | os.PathLike) else classes
    dataset = read(folder, source, overrides)
    overrides.check_used()
    return dataset


def read(folder: Path, classes: Classes | None, overrides: Overrides) -> Dataset:
    """Reads the layout, reporting the problems of all its tables at once.

    Args:
        classes: a class table to read instead of the folder's own.
    """
    problems, record, is_own = Problems(), read_record(folder / RECORD), classes is None
    stored = (record.columns or {}) if (folder / RECORD).exists() else None
    source = require_table(folder, "classes") if is_own else classes
    where = source.name if isinstance(source, Path) else "the class table"
    sheet = Sheet(require_table(folder, "samples"), None, (*CLASS, "id"), problems, overrides)
    place = sheet.take(*CLASS)
    if isinstance(source, ClassTable):
        table = source
    else:
        # If no column of the samples is called class, any column of words may hold the classes.
        worded = (cells for cells in sheet.columns.values() if not is_number(cells[0]))
        named = itertools.chain(*worded) if place is None else sheet.columns[place]
        table = gather_classes(
            source, problems, overrides, sorted({*named}), stored if is_own else None
        )
    if not (is_own or table.attribute_names) and (own := find_table(folder, "classes")):
        # A table of names and descriptions adds to the data's own.
        known = gather_classes(own, problems, Overrides(None), table.class_names, stored)
        table = with_attributes(table, known)
    place = sheet.find("class", table.class_names, rival=0) if place is None else place
    place = sheet.require(*CLASS) if place is None else place
    unknown = UNKNOWN.difference(map(folded, table.class_names))
    sheet.rewrite(
        place, {cell: "" for cell in set(sheet.columns[place]) if folded(cell) in unknown}
    )
    labels = sheet.join(place, table.class_names, where, label_positions)
    samples = _samples(sheet, folder)
    per_sample = _sample_attributes(folder, samples.ids, table, problems, is_own)
    problems.check()
    train = samples.train if is_own else under_split(table, labels, samples.train)
    features, gaps = samples.features, np.zeros((len(labels), 0), bool)
    if not is_mapped(features):
        features, gaps = np.nan_to_num(features), np.isnan(np.asarray(features))
    with naming(folder):
        filled = samples.replace(features=features, train=train)
        notes = tuple(problems.notes)
        dataset = as_dataset(filled, table, labels, notes, per_sample, record.standardise)
    has_gap = np.count_nonzero(gaps, axis=1) > 0
    if not has_gap.any():
        return dataset
    lacked = some(itertools.compress(samples.feature_names or (), np.count_nonzero(gaps, axis=0)))
    if has_gap.mean() > _MOST_GAPS:
        raise InputError(
            f"{sheet.path}: {has_gap.sum():,} of {len(has_gap):,} samples lack a reading of "
            f"{lacked}. Fill these in, or leave such a column out with --column=NAME=ignore."
        )
    lacking = some(itertools.compress(samples.ids, has_gap))
    warn(f"{sheet.path}: left out the samples {lacking}, which lack a reading of {lacked}.")
    return dataset.select(~has_gap)


def read_sample_table(
    table: Path, folder: Path | None, names: Sequence[str] | None, overrides: Overrides
) -> Samples:
    """Reads a data folder's samples, or with no folder a table that holds the features `names`."""
    if names is None and not (folder and (folder / FEATURES).exists()):
        raise InputError(
            f"{table}: the model's features have no names, so it cannot read them from a table. "
            "Give them as a .npy file, or fit on data whose samples.csv holds them as columns."
        )
    sheet = Sheet(table, None, ("id", *CLASS, *map(folded, names or ())), Problems(), overrides)
    samples = _samples(sheet, folder, names)
    sheet.problems.check()
    return samples


def _samples(sheet: Sheet, folder: Path | None, names: Sequence[str] | None = None) -> Samples:
    """The features are features.npy, or else the columns `names`, or else all that hold numbers."""
    record = read_record(folder / RECORD) if folder else Record(FORMAT)
    matrix = folder / FEATURES if folder and (folder / FEATURES).exists() else None
    ids, pictures = row_numbers(len(sheet)), None
    if (place := sheet.require("id") if matrix else sheet.take("id")) is not None:
        sheet.distinct(place, "id")
        ids = sheet.columns[place]
        if folder and record.photos is not None:
            # The names of files keep their Unicode untouched.
            files = [unescape_formula(row[place].strip()) for row in sheet.typed]
            pictures = pictures_in((folder / record.photos).absolute(), files)
    place = sheet.take(*CLASS)
    classes = None if place is None else column(sheet.columns[place])
    place = None if "event" in map(folded, names or ()) else sheet.take("event")
    events = None if place is None else event_column(sheet.columns[place])
    train = take_split(sheet) if folder else None
    if matrix:
        features, names = npy.map_features(matrix), record.features
        if len(sheet) != len(features):
            turned = " Transpose the features." if len(sheet) == features.shape[1] else ""
            sheet.problems.add(
                f"{sheet.path}: lists {len(sheet)} samples, but {FEATURES} has {len(features)} "
                f"rows. They must match row for row.{turned}"
            )
    elif names is not None:
        columns = take_known(sheet, list(map(Column, names)), "the model's features")
        features = feature_values(sheet, columns)
    else:
        columns = find_features(sheet)
        features, names = feature_values(sheet, columns), [c.name for c in columns.values()]
    return Samples(
        features=features,
        ids=ids,
        classes=classes,
        train=train,
        pictures=pictures,
        events=events,
        backbone=record.backbone,
        feature_names=None if names is None else tuple(names),
        guessed_events=events is not None and _are_guessed(record, events, ids),
        boxed=record.boxed,
        faults=record.faults(len(ids)),
    )


def _are_guessed(record: Record, events: np.ndarray, ids: Sequence[str]) -> bool:
    """Before format 3, only their names show it: `embed` called an event by its first photo."""
    if record.format >= 3:
        return record.guessed_events
    return record.photos is not None and set(events) <= {"", *ids}


def read_ids(path: Path) -> list[str]:
    """A table's column of ids."""
    sheet = Sheet(path, None, ("id",), Problems())
    ids = sheet.columns[sheet.require("id")]
    sheet.problems.check()
    return ids


def pictures_in(photos: Path, ids: Sequence[str]) -> np.ndarray:
    """Each sample's picture, in a folder of them."""
    return np.array([f"{photos}/{photo_id(name)}" for name in ids], object)


def _sample_attributes(
    folder: Path, ids: Sequence[str], table: ClassTable, problems: Problems, is_own: bool
) -> np.ndarray | None:
    """Unlisted samples get unknown values. Another class table may have no use for any."""
    if (path := find_table(folder, "sample_attributes")) is None:
        return None
    sheet = Sheet(path, None, ("id",), problems)
    place, legend = sheet.require("id"), table.legend.spelled_out(table.attribute_names)
    wanted = {folded(each.name) for each in legend.sources}
    if not is_own and wanted != set(map(folded, sheet.header.values())):
        return None
    sheet.distinct(place, "id")
    rows = sheet.join(place, ids, "the samples' table")
    _, values = read_known(sheet, legend, table.attribute_names)
    matrix = np.full((len(ids), values.shape[1]), np.nan)
    matrix[rows[rows != NOT_FOUND]] = values[rows != NOT_FOUND]
    return matrix


def write(dataset: Dataset, folder: Path) -> None:
    """Writes the layout as UTF-8 CSV files, with numbers at full precision."""
    npy.write_features(folder / FEATURES, dataset.features)
    rows = class_cells(dataset)
    write_csv(folder / "classes.csv", next(rows), rows)
    classes = np.array([*dataset.class_names, ""], object)[dataset.labels]
    samples = {"id": dataset.ids, "class": classes.tolist()}
    # Without the column, moving a class between seen and unseen is an edit of one cell.
    if own_split(dataset) is not None:
        samples["split"] = np.where(dataset.train, "train", "test").tolist()
    if dataset.events is not None:
        samples["event"] = dataset.events.tolist()
    write_csv(folder / "samples.csv", list(samples), zip(*samples.values(), strict=True))
    columns = dataset.legend.spelled_out(dataset.attribute_names).columns
    if (values := dataset.sample_attributes) is not None:
        traits = Legend(tuple(column for column in columns if column.attribute_names))
        rows = class_cells(ClassTable(dataset.ids, dataset.attribute_names, values, None, traits))
        write_csv(folder / "sample_attributes.csv", ["id", *next(rows)[1:]], rows)
    kinds, photos = {column.name: column.kind for column in columns}, _photos_folder(dataset)
    record = Record(
        format=FORMAT,
        backbone=dataset.backbone,
        photos=photos,
        columns=kinds,
        features=dataset.feature_names,
        standardise=dataset.standardise,
        guessed_events=dataset.guessed_events,
        boxed=dataset.boxed,
        blank=tuple(np.flatnonzero(dataset.has_fault("blank")).tolist()),
    )
    write_text(folder / RECORD, json.dumps(msgspec.to_builtins(record), indent=2) + "\n")


def _photos_folder(dataset: Dataset) -> str | None:
    """The folder in which each id is its picture's path, if there is one."""
    if dataset.pictures is None or dataset.pictures.ndim != 1 or not len(dataset):
        return None
    paths = [Path(picture).as_posix() for picture in dataset.pictures]
    folder = paths[0].removesuffix(f"/{photo_id(dataset.ids[0])}")
    if paths != [f"{folder}/{photo_id(name)}" for name in dataset.ids]:
        return None
    return str(Path(folder).absolute())
