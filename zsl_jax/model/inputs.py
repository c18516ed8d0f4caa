"""Checking that samples suit a model, and finding those that can have no answer."""

from collections.abc import Sequence

import numpy as np

from zsl_jax.data.backbones import backbones_differ
from zsl_jax.data.checks import check_features
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import NONE, NOT_FOUND, class_positions, positions, some
from zsl_jax.data.refusals import Refusal
from zsl_jax.data.samples import Samples, column
from zsl_jax.data.taxa import label_positions
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, naming
from zsl_jax.io.reading import Source, as_list, read_samples, subject_of
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.model.state import State
from zsl_jax.model.windowing import first_of_each_window, readings_of
from zsl_jax.search.index import is_index


def read_for(
    model: State,
    source: Source,
    boxes: PathLike | None = None,
    overrides: Overrides | None = None,
) -> Samples:
    """All samples of a source, with the model's features and its spellings of classes."""
    source = as_list(source)
    if is_index(source):
        raise InputError(f"{source}: is an index, which only `search` takes.")
    samples = read_samples(source, model.spec, boxes, overrides or Overrides(None))
    return conform(model, samples, subject_of(source))


def conform(model: State, samples: Samples, subject: str) -> Samples:
    """Every kind of input ends here, to be checked and to have its faults found."""
    names, spec = samples.feature_names, model.spec
    if names is not None and spec.names not in (None, names):
        features = np.asarray(samples.features)[:, spec.columns_in(names, subject)]
        samples = samples.replace(features=features, feature_names=spec.names)
    _check_features(model, samples, subject)
    samples = _with_faults(model, _respelt(samples, model.all_classes.class_names))
    if not isinstance(samples, Dataset):  # It has checked its own.
        with naming(subject.removesuffix(":")):
            check_features(samples.features, samples.ids)
    return samples


def without_training(model: State, samples: Samples) -> Samples:
    """The test samples, or all if there are none. With no split, trained classes' are training."""
    train = samples.train
    if train is None and samples.classes is not None:
        train = np.isin(samples.classes, model.trained_names)
    if train is None or not train.any() or train.all():
        return samples
    return samples.select(~train)


def explained_by_label(model: State, samples: Samples, labels: list[str]) -> np.ndarray:
    """[n] which samples lie out of range because of their class, and not of a broken sensor.

    Nothing says how a class that no table has may read. A described class needs two rows out of
    range, unless it has only one, since a lone spike is the sensor's fault.
    """
    explained = samples.has_fault("broken reading")
    if not (explained.any() and model.sensor_ranges and model.feature_names):
        return explained
    explained &= positions(labels, (*model.trained_names, NONE)) == NOT_FOUND
    own = model.sensor_ranges.faults(readings_of(samples), model.feature_names)
    is_far, classes = column(own).astype(bool), positions(labels, model.table.class_names)
    for each in np.setdiff1d(classes[explained], NOT_FOUND):
        rows = classes == each
        explained[rows] &= is_far[rows].sum() >= min(2, rows.sum())
    return explained


def searchable(samples: Samples) -> Samples:
    """The samples that have features to search. A warning names those with a bad reading."""
    samples = first_of_each_window(samples)
    spoilt = samples.has_fault("missing reading", "broken reading", "short event")
    if not (lacking := samples.has_fault() & ~samples.has_fault("blank")).any():
        return samples
    what = (
        "too short an event"
        if samples.has_fault("short event").any()
        else "broken or missing readings"
    )
    cause = f"{what}: {some(samples.select(spoilt).ids)}."
    if lacking.all():
        raise InputError(f"All samples have {cause}" if spoilt.any() else "No photo has an animal.")
    if spoilt.any():
        warn(f"Left out the samples with {cause}")
    return samples.select(~lacking)


def _check_features(model: State, samples: Samples, subject: str) -> None:
    backbone, width = samples.backbone, samples.features.shape[1]
    mend = "Make the features as the model's were made, or fit a model on these."
    if backbone and model.backbone and backbones_differ(backbone, model.backbone):
        raise InputError(
            f"{subject} has features of the backbone {backbone!r}, but the model's is "
            f"{model.backbone!r}. {mend}"
        )
    if width != model.spec.width or not len(samples):
        raise InputError(
            f"{subject} has {len(samples)} rows of {width} features, but the model needs rows of "
            f"{model.spec.width}. {mend}"
        )
    if bool(backbone) != bool(model.backbone):
        warn(
            f"{subject} cannot be checked to have the model's backbone: only one of the two "
            f"records it ({backbone or model.backbone!r})."
        )
    if model.boxed and not samples.boxed and samples.pictures is not None:
        warn(
            "The model was fitted on a detector's boxes, so whole frames look unfamiliar to it. "
            "Unless these photos are crops, give the detector's file with --boxes."
        )


def _with_faults(model: State, samples: Samples) -> Samples:
    faults, features = samples.listed("faults"), samples.features
    if (ranges := model.sensor_ranges) and model.feature_names:
        faults = ranges.faults(features, model.feature_names)
        if any(faults):
            # What stands in for a gap decides nothing.
            features = np.where(np.isfinite(features), features, ranges.low)
    for row in np.flatnonzero(samples.are_blank()):
        faults[row] = faults[row] or Refusal("blank")
    return samples.replace(features=features, faults=column(faults)) if any(faults) else samples


def _respelt(samples: Samples, known: Sequence[str]) -> Samples:
    """With classes as the model spells them, where case and spacing alone do not explain it."""

    def spelt(names: Sequence[str], rows: np.ndarray) -> list[str]:
        differ = (rows != NOT_FOUND) & (positions(names, known) == NOT_FOUND)
        return [
            known[row] if differs else name
            for name, row, differs in zip(names, rows, differ, strict=True)
        ]

    if isinstance(samples, Dataset):
        names = tuple(spelt(samples.class_names, class_positions(samples.class_names, known)))
        return samples if names == samples.class_names else samples.replace(class_names=names)
    if samples.classes is None:
        return samples
    labels = samples.listed("classes")
    return samples.replace(classes=column(spelt(labels, label_positions(labels, known))))
