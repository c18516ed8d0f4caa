"""cub-resnet as the NumPy peers take it."""

from typing import NamedTuple

import numpy as np

from zsl_jax import Dataset
from zsl_jax.selective import per_class_accuracy


def unit(rows: np.ndarray) -> np.ndarray:
    """float32 rows of length one."""
    rows = np.asarray(rows, np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class Centred(NamedTuple):
    """A training set at unit length, less the means."""

    features: np.ndarray
    labels: np.ndarray
    signatures: np.ndarray

    @classmethod
    def of(cls, training: Dataset) -> "Centred":
        features, signatures = unit(training.features[:]), unit(training.attributes)
        return cls(features - features.mean(0), training.labels, signatures - signatures.mean(0))


def unseen_accuracy(data: Dataset, weights: np.ndarray) -> float:
    """Per-class accuracy of the scores x·weights·a on the unseen classes."""
    training, test, unseen = data.training_set(), data.test_set(), np.flatnonzero(~data.seen)
    features = unit(test.features[:]) - unit(training.features[:]).mean(0)
    signatures = unit(data.attributes[unseen]) - unit(training.attributes).mean(0)
    predicted = (features @ weights @ signatures.T).argmax(axis=1)
    return per_class_accuracy(test.labels, unseen[predicted])
