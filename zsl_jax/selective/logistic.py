"""A small logistic regression, in NumPy and float64."""

from typing import NamedTuple

import numpy as np
import scipy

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
        design = np.column_stack([(cues - mean) / spread, np.ones(len(cues))])

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            logits = design @ weights
            value = np.logaddexp(0, logits).sum() - logits @ outcomes
            slope = (scipy.special.expit(logits) - outcomes) @ design
            return value + _RIDGE * weights @ weights / 2, slope + _RIDGE * weights

        def curvature(weights: np.ndarray) -> np.ndarray:
            chance = scipy.special.expit(design @ weights)
            return (design.T * (chance * (1 - chance))) @ design + _RIDGE * np.eye(len(weights))

        start = np.zeros(design.shape[1])
        best = scipy.optimize.minimize(
            loss, start, method="trust-exact", jac=True, hess=curvature
        ).x
        weights, width = best[:-1] / spread, np.ptp(cues, axis=0)
        bias = best[-1] - mean @ weights
        return cls(weights, bias, cues.min(axis=0) - width / 2, cues.max(axis=0) + width / 2)

    @classmethod
    def fit_margin(cls, cues: np.ndarray, outcomes: np.ndarray, column: int) -> "Logistic":
        """Weighs one cue alone, a margin: at zero the odds are even, and they rise from there."""
        margins = np.asarray(cues[:, column], np.float64)
        scale = np.sqrt(np.mean(margins**2)) or 1.0
        signed = np.where(outcomes, margins, -margins) / scale

        def loss(weight: float) -> float:
            return np.logaddexp(0, -weight * signed).sum() + _RIDGE * weight**2 / 2

        # The upper bound keeps a float32 probability from rounding to 1 at ordinary margins.
        best = scipy.optimize.minimize_scalar(loss, bounds=(0.1, 8), method="bounded").x
        is_margin = np.arange(cues.shape[1]) == column
        highest = np.where(is_margin, 1e30, 0)
        return cls(is_margin * best / scale, np.zeros(()), np.zeros_like(highest), highest)

    def __call__(self, cues: np.ndarray) -> np.ndarray:
        return scipy.special.expit(
            np.clip(cues, self.lowest, self.highest) @ self.weights + self.bias
        )
