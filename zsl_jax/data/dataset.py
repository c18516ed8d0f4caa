"""The validated, host-side form of all data."""

import collections
import dataclasses
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.data.legend import Legend
from zsl_jax.data.rows import Matrix, Rows, batches
from zsl_jax.errors import InputError

UNLABELLED = -1
# Squares are summed in float32, which overflows near 3e38.
MAX_MAGNITUDE = 1e12


class Dataset:
    """Samples, their classes and the classes' attributes, checked on construction.

    Args:
        features: [n, d], a row a sample. A memory-mapped array is never read whole.
        labels: [n] rows of `attributes`, counted from 0; -1 for an unlabelled sample.
        attributes: [classes, k] signatures; NaN where a value is unknown.
        seen: [classes] booleans: which classes training may use.
        train: [n] booleans; the other samples are test samples. By default the samples of seen
            classes train.
        class_names, attribute_names, ids: distinct names; numbered by default.
        sample_attributes: [n, k] attributes of each sample; NaN where unknown.
        backbone: what produced the features. A model refuses features of another backbone.
        pictures: for display, an image array or an image file's path for each sample.
        notes: what the reader noticed about the files, for the audit to report.
        legend: how the class table's columns were read. By default each attribute is a number.
        feature_names: distinct names, by which a table of further samples is joined.
        marked: whether `train` was marked sample by sample, so that it outlasts the class table.
    """

    def __init__(
        self,
        features: ArrayLike | Rows,
        labels: ArrayLike,
        attributes: ArrayLike,
        seen: ArrayLike,
        *,
        train: ArrayLike | None = None,
        class_names: Sequence[str] | None = None,
        attribute_names: Sequence[str] | None = None,
        ids: Sequence[str] | None = None,
        sample_attributes: ArrayLike | None = None,
        backbone: str | None = None,
        pictures: ArrayLike | None = None,
        notes: Sequence[str] = (),
        legend: Legend | None = None,
        feature_names: Sequence[str] | None = None,
        marked: bool = False,
    ) -> None:
        self.features: Matrix = as_matrix("features", features)
        self.attributes = _attribute_matrix("attributes", attributes).astype(np.float64)
        samples, (classes, width) = len(self.features), self.attributes.shape
        self.ids = _names("sample id", ids, samples, "")
        self.class_names = _names("class name", class_names, classes, "class_")
        self.attribute_names = _names("attribute name", attribute_names, width, "attribute_")
        self.feature_names = (
            None
            if feature_names is None
            else _names("feature name", feature_names, self.features.shape[1], "")
        )
        self.legend = legend or Legend()
        own = self.attribute_names[: width - sum(self.legend.vectors.values())]
        if self.legend.columns and self.legend.attribute_names != own:
            raise InputError("The legend is of other attributes than attribute_names.")
        self.labels = _labels(labels, self.ids, classes)
        self.seen = _flags("seen", seen, classes, "classes")
        of_seen_class = (self.labels != UNLABELLED) & self.seen[self.labels]
        self.train = of_seen_class if train is None else _flags("train", train, samples, "samples")
        self.marked = marked and train is not None
        self.backbone = backbone
        self.notes = tuple(notes)
        self.pictures = None if pictures is None else np.asarray(pictures)
        self.sample_attributes = (
            None
            if sample_attributes is None
            else _attribute_matrix("sample_attributes", sample_attributes)
        )
        if self.sample_attributes is not None and self.sample_attributes.shape != (samples, width):
            raise InputError(
                f"sample_attributes has shape {self.sample_attributes.shape}, but there are "
                f"{samples} samples and {width} attributes."
            )
        if self.pictures is not None and len(self.pictures) != samples:
            raise InputError(f"There are {len(self.pictures)} pictures for {samples} samples.")
        self._check_training_labels(of_seen_class)
        if not isinstance(self.features, Rows):  # Rows select from features already checked.
            check_features(self.features, self.ids)

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return (
            f"Dataset({len(self)} samples of {self.features.shape[1]} features, "
            f"{self.seen.sum()} seen and {(~self.seen).sum()} unseen classes, "
            f"{len(self.attribute_names)} attributes)"
        )

    def replace(self, **changes: Any) -> "Dataset":
        """A copy with some of the constructor's arguments changed."""
        kept = dict(vars(self))
        if "attribute_names" in changes:
            kept["legend"] = None
        if (
            as_matrix("features", changes.get("features", self.features)).shape[1:]
            != self.features.shape[1:]
        ):
            kept["feature_names"] = None
        return Dataset(**kept | changes)

    def select(self, samples: ArrayLike) -> "Dataset":
        """The given samples (a mask or indices) with all classes. Features are not copied."""
        chosen = np.asarray(samples)
        rows = np.arange(len(self))[chosen if chosen.size else slice(0)]  # [] has type float.
        per_sample = ("labels", "train", "sample_attributes", "pictures")
        return self.replace(
            features=Rows(self.features, rows),
            ids=[self.ids[row] for row in rows],
            **{name: vars(self)[name][rows] for name in per_sample if vars(self)[name] is not None},
        )

    def training_set(self) -> "Dataset":
        """All that fitting and tuning may know: the training samples and their classes alone."""
        training = self.select(self.train)
        if not len(training):
            raise InputError("There are no training samples: mark some classes as seen.")
        classes, labels = np.unique(training.labels, return_inverse=True)
        return training.replace(
            labels=labels,
            attributes=self.attributes[classes],
            seen=self.seen[classes],
            class_names=[self.class_names[index] for index in classes],
        )

    def test_set(self, *, seen: bool = False) -> "Dataset":
        """The labelled test samples of the unseen classes, or with `seen` of the seen ones."""
        labelled = self.labels != UNLABELLED
        return self.select(~self.train & labelled & (self.seen[self.labels] == seen))

    def _check_training_labels(self, of_seen_class: np.ndarray) -> None:
        if not (wrong := np.flatnonzero(self.train & ~of_seen_class)).size:
            return
        sample, label = self.ids[wrong[0]], self.labels[wrong[0]]
        if label == UNLABELLED:
            raise InputError(f"Training sample {sample!r} has no class. Give it one.")
        raise InputError(
            f"Class {self.class_names[label]!r} is both seen and unseen: it is marked unseen, but "
            f"its sample {sample!r} is a training sample. Change one of the two."
        )


@dataclasses.dataclass(frozen=True)
class Fingerprint:
    """SHA-256 digests that tell whether two runs had the same data and the same split."""

    data: str
    split: str


def fingerprint(dataset: Dataset) -> Fingerprint:
    """Hashes the numbers and the split. Names and storage types do not count."""
    data = hashlib.sha256(repr((dataset.features.shape, dataset.attributes.shape)).encode())
    for matrix in (dataset.features, dataset.attributes, dataset.sample_attributes):
        for _, block in batches(matrix) if matrix is not None else ():
            data.update(np.ascontiguousarray(block, "<f4").data)
    data.update(dataset.labels.astype("<i8").tobytes())
    split = hashlib.sha256(dataset.seen.tobytes() + dataset.train.tobytes())
    return Fingerprint(data.hexdigest(), split.hexdigest())


def check_features(features: Matrix, ids: Sequence[str] | None = None) -> None:
    """Refuses values that are NaN, infinite or too large to square."""
    for start, block in batches(features):
        if float(block.min()) >= -MAX_MAGNITUDE and float(block.max()) <= MAX_MAGNITUDE:
            continue
        row, column = np.argwhere(~(np.abs(block.astype(np.float64)) <= MAX_MAGNITUDE))[0]
        sample = f" (sample {ids[start + row]!r})" if ids else ""
        raise InputError(
            f"The features hold {block[row, column]} at row {start + row}{sample}, column "
            f"{column}. They must be finite (no NaN) and within ±{MAX_MAGNITUDE:g}: "
            "mend or drop that sample."
        )


def as_matrix(name: str, values: ArrayLike | Rows, promote: bool = False) -> Matrix:
    """Refuses all but a matrix of real numbers. `promote` takes a vector as one row."""
    try:
        matrix = values if isinstance(values, Rows) else np.asanyarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be a matrix, but its rows differ in length.") from error
    if promote and matrix.ndim == 1:
        matrix = matrix[np.newaxis]
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not values of type {matrix.dtype}.")
    if matrix.ndim != 2 or not (matrix.shape[1] or name == "attributes"):
        raise InputError(f"{name} must be a matrix with columns, but has shape {matrix.shape}.")
    return matrix


def _attribute_matrix(name: str, values: ArrayLike) -> np.ndarray:
    matrix = np.asarray(as_matrix(name, values))
    matrix = matrix.astype(np.result_type(matrix, np.float32), copy=False)
    if name == "attributes" and not len(matrix):
        raise InputError("There are no classes: attributes has no rows.")
    if (wrong := np.argwhere(np.abs(matrix) > MAX_MAGNITUDE)).size:
        row, column = wrong[0]
        raise InputError(
            f"{name} holds {matrix[row, column]} at row {row}, column {column}. "
            f"Values must lie within ±{MAX_MAGNITUDE:g}, or be NaN where unknown."
        )
    return matrix


def _names(kind: str, names: Sequence[str] | None, count: int, prefix: str) -> tuple[str, ...]:
    if names is None:
        return tuple(f"{prefix}{index}" for index in range(count))
    names = tuple(map(str, names))
    if len(names) != count:
        raise InputError(f"There are {len(names)} {kind}s, but {count} are needed.")
    if len(set(names)) != count:
        name, times = collections.Counter(names).most_common(1)[0]
        raise InputError(f"The {kind} {name!r} occurs {times} times. Each must be distinct.")
    return names


def _labels(values: ArrayLike, ids: Sequence[str], classes: int) -> np.ndarray:
    labels = np.asarray(values)
    if labels.shape != (len(ids),):
        raise InputError(f"labels has shape {labels.shape}, but the features have {len(ids)} rows.")
    if labels.dtype.kind not in "iuf" or (labels != np.round(labels)).any():
        raise InputError("labels must be whole numbers that index the rows of attributes.")
    if (wrong := np.flatnonzero((labels < UNLABELLED) | (labels >= classes))).size:
        raise InputError(
            f"Sample {ids[wrong[0]]!r} has label {labels[wrong[0]]}, which is out of range: "
            f"the {classes} classes are numbered 0 to {classes - 1}."
        )
    return labels.astype(np.int64)


def _flags(name: str, values: ArrayLike, count: int, things: str) -> np.ndarray:
    flags = np.asarray(values)
    if flags.shape != (count,) or not np.isin(flags, (0, 1)).all():
        raise InputError(f"{name} must hold True or False for each of the {count} {things}.")
    return flags.astype(bool)
