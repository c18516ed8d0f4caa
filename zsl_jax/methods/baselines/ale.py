"""Attribute label embedding (Akata, Perronnin, Harchaoui and Schmid 2013)."""

import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.core.method import Info, Params, Stage
from zsl_jax.core.problem import Batch, Problem
from zsl_jax.linalg import factor
from zsl_jax.methods.baselines.trained import Trained, rival_hinges, zero_projection


class ALE(Trained):
    """Scores x·W·a, trained by the weighted ranking loss. The confidence is the top score.

    Stopping early is the only regulariser. With the steps fixed, the learning rate decides how
    far training gets.
    """

    name = "ale"
    stages = (
        Stage(
            {"learning_rate": (0.01, 0.03, 0.1, 0.3, 1.0), "feature_scaling": ("centred", "unit")}
        ),
    )

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        signatures = problem.classes.attributes
        if problem.per_sample is not None or len(signatures) >= signatures.shape[1]:
            return super().fit(key, problem)
        # W never leaves the signatures' span, so the same steps can be taken in a basis of it.
        basis = factor.orthonormalise(signatures.T)
        classes = problem.classes.replace(attributes=signatures @ basis)
        params, info = super().fit(key, problem.replace(classes=classes))
        return {"projection": params["projection"] @ basis.T}, info

    def start(self, key: Array, problem: Problem) -> Params:
        return {"projection": zero_projection(problem, problem.classes.attributes.shape[1])}

    @precise
    def loss(self, params: Params, batch: Batch, problem: Problem) -> Array:
        embedded = batch.features @ params["projection"]
        own = jnp.sum(embedded * batch.attributes, axis=1, keepdims=True)
        hinges = rival_hinges(1 + embedded @ problem.classes.attributes.T - own, batch, problem)
        ranks = jnp.arange(1, hinges.shape[1] + 1, dtype=hinges.dtype)
        weights = (jnp.cumsum(1 / ranks) / ranks)[jnp.maximum(jnp.sum(hinges > 0, axis=1), 1) - 1]
        return jnp.mean(weights * hinges.sum(axis=1))
