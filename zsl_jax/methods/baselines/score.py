"""The head of SCoRe, semantically consistent regularisation (Morgado and Vasconcelos 2017)."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Params, Stage
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Batch, Problem
from zsl_jax.linalg.basics import unit_length
from zsl_jax.methods.baselines.dap import bit_loss, seen_mean
from zsl_jax.methods.baselines.trained import Trained, decay, own_class, zero_projection


class SCoRe(Trained):
    """A softmax over the seen classes' codewords, which may drift from their signatures.

    The score is x·T·φ, where φ is the signature less the seen mean, at unit length. The confidence
    is the softmax's peak. `experiments.finetune` trains the backbone with this loss too.

    Attributes:
        attribute_weight: of the cross-entropy between x·T and the attributes' bits.
        codeword_weight: β, which ties each learned codeword to its φ.
        weight_decay: the penalty on T.
    """

    name = "score"
    asks = Preparation(attributes="probability", reads="samples")
    stages = (
        Stage(
            {
                "weight_decay": (1e-6, 1e-5, 1e-4, 1e-3),
                "codeword_weight": (1.0, 10.0),
                "feature_scaling": ("centred", "unit"),
            }
        ),
    )

    learning_rate: float = 1.0
    attribute_weight: float = 0.001
    codeword_weight: float = 1.0
    weight_decay: float = 1e-4

    def start(self, key: Array, problem: Problem) -> Params:
        signatures = problem.classes.attributes
        return {
            "projection": zero_projection(problem, signatures.shape[1]),
            "drift": jnp.zeros_like(signatures),
            "mean": seen_mean(signatures, problem),
        }

    def step_lengths(self, problem: Problem) -> Params:
        return super().step_lengths(problem) | {
            "drift": jnp.asarray(0.1 / (1 + self.codeword_weight))
        }

    @precise
    def loss(self, params: Params, batch: Batch, problem: Problem) -> Array:
        embedded = batch.features @ params["projection"]
        logits = embedded @ (self.embed_candidates(params, problem.classes) + params["drift"]).T
        own = jnp.sum(logits, axis=1, where=own_class(batch, problem))
        total = jax.nn.logsumexp(jnp.where(problem.classes.valid, logits, -jnp.inf), axis=1)
        return (
            jnp.mean(total - own)
            + self.attribute_weight * bit_loss(embedded, params["mean"], batch, problem)
            + self.codeword_weight * jnp.sum(params["drift"] ** 2)
            + self.weight_decay * decay(params["projection"], problem)
        )

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        return unit_length(candidates.attributes - params["mean"])

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        return {"confidence": jax.nn.softmax(scores).max(axis=1)}
