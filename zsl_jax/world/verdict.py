"""A judge's probabilities for some samples."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from zsl_jax.core.explanation import Explanation
from zsl_jax.data.rows import Matrix

# A frame finds an answer plausible if that has this share of its own best probability.
_PLAUSIBLE = 0.2


class Verdict(NamedTuple):
    """A judge's probabilities, a row a sample.

    Attributes:
        scores: [n, classes], which order the classes even for a thing of another kind.
        probabilities: [n, classes + 1], the last for none of these.
        confidence: [n] that the best class is right; 0 for a thing of another kind.
        unusual: how many of the samples suit a closed world's candidates worse than is usual.
        pooled: [n] the sizes of the events that were answered together, if any were.
    """

    scores: np.ndarray
    probabilities: np.ndarray
    confidence: np.ndarray
    unusual: int = 0
    pooled: np.ndarray | None = None

    @property
    def eligible(self) -> np.ndarray:
        """Which samples a threshold may accept: those less likely to be none of these."""
        return self.confidence > self.probabilities[:, -1]

    def select(self, rows: np.ndarray) -> "Verdict":
        """The verdict on these rows, with the count of unusual ones left as it is."""
        arrays = self.scores[rows], self.probabilities[rows], self.confidence[rows]
        return Verdict(*arrays, self.unusual, self.pool_sizes[rows])

    def refuse(self, rows: np.ndarray) -> "Verdict":
        """Makes the samples of a mask things of another kind."""
        if not rows.any():
            return self
        probabilities = self.probabilities.copy()
        probabilities[rows] = np.arange(probabilities.shape[1]) == self.scores.shape[1]
        return self._replace(probabilities=probabilities, confidence=self.confidence * ~rows)

    def pool(self, events: np.ndarray, are_guesses: bool = False) -> "Verdict":
        """Gives samples with the same number their mean, which leaves out any of another kind.

        Args:
            are_guesses: whether a sample that speaks against its event's answer keeps its own.
        """
        alone = -1 - np.arange(len(events))
        events = np.where(self.confidence > 0, events, alone)
        means, sizes = _event_means(self.probabilities, events)
        if are_guesses:
            of_answer = np.take_along_axis(self.probabilities, means.argmax(axis=1)[:, None], 1)
            agrees = of_answer[:, 0] >= _PLAUSIBLE * self.probabilities.max(axis=1)
            means, sizes = _event_means(self.probabilities, np.where(agrees, events, alone))
        scores = np.where((sizes > 1)[:, None], means[:, :-1], self.scores)
        confidence = np.where(sizes > 1, scores.max(axis=1), self.confidence)
        return Verdict(scores, means, confidence, self.unusual, sizes)

    @property
    def pool_sizes(self) -> np.ndarray:
        """[n] how many samples share each one's answer, itself included."""
        return np.ones(len(self.confidence), int) if self.pooled is None else self.pooled


def _event_means(rows: np.ndarray, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, its event's mean and size."""
    _, places, sizes = np.unique(events, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), rows.shape[1]))
    np.add.at(sums, places, rows)
    return (sums / sizes[:, None])[places], sizes[places]


class Classifier(NamedTuple):
    """A judge that is ready for one set of classes.

    Attributes:
        verdict: takes [n, d] features.
        explain: takes those, [n, 2] pairs of a class and its rival, and how many attributes to
            give for each pair.
    """

    verdict: Callable[[Matrix], Verdict]
    explain: Callable[[Matrix, np.ndarray, int], Explanation]


def best_forms(scores: np.ndarray, owner: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For [n, 2] classes, the forms that have the best of the [n, forms] scores."""
    best = [np.where(owner == own[:, None], scores, -np.inf).argmax(axis=1) for own in pairs.T]
    return np.column_stack(best)


def best_family(probabilities: np.ndarray, families: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's likeliest family, and its probability if the sample is of a listed class.

    A stranger is often of a listed family, so the chance of none of these is left out.
    """
    names, listed = np.unique(families), probabilities[:, :-1]
    shares = listed @ ((families[:, None] == names) & (names != ""))
    return names[shares.argmax(axis=1)], shares.max(axis=1) / np.maximum(listed.sum(axis=1), 1e-300)
