"""What LIAD, NoV and CCA have in common: both sides projected into one space."""

from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.method import Method
from zsl_jax.core.problem import Problem
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import cosine, squared_distances
from zsl_jax.struct import static

DISTANCES = ("cosine", "euclidean")


class SharedSpace(Method):
    """Ranks by nearness in a shared space.

    Attributes:
        distance: `euclidean` is the retrieval paper's Eq. 16-17.
    """

    distance: Literal["cosine", "euclidean"] = static(default="cosine")

    def compare(self, samples: Array, candidates: Array) -> Array:
        if self.distance == "cosine":
            return cosine(samples, candidates)
        return -squared_distances(samples, candidates)


class Whitened(NamedTuple):
    """X·W_x and A·W_a for W = (ZᵀZ + ρI)^-½, in bases where their Gram matrices are diagonal."""

    feature_map: Array  # W_x's diagonal, [d]
    attribute_map: Array  # W_a, [k, rank]
    feature_gram: Array  # [d], each in 0..1
    attribute_gram: Array  # [rank], each in 0..1
    cross: Array  # [d, rank]

    @classmethod
    def of(
        cls, problem: Problem, feature_ridge: float, attribute_ridge: float, centre: bool = False
    ) -> "Whitened":
        """Each ridge ρ is in units of its side's mean eigenvalue. `centre` takes out A's mean."""
        cross, gram, sums = problem.attribute_moments
        if centre:
            gram -= jnp.outer(sums.sum(axis=0), sums.sum(axis=0)) / problem.num_samples
        spectrum, basis = factor.eigh(gram)
        ridge = attribute_ridge * spectrum.mean()
        if problem.per_sample is None:  # Signatures span no more directions than there are classes.
            spectrum, basis = spectrum[: len(sums)], basis[:, : len(sums)]
        # A small ridge would blow up the directions that hold only rounding error.
        real = spectrum > 8 * jnp.finfo(gram.dtype).eps * spectrum[0]
        weights = jnp.where(real, jax.lax.rsqrt(spectrum + ridge), 0)
        feature_map = jax.lax.rsqrt(problem.gram + feature_ridge * problem.mean_eigenvalue)
        return cls(
            feature_map,
            basis * weights,
            problem.gram * feature_map**2,
            spectrum * weights**2,
            feature_map[:, None] * (cross @ basis) * weights,
        )
