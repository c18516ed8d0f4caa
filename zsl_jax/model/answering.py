"""From a model and some samples to predictions, in either world."""

import dataclasses
import math
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.decision import Decision, decide
from zsl_jax.core.fitted import bound
from zsl_jax.core.method import Method, Params
from zsl_jax.data.names import NOT_FOUND, positions
from zsl_jax.data.rows import Matrix, is_mapped
from zsl_jax.data.tables.classes import form_rows
from zsl_jax.errors import ZslWarning
from zsl_jax.memo import per_owner
from zsl_jax.model import findings
from zsl_jax.model.deciding import deciding_attributes
from zsl_jax.model.deferred import Deferred
from zsl_jax.model.inputs import Samples
from zsl_jax.model.predictions import UNFAMILIAR, Origin, Predictions, with_origin
from zsl_jax.world.examples import NONE
from zsl_jax.world.open_world import standing

if TYPE_CHECKING:
    from zsl_jax.model.model import Model

# On the folds this share of samples scores below a closed model's `least_usual_score`.
UNUSUAL = 0.05
_MOST_COPIED = 1 << 26  # values


class Answers(NamedTuple):
    """An entry a sample. Classes are rows of the candidates, or NOT_FOUND for a foreign thing."""

    predicted: np.ndarray
    runner_up: np.ndarray  # the prediction again if there is one candidate
    confidence: np.ndarray
    probabilities: np.ndarray | None = None

    @property
    def eligible(self) -> np.ndarray:
        """No threshold accepts a sample that is likelier to be none of these."""
        if self.probabilities is None:
            return np.ones(len(self.predicted), bool)
        return standing(self.probabilities) > 0


def answer(model: "Model", features: Matrix) -> Answers:
    """The best two candidates for each sample, and how sure the first is."""
    if model.open_world is None:
        return _closed_answers(model, features)
    found = _judge(model)(features)
    order = np.argsort(-found[:, :-1], axis=1, kind="stable")[:, :2]
    confidence = found[:, :-1].max(axis=1)
    possible = confidence > 0
    best, rival = (np.where(possible, column, NOT_FOUND) for column in (order[:, 0], order[:, -1]))
    return Answers(best, rival, confidence, found)


def predict(model: "Model", samples: Samples, basis: str) -> Predictions:
    """The answers in the table's words, judged by the model's threshold."""
    snapshot = _snapshot(model, samples)
    samples = snapshot or samples
    found, names = answer(model, samples.features), (*model.candidates.class_names, "")
    limit = model.certificate or model.estimate
    accepted = found.eligible if limit is None else limit.accepts(found.confidence) & found.eligible
    labels = tuple(samples.classes or [""] * len(samples.ids))
    truth = positions(labels, model.candidates.class_names)
    rivals = np.where(found.runner_up == found.predicted, NOT_FOUND, found.runner_up)
    pairs = np.column_stack([found.predicted, found.runner_up])
    reason = shortlist = None
    if found.probabilities is not None:
        shortlist = _shortlists(model, found.probabilities)
        reason = _reasons(found, names, accepted)
        if limit is not None and limit.threshold is None:
            reason = tuple(UNFAMILIAR if each[0] == NONE else "no threshold" for each in shortlist)
    explained = model.fitted, samples.features, model.candidates, _candidates(model), pairs
    deciding: Any = Deferred(lambda: deciding_attributes(*explained))
    predictions = Predictions(
        ids=tuple(samples.ids),
        predicted=tuple(names[row] for row in found.predicted),
        confidence=found.confidence,
        accepted=accepted,
        runner_up=tuple(names[row] for row in rivals),
        deciding_attributes=deciding if snapshot else deciding.value(),
        true_classes=tuple(names[row] for row in truth),
        candidates=model.candidates.class_names,
        basis=basis,
        labels=labels,
        groups=groups(model, labels, accepted, found.predicted),
        probabilities=found.probabilities,
        reason=reason,
        shortlist=shortlist,
    )
    return with_origin(predictions, Origin(model, samples))


def class_scores(model: "Model", features: Matrix) -> np.ndarray:
    """[n, candidates] in a closed world. A class scores as its best form does."""
    candidates = _candidates(model)
    scores = model.fitted.score(features, candidates)
    if candidates.owner is None:
        return scores
    first_forms = np.unique(np.asarray(candidates.owner), return_index=True)[1]
    return np.maximum.reduceat(scores, first_forms, axis=1)


def groups(
    model: "Model", labels: Sequence[str], accepted: np.ndarray, predicted: np.ndarray
) -> tuple[findings.Group, ...]:
    """Risk and coverage for each true class."""
    names, truth = model.candidates.class_names, positions(labels, model.candidates.class_names)
    kinds = np.append(kinds_of(model), "stranger")[truth].tolist()
    labels = [
        label if row == NOT_FOUND else names[row] for label, row in zip(labels, truth, strict=True)
    ]
    return findings.by_class(labels, kinds, accepted, (predicted == truth) & (truth != NOT_FOUND))


@per_owner
def kinds_of(model: "Model") -> np.ndarray:
    """How each candidate is known: as `trained`, `described` or `taught`."""
    names = model.candidates.class_names
    if model.open_world is None:
        rows = positions(names, model.table.class_names)
        trained = (rows != NOT_FOUND) & np.asarray(model.table.seen)[rows]
        return np.where(trained, "trained", "described")
    has_samples = positions(names, model.open_world.examples.names) != NOT_FOUND
    taught = has_samples & np.isnan(model.signatures(model.candidates).attributes).all(axis=1)
    return np.select(
        [model.open_world.is_trained(names), taught], ["trained", "taught"], "described"
    )


def _snapshot(model: "Model", samples: Samples) -> Samples | None:
    """Samples that stay as they are if a caller refills its array; None if too large to copy."""
    given = samples.features if samples.measured is None else samples.measured
    if is_mapped(given):
        return samples
    if math.prod(given.shape) > _MOST_COPIED:
        return None
    copied = np.array(given)
    return dataclasses.replace(samples, features=model.scaling(copied), measured=copied)


@per_owner
def _judge(model: "Model") -> Callable[[Matrix], np.ndarray]:
    assert model.open_world is not None
    return model.open_world.judge(model.fitted, model.signatures(model.candidates))


@per_owner
def _decider(model: "Model") -> Callable[[Matrix], tuple[Decision, Array]]:
    return bound(model.fitted, _decide, _candidates(model))


@per_owner
def _candidates(model: "Model") -> Candidates:
    """A row a form. A lone class has no rival to beat, so it stays whole."""
    count = len(model.candidates.class_names)
    forms, owner = form_rows(model.signatures(model.candidates), whole=np.full(count, count == 1))
    candidates = Candidates.of(forms, seen=(kinds_of(model) == "trained")[owner])
    return candidates.replace(owner=owner) if len(owner) > count else candidates


def _closed_answers(model: "Model", features: Matrix) -> Answers:
    candidates = _candidates(model)
    decision, top = _decider(model)(features)
    if model.least_usual_score is not None:
        unusual = int(np.sum(top / model.fitted.params["cue_score_unit"] < model.least_usual_score))
        if unusual >= max(10, 5 * UNUSUAL * len(features)):
            warnings.warn(
                f"{unusual:,} of {len(features):,} samples look unfamiliar: they suit the "
                f"candidates worse than {1 - UNUSUAL:.0%} of held-out samples did. A closed world "
                "gives each a candidate anyway. To refuse other classes, fit with --world=open.",
                ZslWarning,
                stacklevel=5,
            )
    predicted, runner_up = np.asarray(decision.predicted), np.asarray(decision.runner_up)
    if candidates.owner is not None:
        predicted, runner_up = np.asarray(candidates.owner)[[predicted, runner_up]]
    return Answers(predicted, runner_up, np.asarray(decision.confidences["confidence"]))


def _decide(
    method: Method, params: Params, features: Array, candidates: Candidates
) -> tuple[Decision, Array]:
    top = method.score(params, features, candidates).max(axis=1)
    return decide(method, params, features, candidates), top


def _reasons(found: Answers, names: Sequence[str], accepted: np.ndarray) -> tuple[str, ...]:
    """Unfamiliar if none of these takes more from the best class than its named rivals do."""
    assert found.probabilities is not None
    none = found.probabilities[:, -1]
    is_torn = found.probabilities[:, :-1].sum(axis=1) - found.confidence > none
    reasons = np.where(accepted, "", UNFAMILIAR).tolist()
    for row in np.flatnonzero(is_torn & ~accepted):
        best, rival = names[found.predicted[row]], names[found.runner_up[row]]
        reasons[row] = f"torn between {best} and {rival}"
    return tuple(reasons)


def _shortlists(model: "Model", probabilities: np.ndarray) -> tuple[tuple[str, ...], ...]:
    """A list that would be empty gets the best answer, which only adds to its coverage."""
    assert model.open_world is not None
    cutoff = model.calibration.cutoff if model.calibration else model.open_world.cutoff
    names = (*model.candidates.class_names, NONE)
    lengths = np.maximum(np.sum(probabilities >= cutoff, axis=1), 1)
    return tuple(
        tuple(names[column] for column in np.argsort(-row, kind="stable")[:length])
        for row, length in zip(probabilities, lengths, strict=True)
    )
