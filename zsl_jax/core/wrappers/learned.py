"""A confidence that estimates the probability of being right, for any method."""

from collections import OrderedDict

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Params, Upgrade
from zsl_jax.core.scores import rival_gaps, spread
from zsl_jax.core.wrappers.wrapper import Wrapper
from zsl_jax.errors import InputError
from zsl_jax.linalg.basics import unit_length
from zsl_jax.linalg.ridge import ridge_coder
from zsl_jax.struct import static

# The param CUE + NAME holds a cue's weight, and the lowest and highest value that count.
CUE = "cue/"
_CODE_RIDGE = 1.0


class LearnedConfidence(Wrapper):
    """The predictions of `inner`, with a logistic model of whether each is right.

    `zsl_jax.learn_confidence` makes one, and its params. Each cue has a name, and one with no
    stored weight is left out. So a method may gain confidences without changing old models.

    Attributes:
        cue_sharpness: of each soft margin between the best score and its rivals.
    """

    name = "+learned_confidence"
    feature_params = ("cue_feature_coder",)
    upgrades = (Upgrade({"cue_sharpness": (1.0, 2.0, 4.0, 8.0)}),)

    cue_sharpness: tuple[float, ...] = static(default=(1.0, 2.0, 4.0, 8.0))

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        cues = self.cues(params, features, candidates, scores)
        weighed = {name.removeprefix(CUE) for name in params if name.startswith(CUE)}
        if lost := weighed - cues.keys():
            raise InputError(f"the method no longer gives the cue {min(lost)!r}. Fit it again.")
        names = [name for name in cues if name in weighed]
        weights, lowest, highest = jnp.stack([params[CUE + name] for name in names], axis=1)
        inside = jnp.clip(jnp.stack([cues[name] for name in names], axis=1), lowest, highest)
        probability = jax.nn.sigmoid(inside @ weights + params["cue_bias"])
        own = self.inner.confidences(params, features, candidates, scores)
        alone = candidates.valid.sum() < 2
        return own | {"own": own["confidence"], "confidence": jnp.where(alone, 1, probability)}

    def cues(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        """[n] values by name. A score of −inf takes a candidate away from that sample alone."""
        own = self.inner.confidences(params, features, candidates, scores)
        scores = scores / params["cue_score_unit"]
        gaps = rival_gaps(scores)
        # conf_r for any method: do the sample and its class resemble the same seen classes?
        by_features = unit_length(features @ params["cue_feature_coder"])
        by_attributes = unit_length(candidates.attributes @ params["cue_attribute_coder"])
        length = jnp.linalg.norm(self.embed_samples(params, features), axis=1)
        cues = OrderedDict(margin=-gaps.max(axis=1))  # Unlike a dict, it leaves jit in order.
        for sharpness in self.cue_sharpness:
            cues[f"soft_margin_{sharpness:g}"] = -jax.nn.logsumexp(sharpness * gaps, axis=1)
        cues["top_score"] = scores.max(axis=1)
        cues["candidates"] = jnp.log(jnp.isfinite(scores).sum(axis=1, dtype=scores.dtype))
        cues["agreement"] = jnp.sum(by_features * by_attributes[scores.argmax(axis=1)], axis=1)
        cues["length"] = jnp.log(length / params["cue_length_unit"] + 1e-3)
        return cues | {f"own_{name}": own[name] for name in sorted(own)}

    def cue_params(self, params: Params, means: Array, classes: Candidates) -> Params:
        """What the cues need of the training classes, given with their [classes, d] means.

        The units let one logistic model serve fits whose scores differ in scale.
        """
        size, embedded = classes.valid.sum(dtype=means.dtype), self.embed_samples(params, means)
        scores = self.compare(embedded, self.embed_candidates(params, classes))
        length = jnp.linalg.norm(embedded, axis=1).mean(where=classes.valid)
        return {
            "cue_feature_coder": ridge_coder(means, _CODE_RIDGE, size),
            "cue_attribute_coder": ridge_coder(classes.attributes, _CODE_RIDGE, size),
            "cue_score_unit": spread(scores, classes.valid, rows=classes.valid),
            "cue_length_unit": jnp.where(length > 0, length, 1),
        }
