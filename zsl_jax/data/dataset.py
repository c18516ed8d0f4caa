"""The validated, host-side form of all data."""

import dataclasses
import hashlib
import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.data import frames
from zsl_jax.data.arrays import as_array, is_frame, is_numeric
from zsl_jax.data.checks import (
    as_attribute_matrix,
    as_flags,
    as_matrix,
    as_names,
    as_times,
    check_features,
)
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.legend import Legend
from zsl_jax.data.names import NOT_FOUND, class_positions, positions, some
from zsl_jax.data.rows import Matrix, Rows, batches
from zsl_jax.data.samples import Samples, column, event_column
from zsl_jax.errors import InputError, ZslWarning, suggestion

UNLABELLED = -1


class Dataset(Samples):
    """Samples, their classes and the classes' attributes, checked on construction.

    DataFrames and Series are joined by their index and their columns' names, which also give the
    ids and the names. Tensors and bfloat16 arrays are converted.

    Args:
        features: [n, d], a row a sample. A memory-mapped array is never read whole.
        labels: [n] classes' names, or rows of `attributes` counted from 0. An unlabelled sample
            has None, "" or -1. Numbers count as names if a DataFrame of attributes has them all
            in its index.
        attributes: [classes, k] signatures, with NaN where a value is unknown; a `ClassTable`; or a
            DataFrame, which is read as a class table is.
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
        standardise: whether `fit` brings named features to mean 0 and deviation 1, as it does
            unless only a DataFrame names them.
        events: [n] names, equal for samples that are not independent, such as the frames of one
            trigger. A sample with None, "" or a word such as "NA" is an event of its own.
        times: [n] numbers that put the samples of an event in time order, if their rows do not.
        guessed_events: whether a camera's clock suggested the events, and nobody named them.
        boxed: whether the features are of a detector's boxes, and not of whole frames.
        faults: internal. It marks the photos that are blank.

    Examples:
        >>> Dataset([[0.1], [0.9]], ["wren", "jay"], [[0], [1]], [True, False],
        ...         class_names=["wren", "jay"])
        Dataset(2 samples of 1 features, 1 seen and 1 unseen classes, 1 attributes)
    """

    columns = "labels", "train", "sample_attributes", "pictures", "events", "times", "faults"
    ids: tuple[str, ...]
    train: np.ndarray

    def __init__(
        self,
        features: Any,
        labels: ArrayLike,
        attributes: Any,
        seen: ArrayLike,
        *,
        train: ArrayLike | None = None,
        class_names: Sequence[str] | None = None,
        attribute_names: Sequence[str] | None = None,
        ids: Sequence[str] | None = None,
        sample_attributes: Any = None,
        backbone: str | None = None,
        pictures: ArrayLike | None = None,
        notes: Sequence[str] = (),
        legend: Legend | None = None,
        feature_names: Sequence[str] | None = None,
        marked: bool = False,
        standardise: bool | None = None,
        events: ArrayLike | None = None,
        times: ArrayLike | None = None,
        guessed_events: bool = False,
        boxed: bool = False,
        faults: np.ndarray | None = None,
    ) -> None:
        if isinstance(attributes, ClassTable):
            class_names, attribute_names = attributes.class_names, attributes.attribute_names
            attributes, legend = attributes.attributes, attributes.legend
        attributes, rows, columns = frames.named(attributes, class_names, attribute_names)
        if is_frame(attributes) and columns is not None and legend is None:
            table = _read_frame(attributes, rows, columns, seen)
        else:
            table = ClassTable(rows, columns, attributes, seen, legend or Legend())  # type: ignore[arg-type]
        if not table.class_names:
            raise InputError("There are no classes: attributes has no rows.")
        self.class_names, self.attribute_names = table.class_names, table.attribute_names
        self.attributes, self.legend = table.attributes.astype(np.float64), table.legend
        self.seen = as_flags("seen", table.seen, len(self.class_names), "classes")
        by_sample = frames.axes(features, names=ids) or frames.axes(labels, train)
        if is_frame(features):
            ids = frames.ids_in(features) if ids is None else frames.joined("ids", ids, by_sample)
            features, _, _ = frames.named(features, None, feature_names)
            if feature_names is None and features.columns.is_unique:
                feature_names, standardise = frames.names_in(features.columns), bool(standardise)
        labels = frames.joined("labels", labels, by_sample)
        train = frames.joined("train", train, by_sample)
        pictures = frames.joined("pictures", pictures, by_sample)
        if is_frame(sample_attributes):
            sample_attributes = frames.joined("sample_attributes", sample_attributes, by_sample)
            sample_attributes, _, _ = frames.named(sample_attributes, None, columns)
        self.features: Matrix = as_matrix("features", features)
        samples, width = len(self.features), len(self.attribute_names)
        self.ids = as_names("sample id", ids, samples, "")
        if feature_names is not None:
            feature_names = as_names("feature name", feature_names, self.features.shape[1], "")
        self.feature_names, self.standardise = feature_names, standardise
        own = self.attribute_names[: width - sum(self.legend.vectors.values())]
        if self.legend.columns and self.legend.attribute_names != own:
            raise InputError("The legend is of other attributes than attribute_names.")
        self.labels = _labels(labels, self.ids, self.class_names, attributes)
        self.classes = column([*self.class_names, ""])[self.labels]
        of_seen_class = (self.labels != UNLABELLED) & self.seen[self.labels]
        self.train = as_flags(
            "train", of_seen_class if train is None else train, samples, "samples"
        )
        self.marked = marked and train is not None
        self.backbone = backbone
        self.notes = tuple(notes)
        self.pictures = None if pictures is None else np.asarray(pictures)
        if sample_attributes is not None:
            sample_attributes = as_attribute_matrix("sample_attributes", sample_attributes)
            if sample_attributes.shape != (samples, width):
                raise InputError(
                    f"sample_attributes has shape {sample_attributes.shape}, but there are "
                    f"{samples} samples and {width} attributes."
                )
        self.sample_attributes: np.ndarray | None = sample_attributes
        if self.pictures is not None and len(self.pictures) != samples:
            raise InputError(f"There are {len(self.pictures)} pictures for {samples} samples.")
        self.events = None
        if events is not None:
            self.events = event_column(frames.joined("events", events, by_sample))
            if len(self.events) != samples:
                raise InputError(f"There are {len(self.events)} events for {samples} samples.")
        self.times = None
        if times is not None:
            self.times = as_times(frames.joined("times", times, by_sample), samples)
        self.guessed_events, self.boxed, self.faults = guessed_events, boxed, faults
        self._check_training_labels(of_seen_class)
        if not isinstance(self.features, Rows):  # Rows select from features already checked.
            check_features(self.features, self.ids)

    def __repr__(self) -> str:
        return (
            f"Dataset({len(self)} samples of {self.features.shape[1]} features, "
            f"{self.seen.sum()} seen and {(~self.seen).sum()} unseen classes, "
            f"{len(self.attribute_names)} attributes)"
        )

    def replace(self, **changes: Any) -> Self:
        """A copy with some of the constructor's arguments changed."""
        kept = dict(vars(self))
        del kept["classes"]  # They follow from the labels.
        if "events" in changes:
            kept["guessed_events"] = False
        if "attribute_names" in changes:
            kept["legend"] = None
        features = as_matrix("features", changes.get("features", self.features))
        if features.shape[1] != self.features.shape[1]:
            kept["feature_names"] = None
        if "feature_names" in changes:
            kept["standardise"] = None
        return type(self)(**kept | changes)

    @property
    def has_units(self) -> bool:
        """Whether its features are measurements, which `fit` brings to a common scale."""
        return bool(self.feature_names) and self.standardise is not False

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


def _read_frame(frame: Any, rows: Any, columns: Any, seen: Any) -> ClassTable:
    """As the DataFrame's file would be read."""
    from zsl_jax.io.tables.classes import read_classes

    axes = frames.axes(frame, names=rows)
    if rows is not None or is_numeric(frame):
        frame = frame.set_axis(as_names("class name", rows, len(frame), "class_"))
    table = read_classes(
        frame.set_axis(as_names("attribute name", columns, frame.shape[1], ""), axis=1)
    )
    return dataclasses.replace(
        table, seen=as_array(frames.joined("seen", seen, [*axes, table.class_names]))
    )


def _labels(values: Any, ids: Sequence[str], classes: Sequence[str], attributes: Any) -> np.ndarray:
    """Rows of the classes."""
    labels = as_array(values)
    if labels.shape != (len(ids),):
        cause = f"labels has shape {labels.shape}, but the features have {len(ids)} rows."
        raise InputError(f"{cause} Give one label for each, as a vector or a Series.")
    if labels.dtype.kind in "OUST":
        return _rows_by_name(labels, ids, classes)
    if is_frame(attributes) and not frames.counts_up(index := attributes.index):
        names = frames.names_in(labels)
        rows = positions(names, frames.names_in(index))
        if np.all((rows != NOT_FOUND) | np.isin(names, ("", str(UNLABELLED)))):
            return rows
        if index.dtype.kind in "iu":
            message = "Some labels are not in the index of attributes, so all count as row numbers."
            warnings.warn(message, ZslWarning, stacklevel=3)
    if labels.dtype.kind not in "iuf" or (labels != np.round(labels)).any():
        raise InputError(
            "labels must be names, or whole numbers that index the rows of attributes."
        )
    if (wrong := np.flatnonzero((labels < UNLABELLED) | (labels >= len(classes)))).size:
        raise InputError(
            f"Sample {ids[wrong[0]]!r} has label {labels[wrong[0]]}, which is out of range: "
            f"the {len(classes)} classes are numbered 0 to {len(classes) - 1}."
        )
    return labels.astype(np.int64)


def _rows_by_name(labels: np.ndarray, ids: Sequence[str], classes: Sequence[str]) -> np.ndarray:
    names = frames.names_in(labels)
    rows = class_positions(names, classes)
    for sample, name, row in zip(ids, names, rows.tolist(), strict=True):
        if name and row == NOT_FOUND:
            raise InputError(
                f"Sample {sample!r} has the label {name!r}, which is not among the classes "
                f"({some(classes, 3)}).{suggestion(name, classes)}"
            )
    return rows
