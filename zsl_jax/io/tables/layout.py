"""The tables layout: features.npy, with samples and classes as spreadsheets."""

import itertools
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from zsl_jax.data import npy
from zsl_jax.data.class_sets import with_attributes
from zsl_jax.data.class_table import Classes, ClassTable, class_cells
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.folders import FEATURES, find_table, require_table
from zsl_jax.data.legend import Column, Legend
from zsl_jax.data.names import NOT_FOUND, class_positions, folded, photo_id, some
from zsl_jax.data.record import FORMAT, RECORD, Record, read_record
from zsl_jax.data.rows import is_mapped
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, expanded, naming, unescape_formula, write_csv, write_text
from zsl_jax.io.tables.classes import gather_classes
from zsl_jax.io.tables.columns import read_known, take_known
from zsl_jax.io.tables.joining import class_fields, own_split, under_split
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.samples import feature_values, find_features, take_split
from zsl_jax.io.tables.sheet import CLASS, Problems, Sheet
from zsl_jax.io.tables.values import UNKNOWN, is_number

_MOST_GAPS = 0.5


class Loose(NamedTuple):
    """Samples without a class table, a row each. A class is "" where there is none."""

    features: np.ndarray
    feature_names: Sequence[str] | None
    ids: list[str]
    classes: list[str]
    train: np.ndarray | None
    backbone: str | None
    pictures: np.ndarray | None
    events: list[str] | None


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
    table: Any = require_table(folder, "classes") if is_own else classes
    where = table.name if isinstance(table, Path) else "the class table"
    sheet = Sheet(require_table(folder, "samples"), None, (*CLASS, "id"), problems, overrides)
    place = sheet.take(*CLASS)
    if not isinstance(table, ClassTable):
        # If no column of the samples is called class, any column of words may hold the classes.
        worded = (cells for cells in sheet.columns.values() if not is_number(cells[0]))
        named = itertools.chain(*worded) if place is None else sheet.columns[place]
        table = gather_classes(
            table, problems, overrides, sorted({*named}), stored if is_own else None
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
    labels = sheet.join(place, table.class_names, where, class_positions)
    samples = _samples(sheet, folder)
    per_sample = _sample_attributes(folder, samples.ids, table, problems, is_own)
    problems.check()
    train = samples.train if is_own else under_split(table, labels, samples.train)
    features, has_gap = samples.features, np.zeros(len(labels), bool)
    if not is_mapped(features):
        features, has_gap = np.nan_to_num(features), np.isnan(features).any(axis=1)
    with naming(folder):
        dataset = Dataset(
            features,
            **class_fields(table, labels, train, (*problems.notes,)),
            ids=samples.ids,
            sample_attributes=per_sample,
            backbone=samples.backbone,
            pictures=samples.pictures,
            feature_names=samples.feature_names,
            standardise=record.standardise,
            events=samples.events,
        )
    if not has_gap.any():
        return dataset
    gaps = np.isnan(samples.features).any(axis=0)
    lacked = some(itertools.compress(samples.feature_names or (), gaps))
    if has_gap.mean() > _MOST_GAPS:
        raise InputError(
            f"{sheet.path}: {has_gap.sum():,} of {len(has_gap):,} samples lack a reading of "
            f"{lacked}. Fill these in, or leave such a column out with --column=NAME=ignore."
        )
    lacking = some(itertools.compress(samples.ids, has_gap))
    warn(f"{sheet.path}: left out the samples {lacking}, which lack a reading of {lacked}.")
    return dataset.select(~has_gap)


def read_loose(
    table: Path, folder: Path | None, names: Sequence[str] | None, overrides: Overrides
) -> Loose:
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


def _samples(sheet: Sheet, folder: Path | None, names: Sequence[str] | None = None) -> Loose:
    """The features are features.npy, or else the columns `names`, or else all that hold numbers."""
    record = read_record(folder / RECORD) if folder else Record(FORMAT)
    matrix = folder / FEATURES if folder and (folder / FEATURES).exists() else None
    ids, pictures = list(map(str, range(len(sheet)))), None
    if (place := sheet.require("id") if matrix else sheet.take("id")) is not None:
        sheet.distinct(place, "id")
        ids = sheet.columns[place]
        if folder and record.photos is not None:
            # The names of files keep their Unicode untouched.
            files = [unescape_formula(row[place].strip()) for row in sheet.typed]
            pictures = pictures_in((folder / record.photos).absolute(), files)
    place = sheet.take(*CLASS)
    classes = [""] * len(sheet) if place is None else sheet.columns[place]
    place = None if "event" in map(folded, names or ()) else sheet.take("event")
    events = None if place is None else sheet.columns[place]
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
    return Loose(features, names, ids, classes, train, record.backbone, pictures, events)


def read_ids(path: Path) -> list[str]:
    """A table's column of ids."""
    sheet = Sheet(path, None, ("id",), Problems())
    ids = sheet.columns[sheet.require("id")]
    sheet.problems.check()
    return ids


def read_events(
    path: PathLike, ids: Sequence[str], overrides: Overrides | None = None
) -> list[str]:
    """Each sample's event, or "", from a table of id and event. It may list other samples too."""
    sheet = Sheet(expanded(path), None, ("id", "event"), Problems(), overrides)
    known = list(dict.fromkeys([*ids, *map(photo_id, ids)]))
    place = sheet.take("event", "event id", "eventid", "sequence", "sequence id", "trigger", "run")
    if (listed := sheet.find("id", known, rival=0.5)) is None:
        raise InputError(f"{path}: has none of the samples' ids, such as {some(ids[:1])}.")
    events = sheet.columns[sheet.require("event") if place is None else place]
    pairs = zip(sheet.join_ids(listed, known, others=True), events, strict=True)
    sheet.problems.check()
    found = {known[row]: event for row, event in pairs if row != NOT_FOUND}
    return [found.get(name, found.get(photo_id(name), "")) for name in ids]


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
    column, legend = sheet.require("id"), table.legend.spelled_out(table.attribute_names)
    wanted = {folded(each.name) for each in legend.sources}
    if not is_own and wanted != set(map(folded, sheet.header.values())):
        return None
    sheet.distinct(column, "id")
    rows = sheet.join(column, ids, "the samples' table")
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
        FORMAT, dataset.backbone, photos, kinds, dataset.feature_names, dataset.standardise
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
