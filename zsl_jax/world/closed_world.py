"""The judge that the papers measure: a method's own scores, with a learned confidence."""

import dataclasses
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.decision import decide
from zsl_jax.core.explanation import Explanation, explain_pairs
from zsl_jax.core.fitted import Fitted, bound
from zsl_jax.core.method import Method, Params
from zsl_jax.data.auditing import alike_warnings
from zsl_jax.data.class_sets import unseen_rows
from zsl_jax.data.class_table import ClassTable, form_rows
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import NOT_FOUND, positions, some
from zsl_jax.data.rows import Matrix
from zsl_jax.errors import InputError
from zsl_jax.world.expectation import Expectation, Forecast
from zsl_jax.world.judge import Judge
from zsl_jax.world.labelled_batch import LabelledBatch
from zsl_jax.world.verdict import Classifier, Verdict, best_forms

UNUSUAL = 0.05
_FOLDS_FLATTER = (
    "Expect less on new classes, and much less if they are more numerous or more alike."
)
_STEPS = 30
_LOG_RANGE = 16.0


@dataclasses.dataclass(frozen=True, kw_only=True)
class ClosedWorld(Judge):
    """Takes every sample to be of a candidate, so "none of these" has no probability.

    Attributes:
        least_usual_score: on the folds, the share `UNUSUAL` of the top scores were below it.
    """

    world = stored_as = "closed"

    least_usual_score: float | None = None

    def classifier(self, fitted: Fitted, classes: ClassTable, trained: np.ndarray) -> Classifier:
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

        return Classifier(verdict, explain)

    def candidates(self, table: ClassTable, earlier: ClassTable | None = None) -> ClassTable:
        """The unseen classes. A later table that marks none so gives all of its own."""
        if earlier is not None and (table.seen is None or table.seen.all()):
            return table
        return unseen_rows(table)

    def trained_names(self, table: ClassTable) -> tuple[str, ...]:
        return tuple(itertools.compress(table.class_names, np.asarray(table.seen)))

    def doubts(self, candidates: ClassTable, kinds: np.ndarray, has_texts: bool) -> list[str]:
        found, trained = [], kinds == "trained"
        if len(kinds) == 1:
            found.append(
                "There is one candidate, so every sample is given that class, with confidence 1."
            )
        if trained.any() and not trained.all():
            found.append(
                "Some candidates are seen classes, which a closed world favours over the new ones."
            )
        return found if has_texts else [*found, *alike_warnings(candidates)]

    def unusable(self, batch: LabelledBatch) -> dict[str, np.ndarray]:
        is_outside, samples = batch.truth == NOT_FOUND, batch.samples
        if isinstance(samples, Dataset):
            self._check_held_out(samples.select(~is_outside & (samples.labels >= 0)), batch.table)
        outsiders = dict.fromkeys(itertools.compress(batch.labels, batch.labelled & is_outside))
        cause = [
            f"that are not of a candidate ({some(outsiders)}).",
            "The certificate says nothing of such samples.",
        ]
        questions = [
            f"Is {label!r} meant to be {name!r}?" for label, name in batch.near_misses().items()
        ]
        return {" ".join(cause + questions[:5]): is_outside}

    def calibration_doubts(self, batch: LabelledBatch) -> list[str]:
        has_trained = np.any(positions(batch.candidates, self.trained_names(batch.table)) >= 0)
        if batch.are_users_labels and has_trained:
            return [
                "A closed world cannot recognise its training samples. Be sure that these are new."
            ]
        return []

    def describe(self, kinds: np.ndarray) -> list[str]:
        return ["World       closed: every sample is taken to be of a candidate"]

    def outlook(self, expectation: Expectation, forecast: Forecast | None) -> list[str]:
        """The folds' own figure too, since it is of held-out classes among themselves."""
        if expectation.is_near_chance:  # A forecast would be of noise.
            return [str(expectation)]
        return [str(expectation), str(forecast) if forecast else _FOLDS_FLATTER]

    def caveats(self) -> list[str]:
        return ["This holds only if every sample is of a candidate."]

    def _check_held_out(self, data: Dataset, table: ClassTable) -> None:
        """Refuses samples that are test samples only because their class is now marked unseen."""
        names = [data.class_names[row] for row in np.unique(data.labels) if not data.seen[row]]
        rows = positions(names, self.trained_names(table))
        if trained := list(itertools.compress(names, rows != NOT_FOUND)):
            raise InputError(
                f"The data marks {some(trained)} unseen, but the model was fitted on them, so "
                "these may be its training samples. Refit, or give new samples, marked as test "
                "samples of seen classes."
            )

    def _unusual(self, fitted: Fitted, scores: np.ndarray) -> int:
        if self.least_usual_score is None:
            return 0
        least = self.least_usual_score * float(fitted.params["cue_score_unit"])
        return int(np.sum(scores.max(axis=1) < least))


def unusual_doubts(unusual: int, samples: int) -> tuple[str, ...]:
    """The warning about a verdict that found so many of its samples unusual."""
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
