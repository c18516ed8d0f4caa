"""Probabilities over a closed world's candidates."""

import numpy as np
import scipy

_STEPS = 30
_LOG_RANGE = 16.0


def spread_confidence(scores: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """[n, c] softmaxes of the scores, each just so sharp that its best class has the confidence.

    >>> spread_confidence(np.array([[3.0, 1.0, 1.0]]), np.array([0.8])).round(3)
    array([[0.8, 0.1, 0.1]])
    """
    gaps = np.asarray(scores, np.float64) - scores.max(axis=1, keepdims=True)
    gaps /= np.maximum(-gaps.min(axis=1, keepdims=True), 1e-30)
    log_sharpness = np.zeros((len(gaps), 1))
    for step in _LOG_RANGE / 2 ** np.arange(1, _STEPS):
        best = 1 / np.exp(np.exp(log_sharpness) * gaps).sum(axis=1)
        log_sharpness += np.where(best < confidence, step, -step)[:, None]
    return scipy.special.softmax(np.exp(log_sharpness) * gaps, axis=1)
