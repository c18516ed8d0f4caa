"""What a model asks of its judge, which is an open world or a closed one."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np

from zsl_jax.core.explanation import Explanation
from zsl_jax.core.fitted import Fitted
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.rows import Matrix


class Verdict(NamedTuple):
    """A row a sample.

    Attributes:
        scores: [n, classes], which order the classes even for a thing of another kind.
        probabilities: [n, classes + 1], the last for none of these.
        confidence: [n] that the best class is right; 0 for a thing of another kind.
        unusual: how many of the samples suit a closed world's candidates worse than is usual.
    """

    scores: np.ndarray
    probabilities: np.ndarray
    confidence: np.ndarray
    unusual: int = 0

    @property
    def eligible(self) -> np.ndarray:
        """No threshold accepts a sample that is likelier to be none of these."""
        return self.confidence > self.probabilities[:, -1]

    def select(self, rows: np.ndarray) -> "Verdict":
        """Of these rows, with the count of unusual ones left as it is."""
        arrays = self.scores[rows], self.probabilities[rows], self.confidence[rows]
        return Verdict(*arrays, self.unusual)

    def refusing(self, rows: np.ndarray) -> "Verdict":
        """With the samples of a mask as things of another kind."""
        if not rows.any():
            return self
        probabilities = self.probabilities.copy()
        probabilities[rows] = np.arange(probabilities.shape[1]) == self.scores.shape[1]
        return self._replace(probabilities=probabilities, confidence=self.confidence * ~rows)

    def pooled(self, events: np.ndarray) -> "Verdict":
        """Samples with the same number get their mean, which leaves out any of another kind."""
        events = np.where(self.confidence > 0, events, -1 - np.arange(len(events)))
        _, places, sizes = np.unique(events, return_inverse=True, return_counts=True)
        sums = np.zeros((len(sizes), self.probabilities.shape[1]))
        np.add.at(sums, places, self.probabilities)
        means, shared = (sums / sizes[:, None])[places], sizes[places] > 1
        scores = np.where(shared[:, None], means[:, :-1], self.scores)
        confidence = np.where(shared, scores.max(axis=1), self.confidence)
        return Verdict(scores, means, confidence, self.unusual)


class Panel(NamedTuple):
    """A judge that is ready for one set of classes.

    Attributes:
        verdict: takes [n, d] features.
        explain: takes those, [n, 2] pairs of a class and its rival, and how many attributes to
            give for each pair.
    """

    verdict: Callable[[Matrix], Verdict]
    explain: Callable[[Matrix, np.ndarray, int], Explanation]


@runtime_checkable
class Judge(Protocol):
    """Everything after it is the same in both worlds: threshold, certificate and reports."""

    world: ClassVar[str]

    @property
    def cutoff(self) -> float:
        """The least probability that is shortlisted, until calibration sets one."""

    def among(self, fitted: Fitted, classes: ClassTable, trained: np.ndarray) -> Panel:
        """Readies it for these classes, of which some were `trained` on."""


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
