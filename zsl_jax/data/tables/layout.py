"""The tables layout: features.npy, with samples and classes as spreadsheets."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from zsl_jax import formats
from zsl_jax.data import limits, npy
from zsl_jax.data.dataset import UNLABELLED, Dataset
from zsl_jax.data.names import NOT_FOUND, quoted, some
from zsl_jax.data.tables.cells import SUFFIXES, read_cells
from zsl_jax.data.tables.classes import CLASS, attribute_columns, gather_classes
from zsl_jax.data.tables.sheet import HEADER, Problems, Sheet
from zsl_jax.data.tables.values import read_values
from zsl_jax.errors import InputError, suggestion
from zsl_jax.files import naming, write_csv, write_text

FEATURES, RECORD = "features.npy", "dataset.json"
_FORMAT = 1
_STEMS = ("classes", "samples", "sample_attributes", "features")
_TRAIN = {"train": True, "training": True, "test": False, "testing": False}


def find_table(folder: Path, stem: str) -> Path | None:
    """The one .csv, .tsv or .xlsx file of this name, in any letter case."""
    names = {stem + suffix for suffix in SUFFIXES}
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        raise InputError(f"{folder}: holds {some(path.name for path in found)}. Keep only one.")
    return found[0] if found else None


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


def read(folder: Path) -> Dataset:
    """Reads the layout, reporting the problems of all its tables at once."""
    features = npy.map_features(folder / FEATURES)
    problems = Problems()
    class_path = require_table(folder, "classes")
    classes = gather_classes(class_path, problems, need_split=True)
    assert classes.seen is not None
    samples = read_sheet(require_table(folder, "samples"), ("id", *CLASS), problems)
    id_column = samples.require("id")
    ids = samples.distinct(id_column, "id")
    labels = samples.join(samples.require(*CLASS), classes.class_names, class_path.name)
    train = _train(samples)
    if len(samples) != len(features):
        turned = " Transpose the features." if len(samples) == features.shape[1] else ""
        problems.add(
            f"{samples.path}: lists {len(samples)} samples, but {FEATURES} has {len(features)} "
            f"rows. They must match row for row.{turned}"
        )
    path = find_table(folder, "sample_attributes")
    per_sample = _sample_attributes(path, ids, classes.attribute_names, problems) if path else None
    problems.check()
    backbone, photos = read_record(folder / RECORD)
    pictures = [f"{photos}/{name}" for name in samples.as_typed(id_column)] if photos else None
    with naming(folder):
        return Dataset(
            features,
            labels,
            classes.attributes,
            classes.seen,
            train=train,
            class_names=classes.class_names,
            attribute_names=classes.attribute_names,
            ids=ids,
            sample_attributes=per_sample,
            backbone=backbone,
            pictures=np.array(pictures, object) if pictures else None,
        )


def read_sheet(path: Path, keys: Sequence[str], problems: Problems) -> Sheet:
    """A table with a row a sample."""
    return Sheet(path, read_cells(path, keys), keys, problems)


def _train(samples: Sheet) -> np.ndarray | None:
    if (split := samples.take("split")) is not None:
        return samples.flags(split, _TRAIN, "train or test")
    # Other columns are ignored, but ignoring a misnamed split would train on test samples.
    for column, name in samples.header.items():
        if {cell.casefold() for cell in set(samples.columns[column])} <= _TRAIN.keys():
            samples.complain(HEADER, column, f"{quoted(name)} holds a split. Name it 'split'.")
    return None


def _sample_attributes(
    path: Path, ids: Sequence[str], attribute_names: Sequence[str], problems: Problems
) -> np.ndarray:
    """Samples that the table does not list get unknown values."""
    sheet = read_sheet(path, ("id",), problems)
    column = sheet.require("id")
    sheet.distinct(column, "id")
    rows = sheet.join(column, ids, "the samples' table")
    values = read_values(sheet, attribute_columns(sheet, attribute_names))
    matrix = np.full((len(ids), values.shape[1]), np.nan)
    matrix[rows[rows != NOT_FOUND]] = values[rows != NOT_FOUND]
    return matrix


def read_record(path: Path) -> tuple[str | None, Path | None]:
    """The backbone and the photos' folder, where dataset.json gives them."""
    if not path.exists():
        return None, None
    limits.check_file(path, 1_000_000)
    try:
        record = json.loads(path.read_bytes())
        version, backbone, photos = record["format"], record.get("backbone"), record.get("photos")
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f'{path}: must be a JSON object with "format": {_FORMAT}.') from error
    with naming(path):
        formats.pending((), version)
    if not all(isinstance(value, str | None) for value in (backbone, photos)):
        raise InputError(f'{path}: "backbone" and "photos" must be text.')
    return backbone, None if photos is None else (path.parent / photos).absolute()


def write(dataset: Dataset, folder: Path) -> None:
    """Writes the layout as UTF-8 CSV files, with numbers at full precision."""
    npy.write_features(folder / FEATURES, dataset.features)
    splits = np.where(dataset.seen, "seen", "unseen").tolist()
    write_csv(
        folder / "classes.csv",
        ("class", "split", *dataset.attribute_names),
        _rows(dataset.attributes, dataset.class_names, splits),
    )
    classes = [
        "" if label == UNLABELLED else dataset.class_names[label] for label in dataset.labels
    ]
    columns = {"id": dataset.ids, "class": classes}
    # Without the column, moving a class between seen and unseen is an edit of one cell.
    if (dataset.train != (dataset.seen[dataset.labels] & (dataset.labels != UNLABELLED))).any():
        columns["split"] = np.where(dataset.train, "train", "test").tolist()
    write_csv(folder / "samples.csv", list(columns), zip(*columns.values(), strict=True))
    if dataset.sample_attributes is not None:
        write_csv(
            folder / "sample_attributes.csv",
            ("id", *dataset.attribute_names),
            _rows(dataset.sample_attributes, dataset.ids),
        )
    record = {"format": _FORMAT, "backbone": dataset.backbone, "photos": _photos_folder(dataset)}
    write_text(folder / RECORD, json.dumps(record, indent=2) + "\n")


def _rows(values: np.ndarray, *texts: Sequence[str]) -> Iterator[list[object]]:
    for row, *cells in zip(values, *texts, strict=True):
        yield [*cells, *("" if v != v else int(v) if v.is_integer() else v for v in row.tolist())]


def _photos_folder(dataset: Dataset) -> str | None:
    """The folder in which each id is its picture's path, if there is one."""
    if dataset.pictures is None or dataset.pictures.ndim != 1 or not len(dataset):
        return None
    paths = [Path(picture).as_posix() for picture in dataset.pictures]
    folder = paths[0].removesuffix(f"/{dataset.ids[0]}")
    if any(path != f"{folder}/{id_}" for path, id_ in zip(paths, dataset.ids, strict=True)):
        return None
    return str(Path(folder).absolute())
