"""Answers for samples that a judge had not learnt from, and the threshold that follows."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from zsl_jax.selective.certificate import Estimate
from zsl_jax.selective.ranking import operating_points

# A sample's class has labelled samples, or only a description, or is not listed.
TRAINED, DESCRIBED, STRANGER = range(3)
# Folds with hardly an error say nothing of errors' confidences. These stand in for one error.
_UNSEEN_ERRORS = np.linspace(0.5, 0.95, 10)
_DRAWS = 100
# How often a threshold must keep to the aim. A model whose classes all have labels is less at
# the mercy of which classes come, and one whose stream has proved unlike its folds' is more.
USUAL_CAUTION, TAUGHT_CAUTION, SHIFTED_CAUTION = 0.85, 0.65, 0.95
_LEAST_COVERAGE = 0.01  # Below this, a run of right answers is luck.
_MOST_KEPT = 10_000
_COLUMNS = "confidence", "unfamiliar", "names_trained", "correct", "kinds", "classes", "weight"


@dataclasses.dataclass(frozen=True)
class Outcomes:
    """A row for each answer, which stands for a share of the stream to come.

    Attributes:
        confidence, unfamiliar: the probabilities of its best class, and of none of these.
        names_trained: whether its best class is a trained one.
        kinds, classes: the sample's own. Classes are numbers from 0.
        samples: how many distinct samples were answered.
        caution: in what share of random reweightings of the classes a threshold must hold.
        each_sure: whether each answer must keep to the aim by its own confidence too.
    """

    confidence: np.ndarray
    unfamiliar: np.ndarray
    names_trained: np.ndarray
    correct: np.ndarray
    kinds: np.ndarray
    classes: np.ndarray
    weight: np.ndarray
    samples: int
    caution: float = USUAL_CAUTION
    each_sure: bool = False

    @classmethod
    def joined(cls, parts: Sequence[Self], shares: Sequence[np.ndarray]) -> Self:
        """Those of a stream that is like each part for these shares of each kind."""
        parts = [
            dataclasses.replace(part, weight=part.weight * share[part.kinds])
            for part, share in zip(parts, shares, strict=True)
            if share.any()
        ]
        columns: dict[str, Any] = {
            name: np.concatenate([vars(part)[name] for part in parts]) for name in _COLUMNS
        }
        return dataclasses.replace(parts[0], **columns)

    def thinned(self) -> Self:
        """A random part that is small enough to keep in a model."""
        rows = np.random.default_rng(0).permutation(len(self.weight))[:_MOST_KEPT]
        return dataclasses.replace(self, **{name: vars(self)[name][rows] for name in _COLUMNS})

    @property
    def shares(self) -> np.ndarray:
        """Each kind's part of the weight."""
        return np.bincount(self.kinds, self.weight, 3) / self.weight.sum()

    def with_shares(self, shares: np.ndarray) -> Self:
        """Those of a stream in which the kinds have these shares."""
        totals = np.bincount(self.kinds, self.weight, 3)
        factors = np.divide(shares, totals, np.zeros(3), where=totals > 0)
        return dataclasses.replace(self, weight=self.weight * factors[self.kinds])

    def with_strangers(self, share: float) -> Self:
        """Those of a stream with this share of strangers."""
        listed = self.shares[:STRANGER]
        return self.with_shares(np.append((1 - share) * listed / listed.sum(), share))

    def shifted(self, shift: float) -> Self:
        """Those of a judge that adds this to a stranger's log-odds."""
        raised = self.unfamiliar * np.exp(shift)
        total = 1 - self.unfamiliar + raised
        return dataclasses.replace(
            self,
            confidence=self.confidence / total,
            unfamiliar=raised / total,
            caution=SHIFTED_CAUTION,
        )

    def mean(self, values: np.ndarray, kind: int) -> float:
        """The weighted mean of a value over the samples of one kind; 0 if there are none."""
        weight = self.weight * (self.kinds == kind)
        return float(weight @ values / (weight.sum() or 1))

    def tilt(self, kind: int, accuracy: float) -> Self:
        """Shares out one kind's weight anew, so that it has this accuracy."""
        own, count = self.weight[self.kinds == kind], len(_UNSEEN_ERRORS)
        unseen = {
            "confidence": _UNSEEN_ERRORS,
            "unfamiliar": 0,
            "names_trained": False,
            "correct": False,
            "kinds": kind,
            "classes": self.classes.max() + 1,
            "weight": own.mean() / count,
        }
        columns: dict[str, Any] = {
            name: np.append(vars(self)[name], np.full(count, value, vars(self)[name].dtype))
            for name, value in unseen.items()
        }
        weight, correct, chosen = columns["weight"], columns["correct"], columns["kinds"] == kind
        for side, share in ((chosen & correct, accuracy), (chosen & ~correct, 1 - accuracy)):
            weight[side] *= share * own.sum() / (weight[side].sum() or 1)
        return dataclasses.replace(self, **columns)

    @property
    def judged(self) -> np.ndarray:
        """What a threshold judges: the confidence, or 0 where none of these is likelier."""
        return np.where(self.confidence > self.unfamiliar, self.confidence, 0).astype(float)

    def estimate(self, risk: float) -> Estimate:
        """The lowest threshold that keeps to `risk` with its caution.

        Its counts are weighted, and add up to `samples`. A confidence of 0 is never accepted.
        """
        columns = self.judged, self.correct, self.weight.astype(float), self.classes
        confidence, correct, weight, classes = (column[self.weight > 0] for column in columns)
        points = operating_points(confidence, correct, weight * self.samples / weight.sum())
        draws = np.random.default_rng(0).exponential(size=(_DRAWS, classes.max() + 1))
        passes = np.zeros(len(points.thresholds))
        for some in np.split(draws, 10):  # All at once they would be most of a fit's memory.
            drawn = operating_points(confidence, correct, weight * some[:, classes])
            passes += np.sum(drawn.errors <= risk * drawn.accepted, axis=0)
        passing = passes / _DRAWS >= self.caution
        passing &= (points.errors <= risk * points.accepted) & (points.thresholds > 0)
        passing &= points.thresholds >= self.each_sure * (1 - risk)
        passing &= points.accepted >= _LEAST_COVERAGE * self.samples
        return Estimate.of(points, passing, risk)


def kind_shares(trained: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The stream's shares of trained, described and strange samples, from the classes' priors."""
    return np.array([prior[trained].sum(), prior[~trained].sum(), max(0, 1 - prior.sum())])


def sample_weights(kinds: np.ndarray, labels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Weights under which each kind has its share, and each class an equal part of its kind's."""
    pairs, places, sizes = np.unique(
        np.stack([kinds, labels]), axis=1, return_inverse=True, return_counts=True
    )
    return shares[kinds] / np.bincount(pairs[0])[kinds] / sizes[places.ravel()]
