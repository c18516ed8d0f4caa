"""How often one class is taken for another, given how near their signatures put them."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

# A class's samples share its luck, so it counts as this many, however many it has.
_SAMPLES_A_CLASS = 8
_LEAST_DISPERSION = 0.05


class Contest(NamedTuple):
    """Described classes as rows. Columns are those classes again, and then any trained ones."""

    distances: np.ndarray  # between their means, as predicted or as observed
    shares: np.ndarray | None = None  # of each row's samples that went to each column


class Confusion(NamedTuple):
    """Against its own class, a sample goes to a rival at odds of 1 / (1 + (distance / reach)^power).

    So twins split their samples evenly. Described and trained rivals each have their own reach.
    """

    log_reach: np.ndarray  # [2]
    log_power: float

    @classmethod
    def fit(cls, contests: list[Contest]) -> "Confusion":
        """By likelihood, with a weak prior that serves where the folds made no error."""
        nearest = np.concatenate([_rivals(each.distances).min(axis=1) for each in contests])
        nearest = nearest[np.isfinite(nearest)]
        reach = np.log(np.median(nearest) / 4 + 1e-6) if nearest.size else 0.0
        prior, width = np.array([reach, reach, np.log(2)]), np.array([1.5, 1.5, 0.5])

        def loss(values: np.ndarray) -> float:
            model = cls(values[:2], values[2])
            fits = (special.xlogy(c.shares, model.rates(c.distances)).sum() for c in contests)
            return float(np.sum(((values - prior) / width) ** 2) / 2 - _SAMPLES_A_CLASS * sum(fits))

        best = optimize.minimize(loss, prior, method="Nelder-Mead", options={"xatol": 0.01}).x
        return cls(best[:2], best[2])

    def rates(self, distances: np.ndarray) -> np.ndarray:
        """The share of each row's samples that goes to each column; accuracies on the diagonal."""
        is_trained = np.arange(distances.shape[1]) >= len(distances)
        logs = np.log(np.maximum(distances, 1e-9)) - self.log_reach[is_trained.astype(int)]
        odds = special.expit(-np.exp(self.log_power) * logs) + 1e-12
        np.fill_diagonal(odds, 1)
        return odds / odds.sum(axis=1, keepdims=True)

    def interval(
        self, contests: list[Contest], distances: np.ndarray
    ) -> tuple[float, float, float]:
        """The mean accuracy of these classes, and the ends of its 90% interval over classes."""
        expected = np.concatenate([self.rates(each.distances).diagonal() for each in contests])
        found = np.concatenate([np.diagonal(np.asarray(each.shares)) for each in contests])
        # How far a class's accuracy strays, as a share of the most that it could.
        possible = np.sum(expected * (1 - expected))
        dispersion = np.clip(
            np.sum((found - expected) ** 2) / (possible + 1e-9), _LEAST_DISPERSION, 1
        )
        own = self.rates(distances).diagonal()
        mean = float(np.clip(own.mean(), 1e-6, 1 - 1e-6))
        # On the logit scale: the luck of these classes, and of those that the folds held out.
        luck = np.mean(own * (1 - own)) / len(own) / (mean * (1 - mean)) ** 2
        variance = dispersion * (luck + 1 / (possible + 0.1))
        reach = special.stdtrit(max(len(found) - 3, 1), 0.95) * np.sqrt(variance)
        low, high = special.expit(special.logit(mean) + np.array([-reach, reach]))
        return mean, float(low), float(high)


def _rivals(distances: np.ndarray) -> np.ndarray:
    return np.where(np.eye(*distances.shape, dtype=bool), np.inf, distances)
