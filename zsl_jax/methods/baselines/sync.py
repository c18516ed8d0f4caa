"""Synthesised classifiers (Changpinyo, Chao, Gong and Sha 2016)."""

from typing import Literal

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Params, Stage, Upgrade
from zsl_jax.core.problem import Batch, Problem
from zsl_jax.core.scores import top_cosine
from zsl_jax.linalg.basics import squared_distances
from zsl_jax.linalg.ridge import kernel_inverse
from zsl_jax.methods.baselines.trained import (
    Trained,
    decay,
    own_class,
    rival_hinges,
    zero_projection,
)
from zsl_jax.struct import static


class SynC(Trained):
    """Trains classifiers W of the seen classes, and blends them for a new one: s·S⁻¹·W.

    s is the softmax of −σ‖a − a_r‖² over the seen classes r, and S holds their own. The confidence
    is the cosine of the sample and the predicted classifier.

    Attributes:
        weight_decay: the penalty on W.
        sharpness: σ, with distances in units of the seen signatures' median distance.
        kernel_ridge: keeps S invertible at small σ. Zero stands for the paper's pseudo-inverse.
        hinge: the squared `one_vs_rest` hinge, or the `structured` one with margin ‖a_y − a_c‖.
    """

    name = "sync"
    stages = (
        Stage(
            grid={"weight_decay": (1e-5, 1e-4, 1e-3, 1e-2), "hinge": ("one_vs_rest", "structured")},
            scoring={"sharpness": (0.03, 0.1, 0.3, 1.0, 3.0, 10.0), "kernel_ridge": (1e-3, 0.0)},
        ),
    )
    upgrades = (Upgrade({"feature_scaling": "unit"}),)

    learning_rate: float = 0.1
    weight_decay: float = 1e-3
    sharpness: float = 1.0
    kernel_ridge: float = 1e-3
    hinge: Literal["one_vs_rest", "structured"] = static(default="structured")
    feature_scaling: Literal["unit", "centred", "standardised"] = static(default="unit")

    def start(self, key: Array, problem: Problem) -> Params:
        signatures, seen = problem.classes.attributes, problem.classes.valid
        pairs = jnp.triu(seen[:, None] & seen, 1)
        distances = jnp.where(pairs, jnp.sqrt(squared_distances(signatures, signatures)), 0)
        median = jnp.nanmedian(jnp.where(distances > 0, distances, jnp.nan))
        return {
            "projection": zero_projection(problem, len(seen)),
            "seen_attributes": signatures,
            "seen_mask": seen,
            "median": median,
            "distances": (distances + distances.T) / median,
        }

    @precise
    def loss(self, params: Params, batch: Batch, problem: Problem) -> Array:
        scores, is_own = batch.features @ params["projection"], own_class(batch, problem)
        if self.hinge == "one_vs_rest":
            hinges = jax.nn.relu(1 - jnp.where(is_own, scores, -scores))
            losses = jnp.sum(hinges**2, axis=1, where=problem.classes.valid)
        else:
            own = jnp.sum(scores, axis=1, where=is_own, keepdims=True)
            excess = params["distances"][batch.labels] + scores - own
            losses = rival_hinges(excess, batch, problem).max(axis=1)
        return losses.mean() + self.weight_decay * decay(params["projection"], problem)

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        seen = params["seen_mask"]
        squared = squared_distances(candidates.attributes, params["seen_attributes"])
        logits = jnp.where(seen, -self.sharpness * squared / params["median"] ** 2, -jnp.inf)
        # S is a Gaussian kernel with its rows scaled, so a Cholesky factor inverts it.
        kernel = jnp.exp(-self.sharpness * params["distances"] ** 2) * (seen[:, None] & seen)
        # As in a pseudo-inverse, eigenvalues that are mere rounding are not inverted.
        rounding = 4 * jnp.finfo(kernel.dtype).eps * kernel.sum(axis=1).max()
        inverse = kernel_inverse(kernel, seen, jnp.maximum(self.kernel_ridge, rounding))
        return jax.nn.softmax(logits) @ inverse * kernel.sum(axis=1)

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        classifiers = self.embed_candidates(params, candidates) @ params["projection"].T
        lengths = (jnp.linalg.norm(rows, axis=1) for rows in (features, classifiers))
        return {"confidence": top_cosine(scores, *lengths)}
