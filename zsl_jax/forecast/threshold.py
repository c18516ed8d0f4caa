"""A threshold for the user's table, from folds whose classes were easier or harder than its own."""

from typing import NamedTuple

import numpy as np

from zsl_jax.selective import Estimate

# Folds with hardly an error say nothing of errors' confidences. These stand in for one error.
_UNSEEN_ERRORS = np.linspace(0.5, 0.95, 10)


class Weighted(NamedTuple):
    """Predictions for held-out classes, each standing for a share of the stream to come."""

    confidence: np.ndarray
    correct: np.ndarray
    weight: np.ndarray

    def tilted(self, chosen: np.ndarray, accuracy: float) -> "Weighted":
        """With the chosen ones' weight shared out anew, so that they have this accuracy."""
        total, extra = self.weight[chosen].sum(), (0, len(_UNSEEN_ERRORS))
        weight = np.pad(self.weight, extra, constant_values=self.weight[chosen].mean() / extra[1])
        correct, chosen = np.pad(self.correct, extra), np.pad(chosen, extra, constant_values=True)
        for side, share in ((chosen & correct, accuracy), (chosen & ~correct, 1 - accuracy)):
            weight[side] *= share * total / (weight[side].sum() or 1)
        return Weighted(np.append(self.confidence, _UNSEEN_ERRORS), correct, weight)

    def estimate(self, risk: float, samples: int) -> Estimate:
        """As `estimate_threshold`, with the weights scaled to add up to `samples`."""
        order = np.argsort(-self.confidence)
        ranked, correct, weight = (array[order[self.weight[order] > 0]] for array in self)
        weight = weight * samples / weight.sum()
        accepted, errors = np.cumsum(weight), np.cumsum(weight * ~correct)
        last_of_tie = np.append(ranked[1:] != ranked[:-1], True)
        if not (passing := np.flatnonzero(last_of_tie & (errors <= risk * accepted))).size:
            return Estimate(None, risk, samples, 0, 0)
        threshold, accepted, errors = (float(x[passing[-1]]) for x in (ranked, accepted, errors))
        return Estimate(threshold, risk, samples, round(accepted), round(errors))
