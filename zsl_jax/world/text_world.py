"""An open world of names alone: a text tower's own odds, bent near any taught samples."""

import dataclasses
from typing import Self

import numpy as np
import scipy

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.explanation import Explanation, explain_pairs
from zsl_jax.core.fitted import Fitted
from zsl_jax.core.wrappers.photo_text import SHARPNESS, TextAlone
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.events import Spacing
from zsl_jax.data.limits import check_limit
from zsl_jax.data.names import positions
from zsl_jax.data.rows import Matrix, batches, unit_rows
from zsl_jax.world.judge import Lesson
from zsl_jax.world.open_judge import OpenJudge
from zsl_jax.world.verdict import Classifier, Verdict

ANYTHING = "a photo of something."
MOST_TAUGHT = 5000
_USUAL_ODDS = 0.2 / 0.8  # of a stranger, at which the text of anything counts as one more name
# A lesson's pull on the logits has this variance, and fades over this much cosine.
_PULL, _REACH = 10.0, 0.1


@dataclasses.dataclass(frozen=True, kw_only=True)
class TextWorld(OpenJudge):
    """None of these wins where a text that names nothing suits the photo better than any class's.

    Attributes:
        anything: the vector of that text.
    """

    stored_as = "text"
    reads_new_names = True

    anything: np.ndarray

    def teach(self, lesson: Lesson, spacing: Spacing) -> Self:
        taught = super().teach(lesson, spacing)
        check_limit("The lessons", len(taught.ledger.latest), MOST_TAUGHT, "samples")
        return taught

    def classifier(self, fitted: Fitted, classes: ClassTable, trained: np.ndarray) -> Classifier:
        """A class is known by its name, or if it has none by its description."""
        method, width = fitted.method, len(self.anything)
        assert isinstance(method, TextAlone)
        vectors = classes.attributes.reshape(len(trained), -1, width)
        texts = np.where(np.isnan(vectors[:, 0]), vectors[:, -1], vectors[:, 0])
        texts = np.vstack([np.nan_to_num(texts), self.anything])
        odds = max(self.strangers, 1e-3) / (1 - self.strangers) / _USUAL_ODDS
        prior = np.log([*np.ones(len(trained)), odds])

        def in_tower(features: np.ndarray) -> np.ndarray:
            return unit_rows(features[:, method.first_feature :][:, :width])

        def by_text(photos: np.ndarray) -> np.ndarray:
            return SHARPNESS * photos @ texts.T + prior

        taught, pulls = np.zeros((0, width)), np.zeros((0, len(texts)))
        if self.ledger.labels:
            rows = list(self.ledger.latest.values())
            taught = in_tower(self.ledger.features[rows])
            # A label that is no candidate is NOT_FOUND, which picks none of these.
            truth = positions(self.ledger.labels, classes.class_names)[rows]
            pulls = _pulls(by_text(taught), _kernel(taught, taught), truth)

        def verdict(features: Matrix) -> Verdict:
            photos = (in_tower(block) for _, block in batches(features))
            logits = np.vstack([by_text(own) + _kernel(own, taught) @ pulls for own in photos])
            found = scipy.special.softmax(logits, axis=1)
            return Verdict(logits[:, :-1], found, found[:, :-1].max(axis=1))

        def explain(features: Matrix, pairs: np.ndarray, top: int) -> Explanation:
            return explain_pairs(fitted, features, Candidates.of(classes.attributes), pairs, top)

        return Classifier(verdict, explain)


def _kernel(photos: np.ndarray, others: np.ndarray) -> np.ndarray:
    return _PULL * np.exp((photos @ others.T - 1) / _REACH)


def _pulls(logits: np.ndarray, kernel: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Fits a kernel softmax regression on the logits. A sample pulls as hard as it is wrong."""
    root = np.linalg.cholesky(kernel + 1e-6 * np.eye(len(kernel)))
    wanted = np.eye(logits.shape[1])[truth]

    def logs(weights: np.ndarray) -> np.ndarray:
        return scipy.special.log_softmax(logits + root @ weights.reshape(logits.shape), axis=1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        found = logs(weights)
        slope = weights + (root.T @ (np.exp(found) - wanted)).ravel()
        return weights @ weights / 2 - np.sum(wanted * found), slope

    options = {"ftol": 1e-14, "gtol": 1e-7}
    start = np.zeros(logits.size)
    best = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
    return scipy.linalg.solve_triangular(root.T, best.x.reshape(logits.shape))
