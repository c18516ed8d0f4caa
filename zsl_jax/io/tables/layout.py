"""The tables layout: features.npy, with samples and classes as spreadsheets."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from zsl_jax.data import npy
from zsl_jax.data.class_sets import with_attributes
from zsl_jax.data.class_table import Classes, ClassTable, class_cells
from zsl_jax.data.dataset import UNLABELLED, Dataset
from zsl_jax.data.folders import FEATURES, find_matrix, find_table, require_table
from zsl_jax.data.legend import Legend
from zsl_jax.data.matrices import read_matrix
from zsl_jax.data.names import NOT_FOUND, UNKNOWN, folded, photo_id, some
from zsl_jax.data.record import FORMAT, RECORD, Record, read_record
from zsl_jax.data.rows import is_mapped
from zsl_jax.data.samples import Samples
from zsl_jax.data.taxa import label_positions
from zsl_jax.errors import InputError, warn
from zsl_jax.files import naming, unescape_formula, write_csv, write_text
from zsl_jax.io.labels import Labels
from zsl_jax.io.relabelling import labelled_to_train
from zsl_jax.io.tables.classes import gather_classes
from zsl_jax.io.tables.clocks import is_stamp, take_clock
from zsl_jax.io.tables.columns import read_known
from zsl_jax.io.tables.features import without_counters
from zsl_jax.io.tables.joining import as_dataset, own_split, under_split
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.logs import sample_sheet
from zsl_jax.io.tables.samples import Wanted, described, read_rows, take_event
from zsl_jax.io.tables.sheet import CLASS, Problems, Sheet
from zsl_jax.io.tables.values import is_number
from zsl_jax.io.tables.vectors import are_of_vector

_MOST_GAPS = 0.5


def read(
    source: Path, classes: Classes | None, overrides: Overrides, given: Labels | None = None
) -> Dataset:
    """Reads the layout's folder, or a lone table of samples, with all their problems at once.

    Args:
        classes: a class table to read instead of the folder's own.
        given: labels to train on, with which the table needs no column of classes.
    """
    folder = source if source.is_dir() else None
    problems, record, is_own = Problems(), _record_in(folder), classes is None
    stored = (record.columns or {}) if folder and (folder / RECORD).exists() else None
    classes = require_table(source, "classes") if is_own else classes
    path = require_table(folder, "samples") if folder else source
    has_readings = not (folder and find_matrix(folder))
    sheet = sample_sheet(path, (*CLASS, "id"), problems, overrides, has_readings)
    place = sheet.take(*CLASS)
    if isinstance(classes, ClassTable):
        table = classes
    else:
        # If no column of the samples is called class, any column of words may hold the classes.
        worded = (at for at in sheet.header if _is_word(sheet.top(at)[0]))
        named = {
            cell for at in (worded if place is None else [place]) for cell in sheet.columns[at]
        }
        table = gather_classes(
            classes, problems, overrides, sorted(named), stored if is_own else None
        )
    if folder and not (is_own or table.attribute_names) and (own := find_table(folder, "classes")):
        # A table of names and descriptions adds to the data's own.
        known = gather_classes(own, problems, Overrides(None), table.class_names, stored)
        table = with_attributes(table, known)
    place = sheet.find("class", table.class_names, rival=0) if place is None else place
    place = sheet.require(*CLASS) if place is None and given is None else place
    samples = _samples(sheet, folder, place, None, has_split=True)
    where = classes.name if isinstance(classes, Path) else "the class table"
    labels = labels_in(sheet, place, table, where)
    per_sample = (
        _sample_attributes(folder, samples.ids, table, problems, is_own) if folder else None
    )
    problems.check()
    if has_readings:
        samples = without_counters(samples, overrides, problems)
    if not is_own:
        samples = samples.replace(train=under_split(table, labels, samples.train))
    if given is not None:
        table, labels, train = labelled_to_train(samples, table, labels, given, overrides)
        samples = samples.replace(train=train)
    path, notes = path if has_readings else source, problems.notes
    return without_gaps(path, samples, table, labels, notes, per_sample, record.standardise)


def _is_word(cell: str) -> bool:
    return not (is_number(cell) or is_stamp(cell))


def labels_in(sheet: Sheet, place: int | None, table: ClassTable, where: str) -> np.ndarray:
    """Each sample's row of the class table. A word such as "unknown" is no label."""
    if place is None:
        return np.full(len(sheet), UNLABELLED)
    unknown = UNKNOWN.difference(map(folded, table.class_names))
    sheet.rewrite(
        place, {cell: "" for cell in set(sheet.columns[place]) if folded(cell) in unknown}
    )
    return sheet.join(place, table.class_names, where, label_positions)


def without_gaps(
    path: Path,
    samples: Samples,
    table: ClassTable,
    labels: np.ndarray,
    notes: Sequence[str],
    sample_attributes: np.ndarray | None = None,
    standardise: bool | None = None,
) -> Dataset:
    """The dataset of the samples that lack no reading."""
    features, gaps = samples.features, np.zeros((len(labels), 0), bool)
    if samples.feature_names and not is_mapped(features):
        gaps = np.isnan(features := np.asarray(features))
        features[gaps] = 0
    standardise = False if are_of_vector(samples.feature_names) else standardise
    with naming(path):
        notes = tuple(dict.fromkeys(notes))
        dataset = as_dataset(samples, table, labels, notes, sample_attributes, standardise)
    has_gap = np.asarray(gaps.any(axis=1))
    if not has_gap.any():
        return dataset
    lacked = some(itertools.compress(samples.feature_names or (), np.count_nonzero(gaps, axis=0)))
    if has_gap.mean() > _MOST_GAPS:
        raise InputError(
            f"{path}: {has_gap.sum():,} of {len(has_gap):,} samples lack a reading of "
            f"{lacked}. Fill these in, or leave such a column out with --column=NAME=ignore."
        )
    lacking = some(itertools.compress(samples.ids, has_gap))
    warn(f"{path}: left out the samples {lacking}, which lack a reading of {lacked}.")
    return dataset.select(~has_gap)


def read_sample_table(
    table: Path, folder: Path | None, names: Sequence[str], overrides: Overrides
) -> Samples:
    """Reads a data folder's samples, or with no folder a table that holds the features `names`."""
    keys, has_readings = ("id", *CLASS, *map(folded, names)), not (folder and find_matrix(folder))
    sheet = sample_sheet(table, keys, Problems(), overrides, has_readings)
    samples = _samples(sheet, folder, sheet.take(*CLASS), names, has_split=folder is not None)
    sheet.problems.check()
    return samples


def _samples(
    sheet: Sheet, folder: Path | None, class_place: int | None, names: Wanted, has_split: bool
) -> Samples:
    """The features are the folder's matrix, or else in the table."""
    record, pictures = _record_in(folder), None
    id_place = next((at for at, name in sheet.header.items() if folded(name) == "id"), None)
    if matrix := folder and find_matrix(folder):
        id_place, event_place = sheet.require("id"), take_event(sheet, names)
        samples = described(sheet, id_place, class_place, event_place, has_split)
        samples = samples.replace(features=read_matrix(matrix), feature_names=record.features)
        if len(sheet) != len(features := samples.features):
            turned = " Transpose the features." if len(sheet) == features.shape[1] else ""
            sheet.problems.add(
                f"{sheet.path}: lists {len(sheet)} samples, but {matrix.name} has {len(features)} "
                f"rows. They must match row for row.{turned}"
            )
        if record.features and (clock := take_clock(sheet, ())):
            samples = samples.replace(times=clock.times(samples.events))
    else:
        samples = read_rows(sheet, class_place, names, has_split)
    if folder and record.photos is not None and id_place is not None:
        # The names of files keep their Unicode untouched.
        files = [unescape_formula(cell.strip()) for cell in sheet.as_typed(id_place)]
        pictures = pictures_in((folder / record.photos).absolute(), files)
    events = samples.events
    return samples.replace(
        pictures=pictures,
        backbone=record.backbone,
        guessed_events=events is not None and _are_guessed(record, events, samples.ids),
        boxed=record.boxed,
        faults=record.faults(len(samples)),
    )


def _record_in(folder: Path | None) -> Record:
    return read_record(folder / RECORD) if folder else Record(FORMAT)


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
    if dataset.times is not None:
        samples["time"] = dataset.times.tolist()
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
