"""The tables layout: features.npy, with samples and classes as spreadsheets."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from zsl_jax.data import npy
from zsl_jax.data.dataset import UNLABELLED, Dataset
from zsl_jax.data.names import NOT_FOUND, class_positions, folded, some
from zsl_jax.data.tables import samples as sample_table
from zsl_jax.data.tables.cells import SUFFIXES
from zsl_jax.data.tables.classes import ClassTable, gather_classes
from zsl_jax.data.tables.columns import read_known
from zsl_jax.data.tables.joining import class_fields, own_split, under_split, with_attributes
from zsl_jax.data.tables.kinds import Overrides, is_read_unaided
from zsl_jax.data.tables.orientation import CLASS
from zsl_jax.data.tables.record import RECORD, Record, read_record, write_record
from zsl_jax.data.tables.sheet import Problems, Sheet
from zsl_jax.data.tables.wording import class_cells, sample_cells
from zsl_jax.errors import InputError, suggestion
from zsl_jax.files import naming, write_csv

FEATURES = "features.npy"
_STEMS = ("classes", "samples", "sample_attributes", "features")


def find_table(folder: Path, stem: str) -> Path | None:
    """The one .csv, .tsv or .xlsx file of this name, in any letter case."""
    names = {stem + suffix for suffix in SUFFIXES}
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        raise InputError(f"{folder}: holds {some(path.name for path in found)}. Keep only one.")
    return found[0] if found else None


def lacks_classes(folder: Path) -> bool:
    """Whether it has a table of samples but none of classes."""
    return bool(find_table(folder, "samples")) and not find_table(folder, "classes")


def is_own_name(name: str) -> bool:
    """Whether the layout would read a file of this name."""
    sheets = (stem + suffix for stem in _STEMS if stem != "features" for suffix in SUFFIXES)
    return name.lower() in (FEATURES, RECORD, *sheets)


def require_table(folder: Path, stem: str) -> Path:
    """As `find_table`, for a table that must be there."""
    if (path := find_table(folder, stem)) is None:
        near = suggestion(f"{stem}.csv", (p.name for p in folder.iterdir() if p.stem not in _STEMS))
        raise InputError(f"{folder}: {stem}.csv (or .tsv or .xlsx) is missing.{near}")
    return path


def read(
    folder: Path, classes: Path | ClassTable | None = None, columns: Mapping[str, str] | None = None
) -> Dataset:
    """Reads the layout, reporting the problems of all its tables at once.

    Args:
        classes: a class table to read instead of the folder's own.
        columns: the kinds of some columns, of the classes or of the samples.
    """
    problems, record, is_own = Problems(), read_record(folder / RECORD), classes is None
    overrides = Overrides(columns, record.columns if is_own else None)
    source = require_table(folder, "classes") if classes is None else classes
    if isinstance(source, Path):
        table = gather_classes(source, problems, overrides, is_own and (folder / RECORD).exists())
    else:
        table = source
    if not (is_own or table.attribute_names) and (own := find_table(folder, "classes")):
        # A table of names and descriptions adds to the data's own.
        known = gather_classes(own, problems, Overrides(None, record.columns), exact_names=True)
        table = with_attributes(table, known)
    sheet = sample_table.read_sheet(require_table(folder, "samples"), (*CLASS, "id"), problems)
    id_column = sheet.require("id") if (folder / FEATURES).exists() else sheet.take("id")
    ids = sample_table.ids_of(sheet, id_column)
    where = source.name if isinstance(source, Path) else "the class table"
    labels = sheet.join(sheet.require(*CLASS), table.class_names, where, class_positions)
    train = sample_table.take_split(sheet)
    features = read_features(folder, sheet, record, overrides)
    per_sample = _sample_attributes(folder, ids, table, problems, is_own)
    overrides.check_used()
    problems.check()
    train = train if is_own else under_split(table, labels, train)
    with naming(folder):
        return Dataset(
            features.values,
            **class_fields(table, labels, train, features.notes),
            ids=ids,
            sample_attributes=per_sample,
            backbone=record.backbone,
            pictures=pictures_in(
                record.photos, ids if id_column is None else sheet.as_typed(id_column)
            ),
            feature_names=features.names,
            standardise=record.standardise,
        )


def read_features(
    folder: Path, sheet: Sheet, record: Record, overrides: Overrides
) -> sample_table.Features:
    """From features.npy, or if there is none from the columns of the samples' table."""
    if not (folder / FEATURES).exists():
        return sample_table.new_features(sheet, overrides)
    features = npy.map_features(folder / FEATURES)
    if len(sheet) != len(features):
        turned = " Transpose the features." if len(sheet) == features.shape[1] else ""
        sheet.problems.add(
            f"{sheet.path}: lists {len(sheet)} samples, but {FEATURES} has {len(features)} "
            f"rows. They must match row for row.{turned}"
        )
    return sample_table.Features(features, record.features)


def pictures_in(photos: str | None, ids: Sequence[str]) -> np.ndarray | None:
    """Each sample's picture, if there is a folder of them."""
    return None if photos is None else np.array([f"{photos}/{name}" for name in ids], object)


def _sample_attributes(
    folder: Path, ids: Sequence[str], table: ClassTable, problems: Problems, is_own: bool
) -> np.ndarray | None:
    """Unlisted samples get unknown values. Another class table may have no use for any."""
    if (path := find_table(folder, "sample_attributes")) is None:
        return None
    sheet = sample_table.read_sheet(path, ("id",), problems)
    column, legend = sheet.require("id"), table.legend.spelled_out(table.attribute_names)
    wanted = {folded(each.name) for each in legend.sources}
    if not is_own and wanted != set(map(folded, sheet.header.values())):
        return None
    sheet.distinct(column, "id")
    rows = sheet.join(column, ids, "the samples' table")
    values = read_known(sheet, legend).values
    matrix = np.full((len(ids), values.shape[1]), np.nan)
    matrix[rows[rows != NOT_FOUND]] = values[rows != NOT_FOUND]
    return matrix


def write(dataset: Dataset, folder: Path) -> None:
    """Writes the layout as UTF-8 CSV files, with numbers at full precision."""
    npy.write_features(folder / FEATURES, dataset.features)
    rows = class_cells(ClassTable.of(dataset))
    write_csv(folder / "classes.csv", next(rows), rows)
    classes = [
        "" if label == UNLABELLED else dataset.class_names[label] for label in dataset.labels
    ]
    columns = {"id": dataset.ids, "class": classes}
    # Without the column, moving a class between seen and unseen is an edit of one cell.
    if own_split(dataset) is not None:
        columns["split"] = np.where(dataset.train, "train", "test").tolist()
    write_csv(folder / "samples.csv", list(columns), zip(*columns.values(), strict=True))
    legend = dataset.legend.spelled_out(dataset.attribute_names)
    if dataset.sample_attributes is not None:
        rows = sample_cells(legend, dataset.ids, dataset.sample_attributes)
        write_csv(folder / "sample_attributes.csv", next(rows), rows)
    kinds: dict[str, str] = {column.name: column.kind for column in legend.columns}
    record = Record(
        dataset.backbone, _photos_folder(dataset), kinds, dataset.feature_names, dataset.standardise
    )
    if is_read_unaided(dataset.legend, dataset.attributes):
        record.columns = None
    write_record(folder / RECORD, record)


def _photos_folder(dataset: Dataset) -> str | None:
    """The folder in which each id is its picture's path, if there is one."""
    if dataset.pictures is None or dataset.pictures.ndim != 1 or not len(dataset):
        return None
    paths = [Path(picture).as_posix() for picture in dataset.pictures]
    folder = paths[0].removesuffix(f"/{dataset.ids[0]}")
    if any(path != f"{folder}/{id_}" for path, id_ in zip(paths, dataset.ids, strict=True)):
        return None
    return str(Path(folder).absolute())
