"""How often one class is taken for another, given how near their signatures put them."""

from typing import NamedTuple

import numpy as np
import scipy

# A class's samples share its luck, so it counts as this many, however many it has.
_SAMPLES_A_CLASS = 8
# For described and for trained rivals. It is under 1, since a sample can be lost only once.
_CROWDING = 0.7, 0.2
# Look-alikes fail together, so classes vary as if they were this many times fewer.
_CLUSTERING = 1.5
_LEAST_DISPERSION = 0.05


class Contest(NamedTuple):
    """Described classes as rows. Columns are those classes again, and then any trained ones."""

    distances: np.ndarray  # between their means, as predicted or as observed
    shares: np.ndarray  # of each row's samples that went to each column


class Confusion(NamedTuple):
    """A rival pulls at a class with a force of (reach / (reach + distance))².

    The odds of an error are a power of the total force, so twins split their samples evenly.
    Described and trained rivals each have their own reach and power.
    """

    reach: np.ndarray  # [2]

    @classmethod
    def fit(cls, contests: list[Contest]) -> "Confusion":
        """By likelihood, with a weak prior that serves where the folds made no error."""
        typical = np.median(np.concatenate([each.distances.ravel() for each in contests]))
        prior = np.full(2, np.log(typical / 100 + 1e-9))

        def loss(logs: np.ndarray) -> float:
            model, total = cls(np.exp(logs)), 0.0
            for distances, shares in contests:
                total += scipy.special.xlogy(
                    _by_kind(shares), _by_kind(model.rates(distances))
                ).sum()
            return float(np.sum((logs - prior) ** 2) / 8 - _SAMPLES_A_CLASS * total)

        best = scipy.optimize.minimize(loss, prior, method="Nelder-Mead", options={"xatol": 0.01})
        return cls(np.exp(best.x))

    def rates(self, distances: np.ndarray) -> np.ndarray:
        """The share of each row's samples that goes to each column; accuracies on the diagonal."""
        count, blocks = len(distances), []
        apart = np.maximum(distances, 0) + 1e30 * np.eye(count, distances.shape[1])
        kinds = zip(self.reach, _CROWDING, np.hsplit(apart, [count]), strict=True)
        for reach, crowding, block in kinds:
            forces = (reach / (reach + block)) ** 2
            totals = forces.sum(axis=1, keepdims=True) + 1e-100
            blocks.append(forces * totals ** (crowding - 1))
        odds = np.hstack(blocks)
        np.fill_diagonal(odds, 1)
        return odds / odds.sum(axis=1, keepdims=True)

    def interval(
        self, contests: list[Contest], distances: np.ndarray, classes: int
    ) -> tuple[float, float, float]:
        """The mean accuracy of these classes, and the ends of its 90% interval over classes.

        The contests may repeat their rows, which are of so many different `classes`.
        """
        expected = np.concatenate([self.rates(each.distances).diagonal() for each in contests])
        found = np.concatenate([each.shares.diagonal() for each in contests])
        # How far a class's accuracy strays, as a share of the most that it could.
        possible = np.sum(expected * (1 - expected)) + 0.1
        dispersion = np.clip(np.sum((found - expected) ** 2) / possible, _LEAST_DISPERSION, 1)
        own = self.rates(distances).diagonal()
        mean = float(np.clip(own.mean(), 1e-6, 1 - 1e-6))
        # On the logit scale: the luck of these classes, and of those that the folds held out.
        luck = np.mean(own * (1 - own)) / len(own) / (mean * (1 - mean)) ** 2
        deviation = np.sqrt(_CLUSTERING * dispersion * (luck + len(found) / classes / possible))
        half = scipy.special.stdtrit(classes - 2, 0.95) * deviation
        low, high = scipy.special.expit(scipy.special.logit(mean) + np.array([-half, half]))
        return mean, float(low), float(high)


def _by_kind(shares: np.ndarray) -> np.ndarray:
    """[3, rows]: those that go to the own class, to other described ones, and to trained ones."""
    own, count = shares.diagonal(), len(shares)
    others = np.where(np.eye(count), 0, shares[:, :count]).sum(axis=1)
    return np.stack([own, others, shares[:, count:].sum(axis=1)])
