"""A threshold for the user's table, from folds whose classes were easier or harder than its own."""

from typing import NamedTuple

import numpy as np

from zsl_jax.selective.certificate import Estimate
from zsl_jax.selective.ranking import operating_points

# Folds with hardly an error say nothing of errors' confidences. These stand in for one error.
_UNSEEN_ERRORS = np.linspace(0.5, 0.95, 10)
_DRAWS = 100
_CAUTION = 0.8
_LEAST_COVERAGE = 0.01  # Below this, a run of right answers is luck.


class WeightedOutcomes(NamedTuple):
    """Predictions for held-out classes, each standing for a share of the stream to come."""

    confidence: np.ndarray
    correct: np.ndarray
    weight: np.ndarray
    classes: np.ndarray  # the true ones, as numbers from 0

    def tilt(self, chosen: np.ndarray, accuracy: float) -> "WeightedOutcomes":
        """Shares out the chosen ones' weight anew, so that they have this accuracy."""
        total, extra = self.weight[chosen].sum(), (0, len(_UNSEEN_ERRORS))
        weight = np.pad(self.weight, extra, constant_values=self.weight[chosen].mean() / extra[1])
        correct, chosen = np.pad(self.correct, extra), np.pad(chosen, extra, constant_values=True)
        for side, share in ((chosen & correct, accuracy), (chosen & ~correct, 1 - accuracy)):
            weight[side] *= share * total / (weight[side].sum() or 1)
        classes = np.pad(self.classes, extra, constant_values=self.classes.max() + 1)
        return WeightedOutcomes(
            np.append(self.confidence, _UNSEEN_ERRORS), correct, weight, classes
        )

    def estimate(self, risk: float, samples: int) -> Estimate:
        """The lowest threshold that keeps to `risk` in 80% of random reweightings of the classes.

        Its counts are weighted, and add up to `samples`. A confidence of 0 is never accepted.
        """
        confidence, correct, weight, classes = (array[self.weight > 0] for array in self)
        points = operating_points(confidence, correct, weight * samples / weight.sum())
        draws = np.random.default_rng(0).exponential(size=(_DRAWS, classes.max() + 1))
        passes = np.zeros(len(points.thresholds))
        for some in np.split(draws, 10):  # All at once they would be most of a fit's memory.
            drawn = operating_points(confidence, correct, weight * some[:, classes])
            passes += np.sum(drawn.errors <= risk * drawn.accepted, axis=0)
        passing = passes / _DRAWS >= _CAUTION
        passing &= (points.errors <= risk * points.accepted) & (points.thresholds > 0)
        return Estimate.of(points, passing & (points.accepted >= _LEAST_COVERAGE * samples), risk)
