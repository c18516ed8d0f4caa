"""The judge that the papers measure: a method's own scores, with a learned confidence."""

import dataclasses
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import scipy
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.decision import decide
from zsl_jax.core.explanation import Explanation, explain_pairs
from zsl_jax.core.fitted import Fitted, bound
from zsl_jax.core.method import Method, Params
from zsl_jax.data.class_table import ClassTable, form_rows
from zsl_jax.data.rows import Matrix
from zsl_jax.world.judge import Panel, Verdict, best_forms

UNUSUAL = 0.05
_STEPS = 30
_LOG_RANGE = 16.0


@dataclasses.dataclass(frozen=True)
class ClosedWorld:
    """Takes every sample to be of a candidate, so "none of these" has no probability.

    Attributes:
        least_usual_score: on the folds, the share `UNUSUAL` of the top scores were below it.
    """

    world: ClassVar[str] = "closed"
    cutoff: ClassVar[float] = 0.1

    least_usual_score: float | None = None

    def among(self, fitted: Fitted, classes: ClassTable, trained: np.ndarray) -> Panel:
        """A class scores as its best form does. A lone class has no rival, so it stays whole."""
        count = len(classes.class_names)
        forms, owner = form_rows(classes, whole=np.full(count, count == 1))
        candidates = Candidates.of(forms, seen=trained[owner])
        if len(owner) > count:
            candidates = candidates.replace(owner=owner)
        score: Callable[[Matrix], Any] = bound(fitted, _scores_and_confidence, candidates)

        def verdict(features: Matrix) -> Verdict:
            scores, confidence = score(features)
            scores = np.maximum.reduceat(scores, owner.searchsorted(range(count)), axis=1)
            probabilities = np.pad(spread_confidence(scores, confidence), ((0, 0), (0, 1)))
            return Verdict(scores, probabilities, confidence, self._unusual(fitted, scores))

        def explain(features: Matrix, pairs: np.ndarray, top: int) -> Explanation:
            if len(owner) > count:
                pairs = best_forms(score(features)[0], owner, pairs)
            return explain_pairs(fitted, features, candidates, pairs, top)

        return Panel(verdict, explain)

    def _unusual(self, fitted: Fitted, scores: np.ndarray) -> int:
        if self.least_usual_score is None:
            return 0
        least = self.least_usual_score * float(fitted.params["cue_score_unit"])
        return int(np.sum(scores.max(axis=1) < least))


def doubts(unusual: int, samples: int) -> tuple[str, ...]:
    """What to tell of a verdict that found so many of its samples unusual."""
    if unusual < max(10, 5 * UNUSUAL * samples):
        return ()
    return (
        f"{unusual:,} of {samples:,} samples look unfamiliar: they suit the candidates worse than "
        f"{1 - UNUSUAL:.0%} of held-out samples did. A closed world gives each a candidate anyway. "
        "To refuse other classes, fit without --world=closed.",
    )


def spread_confidence(scores: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """[n, c] softmaxes of the scores, each just so sharp that its best class has the confidence.

    >>> spread_confidence(np.array([[3.0, 1.0, 1.0]]), np.array([0.8])).round(3)
    array([[0.8, 0.1, 0.1]])
    """
    gaps = np.asarray(scores, np.float64) - scores.max(axis=1, keepdims=True)
    gaps /= np.maximum(-gaps.min(axis=1, keepdims=True), 1e-30)
    log_sharpness = np.zeros((len(gaps), 1))
    for step in _LOG_RANGE / 2 ** np.arange(1, _STEPS):
        best = 1 / np.exp(np.exp(log_sharpness) * gaps).sum(axis=1)
        log_sharpness += np.where(best < confidence, step, -step)[:, None]
    return scipy.special.softmax(np.exp(log_sharpness) * gaps, axis=1)


def _scores_and_confidence(
    method: Method, params: Params, features: Array, candidates: Candidates
) -> tuple[Array, Array]:
    confidence = decide(method, params, features, candidates).confidences["confidence"]
    return method.score(params, features, candidates), confidence
