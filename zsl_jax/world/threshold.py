"""A threshold for the user's table, from folds whose classes were easier or harder than its own."""

from typing import NamedTuple

import numpy as np

from zsl_jax.selective.certificate import Estimate

# Folds with hardly an error say nothing of errors' confidences. These stand in for one error.
_UNSEEN_ERRORS = np.linspace(0.5, 0.95, 10)
_DRAWS = 100
_CAUTION = 0.8
_LEAST_COVERAGE = 0.01  # Below this, a run of right answers is luck.


class Weighted(NamedTuple):
    """Predictions for held-out classes, each standing for a share of the stream to come."""

    confidence: np.ndarray
    correct: np.ndarray
    weight: np.ndarray
    classes: np.ndarray  # the true ones, as numbers from 0

    def tilted(self, chosen: np.ndarray, accuracy: float) -> "Weighted":
        """With the chosen ones' weight shared out anew, so that they have this accuracy."""
        total, extra = self.weight[chosen].sum(), (0, len(_UNSEEN_ERRORS))
        weight = np.pad(self.weight, extra, constant_values=self.weight[chosen].mean() / extra[1])
        correct, chosen = np.pad(self.correct, extra), np.pad(chosen, extra, constant_values=True)
        for side, share in ((chosen & correct, accuracy), (chosen & ~correct, 1 - accuracy)):
            weight[side] *= share * total / (weight[side].sum() or 1)
        classes = np.pad(self.classes, extra, constant_values=self.classes.max() + 1)
        return Weighted(np.append(self.confidence, _UNSEEN_ERRORS), correct, weight, classes)

    def estimate(self, risk: float, samples: int) -> Estimate:
        """The lowest threshold that keeps to `risk` in 80% of random reweightings of the classes.

        Its counts are weighted, and add up to `samples`. A confidence of 0 is never accepted.
        """
        order = np.argsort(-self.confidence)
        ranked, correct, weight, classes = (array[order[self.weight[order] > 0]] for array in self)
        weight = weight * samples / weight.sum()
        excess = weight * (~correct - risk)
        draws = np.random.default_rng(0).exponential(size=(_DRAWS, classes.max() + 1))
        kept_to = sum(np.cumsum(excess * draw[classes]) <= 0 for draw in draws) / _DRAWS
        last_of_tie = np.append(ranked[1:] != ranked[:-1], True)
        passing = last_of_tie & (ranked > 0) & (kept_to >= _CAUTION) & (np.cumsum(excess) <= 0)
        passing &= np.cumsum(weight) >= _LEAST_COVERAGE * samples
        if not passing.any():
            return Estimate(None, risk, samples, 0, 0)
        threshold = float(ranked[passing][-1])
        accepted = weight * (ranked >= threshold)
        return Estimate(threshold, risk, samples, round(accepted.sum()), round(accepted @ ~correct))
