"""Direct attribute prediction (Lampert, Nickisch and Harmeling 2009)."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Params, Stage
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Batch, Problem
from zsl_jax.core.scores import rival_gaps
from zsl_jax.methods.baselines.trained import Trained, decay, zero_projection


class DAP(Trained):
    """A logistic classifier for each attribute, and the class posterior that follows from them.

    A candidate's unknown attributes are left out. The confidence is the top posterior's log-odds.

    Attributes:
        weight_decay: the penalty on each classifier.
    """

    name = "dap"
    asks = Preparation(attributes="probability", reads="samples")
    stages = (Stage({"weight_decay": (1e-7, 1e-6, 1e-5, 1e-4, 1e-3)}),)

    weight_decay: float = 1e-4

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

    @precise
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
        odds = -jax.nn.logsumexp(rival_gaps(scores), axis=1)
        return {"confidence": jnp.where(candidates.valid.sum() > 1, odds, 0)}


def seen_mean(rows: Array, problem: Problem) -> Array:
    """The mean of [classes, k] over the training classes."""
    return jnp.mean(rows, axis=0, where=problem.classes.valid[:, None])


def bits(probabilities: Array, threshold: Array) -> Array:
    """1 above the threshold and otherwise 0. Rounding must not decide a constant attribute."""
    return (probabilities > threshold + 1e-6).astype(probabilities.dtype)


def bit_loss(logits: Array, threshold: Array, batch: Batch, problem: Problem) -> Array:
    """The cross-entropy with a sample's known bits, summed over them and averaged over samples."""
    losses = jax.nn.softplus(logits) - logits * bits(batch.attributes, threshold)
    return jnp.sum(losses * problem.classes.known[batch.labels], axis=1).mean()
