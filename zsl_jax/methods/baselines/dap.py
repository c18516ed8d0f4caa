"""Direct attribute prediction (Lampert, Nickisch and Harmeling 2009)."""

from typing import ClassVar

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Params, Stage
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Batch, Problem
from zsl_jax.methods.baselines.bits import bit_loss, bits, seen_mean
from zsl_jax.methods.baselines.trained import Trained, decay, zero_projection


class DAP(Trained):
    """A logistic classifier for each attribute, and the class posterior that follows from them.

    A candidate's unknown attributes are left out. The confidence is the top posterior's log-odds.

    Attributes:
        weight_decay: the penalty on each classifier.
    """

    name: ClassVar[str] = "dap"
    stages: ClassVar[tuple[Stage, ...]] = (Stage({"weight_decay": (1e-7, 1e-6, 1e-5, 1e-4, 1e-3)}),)

    weight_decay: float = 1e-4

    @property
    def preparation(self) -> Preparation:
        return Preparation(self.feature_scaling, "probability", reads="samples")

    def start(self, key: Array, problem: Problem) -> Params:
        threshold = seen_mean(problem.classes.attributes, problem)
        prior = seen_mean(bits(problem.classes.attributes, threshold), problem)
        prior = jnp.where((prior > 1e-6) & (prior < 1 - 1e-6), prior, 0.5)
        return {
            "projection": zero_projection(problem, len(prior)),
            "bias": jax.scipy.special.logit(prior),
            "threshold": threshold,
            "prior": prior,
        }

    def step_lengths(self, problem: Problem) -> Params:
        length = jnp.asarray(problem.classes.attributes.shape[1] ** 0.5, problem.energy.dtype)
        return {"projection": length, "bias": length / 10}

    def loss(self, params: Params, batch: Batch, problem: Problem) -> Array:
        logits = batch.features @ params["projection"] + params["bias"]
        errors = bit_loss(logits, params["threshold"], batch, problem)
        return errors + self.weight_decay * decay(params["projection"], problem)

    def embed_samples(self, params: Params, features: Array) -> Array:
        logits, prior = features @ params["projection"] + params["bias"], params["prior"]
        present = jax.nn.log_sigmoid(logits)
        return jnp.hstack([present - jnp.log(prior), present - logits - jnp.log1p(-prior)])

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        present = bits(candidates.attributes, params["threshold"])
        return jnp.hstack([present * candidates.known, (1 - present) * candidates.known])

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        is_top = jnp.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
        others = jax.nn.logsumexp(jnp.where(is_top, -jnp.inf, scores), axis=1)
        return {"confidence": jnp.where(candidates.valid.sum() > 1, scores.max(1) - others, 0)}
