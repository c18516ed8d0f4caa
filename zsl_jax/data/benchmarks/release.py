"""What all releases have in common: finding their features, and splitting their classes."""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from zsl_jax.data import npy
from zsl_jax.data.benchmarks import xlsa17
from zsl_jax.data.benchmarks.mat import MatFile, from_one
from zsl_jax.data.benchmarks.splits import Splits
from zsl_jax.data.benchmarks.text import read_lines
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.folders import FEATURES, find_table
from zsl_jax.data.names import NOT_FOUND, positions, some
from zsl_jax.data.record import RECORD, read_record
from zsl_jax.errors import InputError, suggestion
from zsl_jax.files import PathLike, expanded, naming


class Features(NamedTuple):
    """A file's features, with their photos' names if known."""

    path: Path
    values: np.ndarray
    files: list[str] | None = None
    backbone: str | None = None


@dataclasses.dataclass(frozen=True)
class Release:
    """Annotations in their published order. `files` is empty where the photos have no names."""

    features: Features
    files: Sequence[str]
    labels: np.ndarray
    attributes: np.ndarray
    class_names: Sequence[str] | None
    attribute_names: Sequence[str] | None
    splits: Splits
    sample_attributes: np.ndarray | None = None

    def split(self, split: PathLike | None) -> Dataset:
        """Applies a named split (by default the first), a list of classes or an att_splits.mat."""
        split = next(iter(self.splits)) if split is None else split
        data, train = self._dataset(), None
        notes = list(data.notes)
        if split in self.splits:
            unseen = _classes(self.splits[str(split)], data.class_names, f"The {split} split")
        elif not (path := expanded(split)).is_file():
            raise InputError(
                f"The split is {some(self.splits)}, or a file that lists the unseen classes, but "
                f"not {str(split)!r}.{suggestion(str(split), self.splits)}"
            )
        elif path.suffix == ".mat":
            lists, train = xlsa17.read_lists(MatFile(path, *xlsa17.LISTS), len(data))
            tested = lists["test_unseen_loc"]
            unseen = data.labels[tested]
            if (np.isin(data.labels, unseen) != tested).any() or train[tested].any():
                raise InputError(f"{path}: lists the samples in another order than this release.")
        else:
            unseen = _classes(read_lines(path), data.class_names, str(split))
        if split == "proposed":
            notes.append(
                "All samples of the proposed split's seen classes train. For its lists of "
                "samples, give the path of att_splits.mat as the split."
            )
        seen = ~np.isin(np.arange(len(data.seen)), unseen)
        return data.replace(seen=seen, train=train, notes=notes)

    def _dataset(self) -> Dataset:
        """The samples that have features, joined by file name, with no class seen yet."""
        (path, values, named, backbone), files = self.features, self.files
        rows, notes = np.arange(len(values)), []
        if named is not None:
            rows = find_all(_keys(named), _keys(files), str(path), "photos")
        elif len(values) != len(self.labels):
            raise InputError(
                f"{path}: has {len(values)} samples, but the release {len(self.labels)}. "
                "Name each row's photo in the id column of a samples.csv beside it."
            )
        elif files:
            notes.append(f"{path.name} is taken to be in the release's order.")
        if absent := len(self.labels) - len(rows):
            notes.append(f"{absent} samples have no features and are left out.")
        ids, per_sample = xlsa17.number_repeats(files), self.sample_attributes
        with naming(path.parent):
            dataset = Dataset(
                values,
                self.labels[rows],
                self.attributes,
                np.zeros(len(self.attributes), bool),
                class_names=self.class_names,
                attribute_names=self.attribute_names,
                ids=[ids[row] for row in rows] if ids else None,
                sample_attributes=None if per_sample is None else per_sample[rows],
                backbone=backbone,
                notes=notes,
            )
        # xlsa17's lists count samples in the release's order.
        return dataset if (np.diff(rows) > 0).all() else dataset.select(np.argsort(rows))


def find_features(folder: Path) -> Features:
    """The features in features.npy or res101.mat."""
    if (path := folder / FEATURES).exists():
        values, files = npy.map_features(path), None
        if table := find_table(folder, "samples"):
            from zsl_jax.io.tables.layout import read_ids

            files = read_ids(table)
            if (count := len(files)) != len(values):
                raise InputError(f"{table}: has {count} samples, but {path.name} {len(values)}.")
        return Features(path, values, files, read_record(folder / RECORD).backbone)
    if (path := folder / xlsa17.FEATURES).exists():
        mat = MatFile(path, "features", "image_files")
        files = mat.texts("image_files")
        return Features(path, mat.rows("features", len(files), "image files"), files)
    raise InputError(
        f"{folder}: holds annotations but no features. Add {FEATURES}, with a samples.csv "
        f"whose id column names each row's photo, or xlsa17's {xlsa17.FEATURES}."
    )


def find_all(names: Sequence[str], known: Sequence[str], source: str, things: str) -> np.ndarray:
    """Each name's index in `known`, where all must be."""
    found = positions(names, known)
    if missing := list(dict.fromkeys(itertools.compress(names, found == NOT_FOUND))):
        raise InputError(
            f"{source} names {things} that the release lacks: {some(missing)}."
            + suggestion(missing[0], known)
        )
    return found


def _classes(unseen: Sequence[str | int], names: Sequence[str], source: str) -> np.ndarray:
    if all(isinstance(entry, str) for entry in unseen):
        return find_all(list(map(str, unseen)), names, source, "classes")
    return from_one(np.array(unseen), len(names), source)


def _keys(files: Sequence[str]) -> list[str]:
    # Windows takes either slash, so this is the last name of a path from any machine.
    return xlsa17.number_repeats([PureWindowsPath(file).name for file in files])
