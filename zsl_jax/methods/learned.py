"""A confidence that estimates the probability of being right, for any method."""

from typing import ClassVar

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.linalg.basics import precise, unit_length
from zsl_jax.linalg.ridge import ridge_coder
from zsl_jax.methods.base import Params
from zsl_jax.methods.candidates import Candidates
from zsl_jax.methods.problem import Problem
from zsl_jax.methods.wrapper import Wrapper

_SHARPNESS = (1.0, 2.0, 4.0, 8.0)
_CODE_RIDGE = 1.0


class LearnedConfidence(Wrapper):
    """The predictions of `inner`, with a logistic model of whether each is right.

    `zsl_jax.tuning.confidence.learn_confidence` makes one, and its params.
    """

    feature_params: ClassVar[tuple[str, ...]] = ("cue_feature_coder",)

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        cues = self.cues(params, features, candidates, scores)
        inside = jnp.clip(cues, params["cue_lowest"], params["cue_highest"])
        probability = jax.nn.sigmoid(inside @ params["cue_weights"] + params["cue_bias"])
        own = self.inner.confidences(params, features, candidates, scores)
        alone = candidates.valid.sum() < 2
        return own | {"own": own["confidence"], "confidence": jnp.where(alone, 1, probability)}

    @precise
    def cues(self, params: Params, features: Array, candidates: Candidates, scores: Array) -> Array:
        """[n, cues]. A score of −inf takes a candidate away from that sample alone."""
        own = self.inner.confidences(params, features, candidates, scores)
        scores = scores / params["cue_score_unit"]
        predicted, best = scores.argmax(axis=1), scores.max(axis=1)
        rivals = jnp.where(jnp.arange(scores.shape[1]) == predicted[:, None], -jnp.inf, scores)
        gaps = rivals - best[:, None]
        odds = [-jax.nn.logsumexp(sharpness * gaps, axis=1) for sharpness in _SHARPNESS]
        by_features = unit_length(features @ params["cue_feature_coder"])
        by_attributes = unit_length(candidates.attributes @ params["cue_attribute_coder"])
        agreement = jnp.sum(by_features * by_attributes[predicted], axis=1)
        count = jnp.log(jnp.isfinite(scores).sum(axis=1).astype(scores.dtype))
        cues = *odds, count, best, -gaps.max(axis=1), agreement, *(own[n] for n in sorted(own))
        return jnp.stack(cues, axis=1)


@precise
def cue_params(problem: Problem) -> Params:
    """What the cues need to know of the training classes."""
    size = problem.num_classes
    return {
        "cue_feature_coder": ridge_coder(problem.class_means, _CODE_RIDGE, size),
        "cue_attribute_coder": ridge_coder(problem.classes.attributes, _CODE_RIDGE, size),
    }
