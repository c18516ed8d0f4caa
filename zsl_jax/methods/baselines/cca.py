"""Regularised canonical correlation analysis between features and attributes."""

from typing import Literal

import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Params, Stage
from zsl_jax.core.problem import Problem
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import inner
from zsl_jax.methods.bases import ChosenScaling
from zsl_jax.methods.liad.shared_space import DISTANCES, SharedSpace, Whitened
from zsl_jax.struct import static


class CCA(ChosenScaling, SharedSpace):
    """The SVD of (XᵀX + ρ_X·I)^-½·XᵀA·(AᵀA + ρ_A·I)^-½, with both sides centred.

    Attributes:
        feature_ridge, attribute_ridge: ρ_X and ρ_A, in units of their side's mean eigenvalue.
        correlation_power: each direction is weighted by its correlation to this power. Zero is
            plain CCA; more fades the weak directions out.
        latent_size: at most this many directions are kept.
        feature_scaling: see `Preparation`.
    """

    name = "cca"
    stages = (
        Stage(
            grid={
                "feature_ridge": (0.01, 0.1, 1.0, 10.0, 100.0),
                "attribute_ridge": (1e-4, 1e-2, 1.0, 100.0),
            },
            scoring={"correlation_power": (0.0, 1.0, 2.0, 4.0), "distance": DISTANCES},
        ),
    )

    feature_ridge: float = 1.0
    attribute_ridge: float = 0.1
    correlation_power: float = 1.0
    latent_size: int = static(default=128)
    feature_scaling: Literal["centred", "standardised"] = static(default="centred")

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        sides = Whitened.of(problem, self.feature_ridge, self.attribute_ridge, centre=True)
        squared, right = factor.eigh(inner(sides.cross, sides.cross))
        squared, right = squared[: self.latent_size], right[:, : self.latent_size]
        real = squared > 64 * jnp.finfo(squared.dtype).eps * squared[0]
        correlations, right = jnp.sqrt(jnp.where(real, squared, 1)), jnp.where(real, right, 0)
        params = {
            "projection": sides.feature_map[:, None] * (sides.cross @ right) / correlations,
            "attribute_projection": sides.attribute_map @ right,
            "attribute_mean": problem.attribute_moments.sums.sum(axis=0) / problem.num_samples,
            "correlations": correlations,
        }
        return params, Info.of(params)

    def embed_samples(self, params: Params, features: Array) -> Array:
        return features @ params["projection"] * params["correlations"] ** self.correlation_power

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        centred = candidates.attributes - params["attribute_mean"]
        weights = params["correlations"] ** self.correlation_power
        return centred @ params["attribute_projection"] * weights
