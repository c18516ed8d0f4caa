"""Several backbones' features side by side."""

from collections.abc import Sequence

import numpy as np

from zsl_jax.data.backbones import parts_of
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import NOT_FOUND, class_positions, positions, some
from zsl_jax.data.rows import Matrix, Rows, batches, unit_rows
from zsl_jax.errors import InputError


def side_by_side(
    features: Sequence[Matrix], backbones: Sequence[str | None]
) -> tuple[np.ndarray, str]:
    """The features, each backbone's at unit length so that none swamps another; and the record."""
    names, blocks = [], []
    for matrix, backbone in zip(features, backbones, strict=True):
        for part in parts_of(backbone):
            rows = [
                unit_rows(block[:, part.columns]).astype(np.float32) for _, block in batches(matrix)
            ]
            blocks.append(np.concatenate(rows))
            names.append(f"{part.backbone}[{blocks[-1].shape[1]}]")
    return np.hstack(blocks), " + ".join(names)


def joined(first: Dataset, second: Dataset) -> Dataset:
    """Puts two backbones' features of the same samples side by side.

    Args:
        first: gives the samples, the classes and [n, d] features.
        second: has all those samples, by id, with [n, e] features.

    Returns:
        `first` with [n, d + e] features, each backbone's at unit length.
    """
    rows = positions(first.ids, second.ids)
    if odd := [first.ids[row] for row in np.flatnonzero(rows == NOT_FOUND)]:
        raise InputError(f"The data to join lacks the samples {some(odd, 3)}.")
    theirs = np.append(class_positions(second.class_names, first.class_names), NOT_FOUND)
    theirs = theirs[second.labels[rows]]
    clash = (theirs != first.labels) & (theirs != NOT_FOUND) & (first.labels != NOT_FOUND)
    if odd := [first.ids[row] for row in np.flatnonzero(clash)]:
        raise InputError(f"The samples {some(odd, 3)} have another class in the data to join.")
    if any(each.feature_names and each.standardise is not False for each in (first, second)):
        raise InputError("Named features are joined by putting their columns in one table.")
    both = first.features, Rows(second.features, rows)
    features, backbone = side_by_side(both, (first.backbone, second.backbone))
    return first.replace(features=features, backbone=backbone)
