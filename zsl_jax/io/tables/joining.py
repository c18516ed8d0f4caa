"""Joining samples with a class table, which may come from elsewhere and may have no split."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from zsl_jax.data.class_sets import with_attributes
from zsl_jax.data.class_table import Classes, ClassTable
from zsl_jax.data.dataset import UNLABELLED, Dataset
from zsl_jax.data.names import NOT_FOUND, class_positions, folded, some
from zsl_jax.data.samples import Samples, column
from zsl_jax.errors import InputError, suggestion
from zsl_jax.io.tables.classes import read_beside

_TRAINING = ("train", "training")
_HELD_OUT = ("test", "testing", "val", "valid", "validation")


def as_dataset(
    samples: Samples,
    table: ClassTable,
    labels: np.ndarray,
    notes: tuple[str, ...] = (),
    sample_attributes: np.ndarray | None = None,
    standardise: bool | None = None,
) -> Dataset:
    """Adds classes to samples. The `labels` are rows of the table."""
    return Dataset(
        samples.features,
        ids=samples.ids,
        backbone=samples.backbone,
        pictures=None if samples.pictures is None else column(map(str, samples.pictures)),
        feature_names=samples.feature_names,
        events=samples.events,
        times=samples.times,
        guessed_events=samples.guessed_events,
        boxed=samples.boxed,
        faults=samples.faults if samples.has_fault().any() else None,
        sample_attributes=sample_attributes,
        standardise=standardise,
        **_class_fields(table, labels, samples.train, notes),
    )


def _class_fields(
    table: ClassTable, labels: np.ndarray, train: np.ndarray | None, notes: tuple[str, ...] = ()
) -> dict[str, Any]:
    """A `Dataset`'s arguments for samples whose `labels` are rows of the table.

    Without a split in the table, the classes that have samples to train on are seen.
    """
    seen = table.seen
    if seen is None:
        trained = labels if train is None else labels[train]
        seen = np.isin(np.arange(len(table.class_names)), trained)
        notes += (
            f"The class table has no split column, so the {seen.sum():,} classes that have "
            f"{'' if train is None else 'training '}samples are seen, and the other "
            f"{(~seen).sum():,} unseen.",
        )
    return {
        "labels": labels,
        "attributes": table,
        "seen": seen,
        "train": train,
        "marked": train is not None,
        "notes": notes,
    }


def under_split(
    table: ClassTable, labels: np.ndarray, train: np.ndarray | None
) -> np.ndarray | None:
    """The samples' own split, in which those of the table's unseen classes no longer train."""
    if train is None or table.seen is None:
        return train
    return train & ((labels == UNLABELLED) | table.seen[labels])


def marked_for_training(
    folders: Sequence[tuple[str, ...]], classes: Sequence[str]
) -> np.ndarray | None:
    """Which files lie below `train`, if their top folders name a split."""
    tops = sorted({parts[0] for parts in folders if parts})
    # A train may be a class, as it is in Pascal VOC.
    if NOT_FOUND not in class_positions(tops, classes):
        return None
    if not all(folded(name) in _TRAINING + _HELD_OUT for name in tops):
        return None
    return np.array([bool(parts) and folded(parts[0]) in _TRAINING for parts in folders])


def own_split(dataset: Dataset) -> np.ndarray | None:
    """Which samples train, unless that merely follows from which classes are seen."""
    usual = dataset.seen[dataset.labels] & (dataset.labels != UNLABELLED)
    return dataset.train if dataset.marked or not np.array_equal(dataset.train, usual) else None


def reclassed(
    dataset: Dataset, classes: Classes | None, columns: Mapping[str, str] | None
) -> Dataset:
    """The dataset's samples with another table's classes, if one is given, joined by name."""
    if columns and (classes is None or isinstance(classes, ClassTable)):
        raise InputError("A column's kind can be given only for a table that is read from a file.")
    if classes is None:
        return dataset
    if isinstance(classes, ClassTable):
        table, notes = classes, list[str]()
    else:
        table, notes = read_beside(classes, columns, dataset.class_names)
    if not table.attribute_names:  # A table of names and descriptions adds to the data's own.
        table = with_attributes(table, ClassTable.of(dataset))
    rows = class_positions(dataset.class_names, table.class_names)
    used = np.unique(dataset.labels[dataset.labels != UNLABELLED])
    if lost := [dataset.class_names[row] for row in used if rows[row] == NOT_FOUND]:
        near = suggestion(lost[0], table.class_names)
        raise InputError(f"The class table lacks {some(lost)}, which have samples.{near}")
    labels = np.append(rows, UNLABELLED)[dataset.labels]
    fields = _class_fields(table, labels, under_split(table, labels, own_split(dataset)), (*notes,))
    same = table.attribute_names == dataset.attribute_names
    return dataset.replace(**fields, sample_attributes=dataset.sample_attributes if same else None)
