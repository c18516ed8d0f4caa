"""From a method's scores to a prediction and its confidences."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Method, Params
from zsl_jax.core.scores import rival_gaps, top


class Decision(NamedTuple):
    """The answer of `Fitted.decide`. Classes are rows of the candidates.

    Attributes:
        predicted: [n] each sample's best candidate.
        runner_up: [n] its second best, or the best again if there is only one.
        confidences: [n] values by name. They are the method's own, of which "confidence" decides
            abstention, and "margin", the top score less the next.
    """

    predicted: Array
    runner_up: Array
    confidences: dict[str, Array]


def decide(method: Method, params: Params, features: Array, candidates: Candidates) -> Decision:
    """Classifies prepared features among prepared candidates."""
    scores = method.score(params, features, candidates)
    if candidates.owner is not None:
        scores = _best_forms(scores, candidates.owner)
    predicted, gaps, alone = scores.argmax(axis=1), rival_gaps(scores), candidates.valid.sum() < 2
    confidences = {"margin": jnp.where(alone, 0, -top(gaps))}
    confidences |= method.confidences(params, features, candidates, scores)
    return Decision(predicted, jnp.where(alone, predicted, gaps.argmax(axis=1)), confidences)


def _best_forms(scores: Array, owner: Array) -> Array:
    """The scores with −inf for all but one row of each class."""
    rows = jnp.arange(len(owner))[:, None]
    best = jax.ops.segment_max(scores.T, owner, len(owner))[owner]
    first = jax.ops.segment_min(jnp.where(best == scores.T, rows, len(owner)), owner, len(owner))
    return jnp.where((first[owner] == rows).T, scores, -jnp.inf)
