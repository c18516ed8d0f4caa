"""What all releases have in common: finding their features, and splitting their classes."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from zsl_jax.data import npy
from zsl_jax.data.benchmarks import xlsa17
from zsl_jax.data.benchmarks.mat import MatFile, from_one
from zsl_jax.data.benchmarks.text import read_lines
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import NOT_FOUND, positions, some
from zsl_jax.data.tables import layout as tables
from zsl_jax.data.tables.record import RECORD, read_record
from zsl_jax.data.tables.samples import read_sheet
from zsl_jax.data.tables.sheet import Problems
from zsl_jax.errors import InputError, suggestion
from zsl_jax.files import PathLike, expanded, naming


@dataclasses.dataclass(frozen=True)
class Release:
    """A dataset in which no class is seen yet, and the unseen classes of each named split."""

    dataset: Dataset
    splits: Mapping[str, Sequence[str] | Sequence[int]]

    def split(self, split: PathLike | None) -> Dataset:
        """Applies a named split (by default the first), a list of classes or an att_splits.mat."""
        split = next(iter(self.splits)) if split is None else split
        data, notes = self.dataset, list(self.dataset.notes)
        train = None
        if split in self.splits:
            unseen = self._classes(self.splits[str(split)], f"The {split} split")
        elif not (path := expanded(split)).is_file():
            raise InputError(
                f"The split is {some(self.splits)}, or a file that lists the unseen classes, but "
                f"not {str(split)!r}.{suggestion(str(split), self.splits)}"
            )
        elif path.suffix == ".mat":
            unseen, train = self._lists(path)
        else:
            unseen = self._classes(read_lines(path), str(split))
        if split == "proposed":
            notes.append(
                "All samples of the proposed split's seen classes train. For its lists of "
                "samples, give the path of att_splits.mat as the split."
            )
        seen = ~np.isin(np.arange(len(data.seen)), unseen)
        return data.replace(seen=seen, train=train, notes=notes)

    def _classes(self, unseen: Sequence[str] | Sequence[int], source: str) -> np.ndarray:
        names = self.dataset.class_names
        if not all(isinstance(entry, str) for entry in unseen):
            return from_one(np.array(unseen), len(names), source)
        return find_all(list(map(str, unseen)), names, source, "classes")

    def _lists(self, path: Path) -> tuple[np.ndarray, np.ndarray]:
        lists = MatFile(path, *xlsa17.LISTS)
        labels = self.dataset.labels
        rows = lists.indices("test_unseen_loc", len(labels))
        unseen = np.unique(labels[rows])
        train = xlsa17.training(lists, len(labels))
        if np.isin(labels, unseen).sum() != len(rows) or train[rows].any():
            raise InputError(f"{path}: its lists count samples in another order than this release.")
        return unseen, train


def find_all(names: Sequence[str], known: Sequence[str], source: str, things: str) -> np.ndarray:
    """Each name's index in `known`, where all must be."""
    found = positions(names, known)
    if missing := list(dict.fromkeys(itertools.compress(names, found == NOT_FOUND))):
        raise InputError(
            f"{source} names {things} that the release lacks: {some(missing)}."
            + suggestion(missing[0], known)
        )
    return found


@dataclasses.dataclass(frozen=True)
class Features:
    """Features that came apart from the annotations, with their photos' names if known."""

    path: Path
    values: np.ndarray
    files: list[str] | None
    backbone: str | None = None

    def rows_in(self, files: Sequence[str]) -> tuple[np.ndarray, list[str]]:
        """Each feature row's index in the release's `files`, and notes on the join."""
        if self.files is None:
            if len(self.values) != len(files):
                raise InputError(
                    f"{self.path}: has {len(self.values)} samples, but the release {len(files)}. "
                    "Name each row's photo in the id column of a samples.csv beside it."
                )
            return np.arange(len(files)), [
                f"{self.path.name} is taken to be in the release's order."
            ]
        rows = find_all(_keys(self.files), _keys(files), str(self.path), "photos")
        absent = len(files) - len(rows)
        return rows, [f"{absent} samples have no features and are left out."] if absent else []


def find_features(folder: Path) -> Features:
    """The features in features.npy or res101.mat."""
    if (path := folder / tables.FEATURES).exists():
        values, files = npy.map_features(path), None
        if table := tables.find_table(folder, "samples"):
            problems = Problems()
            sheet = read_sheet(table, ("id",), problems)
            files = sheet.columns[sheet.require("id")]
            problems.check()
        backbone = read_record(folder / RECORD).backbone
        if files is not None and len(files) != len(values):
            raise InputError(
                f"{table}: lists {len(files)} samples, but {path.name} has {len(values)}."
            )
        return Features(path, values, files, backbone)
    if (path := folder / xlsa17.FEATURES).exists():
        mat = MatFile(path, "features", "image_files")
        files = mat.texts("image_files")
        return Features(path, mat.rows("features", len(files), "image files"), files)
    raise InputError(
        f"{folder}: holds annotations but no features. Add {tables.FEATURES}, with a samples.csv "
        f"whose id column names each row's photo, or xlsa17's {xlsa17.FEATURES}."
    )


def join(
    folder: Path,
    files: Sequence[str],
    labels: np.ndarray,
    attributes: np.ndarray,
    names: tuple[Sequence[str], Sequence[str]],
    sample_attributes: np.ndarray | None = None,
    features: Features | None = None,
) -> Dataset:
    """The annotated samples that have features. `names` are the classes' and the attributes'."""
    features = features or find_features(folder)
    rows, notes = features.rows_in(files)
    ids = xlsa17.number_repeats(list(files))
    order = np.argsort(rows)  # xlsa17's lists count samples in the release's order.
    with naming(folder):
        dataset = Dataset(
            features.values,
            labels[rows],
            attributes,
            np.zeros(len(attributes), bool),
            class_names=names[0],
            attribute_names=names[1],
            ids=[ids[row] for row in rows],
            sample_attributes=None if sample_attributes is None else sample_attributes[rows],
            backbone=features.backbone,
            notes=notes,
        )
    return dataset if (np.diff(rows) > 0).all() else dataset.select(order)


def file_name(path: str) -> str:
    """The last part of a path from any machine."""
    return path.replace("\\", "/").rpartition("/")[2]


def _keys(files: Sequence[str]) -> list[str]:
    return xlsa17.number_repeats([file_name(file) for file in files])
