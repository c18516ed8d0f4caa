"""What a user could do with the same labels and no class table."""

import warnings

import numpy as np
from sklearn.semi_supervised import LabelSpreading

from zsl_jax import Dataset
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data.backbones import parts_of
from zsl_jax.data.rows import Matrix, unit_rows


def answers(
    features: Matrix, data: Dataset, known: np.ndarray, labels: np.ndarray
) -> dict[str, np.ndarray]:
    """Each baseline's class for every sample, given the labels of some rows.

    Args:
        data: tells what kind of features they are.
    """
    if data.has_units:
        scaling = FeatureScaling.of("standardised", features)
    else:
        cuts = [part.columns.start for part in parts_of(data.backbone)[1:]]
        scaling = FeatureScaling.balancing(features, np.array(cuts, int))
    scaled = np.asarray(scaling(features))
    points = unit_rows(scaled - scaled.mean(axis=0))
    names, numbers = np.unique(labels, return_inverse=True)
    means = unit_rows(np.eye(len(names))[numbers].T @ points[known])
    partial = np.full(len(points), -1)
    partial[known] = numbers
    with warnings.catch_warnings(action="ignore"):  # It warns of samples that no label reaches.
        spread = LabelSpreading("knn", alpha=0.8, max_iter=100).fit(points, partial)
    return {
        "Nearest mean": names[(points @ means.T).argmax(axis=1)],
        "LabelSpreading": names[spread.transduction_],
    }
