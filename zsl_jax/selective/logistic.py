"""A small logistic regression, in NumPy and float64."""

from typing import NamedTuple

import numpy as np
import scipy

from zsl_jax.linalg.softmax import fit_logistic

# On standardised cues and the intercept, so that outcomes all alike still give finite weights.
_RIDGE = 1.0


class Logistic(NamedTuple):
    """sigmoid(clip(cues, lowest, highest)·weights + bias)."""

    weights: np.ndarray
    bias: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray

    @classmethod
    def fit(cls, cues: np.ndarray, outcomes: np.ndarray) -> "Logistic":
        """Maximises the penalised likelihood of [n] booleans given [n, m] cues."""
        cues = np.asarray(cues, np.float64)
        mean, spread = cues.mean(axis=0), cues.std(axis=0)
        spread = np.where(spread > 1e-5 * np.abs(mean), spread, np.inf)
        design = np.vstack([((cues - mean) / spread).T, np.ones(len(cues))])
        best = fit_logistic(design, outcomes.astype(float), _RIDGE, np.zeros(len(design)))
        weights, width = best[:-1] / spread, np.ptp(cues, axis=0)
        bias = best[-1] - mean @ weights
        return cls(weights, bias, cues.min(axis=0) - width / 2, cues.max(axis=0) + width / 2)

    @classmethod
    def fit_margin(cls, cues: np.ndarray, outcomes: np.ndarray, column: int) -> "Logistic":
        """Weighs one cue alone, a margin: at zero the odds are even, and they rise from there."""
        margins = np.asarray(cues[:, column], np.float64)
        scale = np.sqrt(np.mean(margins**2)) or 1.0
        best = fit_logistic(margins[None] / scale, outcomes.astype(float), _RIDGE, np.zeros(1))
        # The upper bound keeps a float32 probability from rounding to 1 at ordinary margins.
        best = np.clip(best, 0.1, 8)
        is_margin = np.arange(cues.shape[1]) == column
        highest = np.where(is_margin, 1e30, 0)
        return cls(is_margin * best / scale, np.zeros(()), np.zeros_like(highest), highest)

    def __call__(self, cues: np.ndarray) -> np.ndarray:
        return scipy.special.expit(
            np.clip(cues, self.lowest, self.highest) @ self.weights + self.bias
        )
