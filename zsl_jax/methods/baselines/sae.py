"""The semantic autoencoder (Kodirov, Xiang and Gong 2017)."""

from typing import Literal

import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Params, Stage
from zsl_jax.core.problem import Problem
from zsl_jax.linalg.basics import unit_length
from zsl_jax.linalg.spectrum import solve_sylvester
from zsl_jax.methods.bases import ChosenScaling, DotProduct
from zsl_jax.struct import static


class SAE(DotProduct, ChosenScaling):
    """min ‖X − S·Wᵀ‖² + λ‖X·W − S‖², a Sylvester equation. Scores are cosines.

    Attributes:
        encoder_weight: λ, for centred features and attributes of unit length.
        direction: the `encoder` compares x·W with a, and the `decoder` compares x with W·a.
        feature_scaling: see `Preparation`.
    """

    name = "sae"
    stages = (
        Stage(
            grid={
                "encoder_weight": (0.001, 0.01, 0.03, 0.1, 0.3, 1.0, 10.0, 100.0, 1000.0),
                "feature_scaling": ("centred", "unit"),
            },
            scoring={"direction": ("decoder", "encoder")},
        ),
    )

    encoder_weight: float = 1.0
    direction: Literal["encoder", "decoder"] = static(default="decoder")

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        moments, weight = problem.attribute_moments, self.encoder_weight
        solution = solve_sylvester(weight * problem.gram, moments.gram, moments.cross)
        params = {"projection": (1 + weight) * solution}
        return params, Info.of(params)

    def embed_samples(self, params: Params, features: Array) -> Array:
        encoded = features @ params["projection"]
        return unit_length(encoded) if self.direction == "encoder" else _per(encoded, features)

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        attributes = candidates.attributes
        if self.direction == "encoder":
            return unit_length(attributes)
        return _per(attributes, attributes @ params["projection"].T)


def _per(rows: Array, others: Array) -> Array:
    """Each row over the length of its counterpart: the decoder's cosine in attribute space."""
    squared = jnp.sum(others * others, axis=1, keepdims=True)
    return rows / jnp.sqrt(jnp.where(squared > 0, squared, 1))
