"""Per-sample codes without the samples.

Every code matrix of LAD and SZSC is linear in Z = [X, H], or [X, H, D] with per-sample attributes:
L = Z·B. So the iterations update B, and reach L only through the moments ZᵀZ.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from zsl_jax.core.problem import Problem
from zsl_jax.linalg.basics import inner


class Stacked(NamedTuple):
    """A matrix with a row for each column of Z, in two blocks. It holds B, or Zᵀ·L."""

    features: Array  # [d, K]
    side: Array  # [classes, K], with k more rows for per-sample attributes

    def inner(self, other: "Stacked") -> Array:
        """selfᵀ·other."""
        return inner(self.features, other.features) + inner(self.side, other.side)

    def times(self, matrix: Array) -> "Stacked":
        """self·matrix."""
        return Stacked(self.features @ matrix, self.side @ matrix)

    def plus(self, other: "Stacked") -> "Stacked":
        return Stacked(self.features + other.features, self.side + other.side)


class Design(NamedTuple):
    """ZᵀZ, for features in their eigenbasis. Y is Z without X."""

    spectrum: Array  # the diagonal of XᵀX
    cross: Array  # XᵀY
    side_gram: Array  # YᵀY
    to_attributes: Array  # D = Y·to_attributes

    @classmethod
    def of(cls, problem: Problem) -> "Design":
        cross, side_gram = problem.class_sums.T, jnp.diag(problem.counts)
        if (own := problem.per_sample) is None:
            return cls(problem.gram, cross, side_gram, problem.classes.attributes)
        identity = jnp.eye(len(own.gram), dtype=cross.dtype)
        return cls(
            problem.gram,
            jnp.concatenate([cross, own.cross], axis=1),
            jnp.block([[side_gram, own.sums], [own.sums.T, own.gram]]),
            jnp.concatenate([jnp.zeros_like(own.sums), identity]),
        )

    def correlate(self, weights: Stacked) -> Stacked:
        """Zᵀ·L for L = Z·weights."""
        return Stacked(
            self.spectrum[:, None] * weights.features + self.cross @ weights.side,
            inner(self.cross, weights.features) + self.side_gram @ weights.side,
        )

    def from_labels(self, weights: Array) -> Array:
        """The weights on Y that give H·weights."""
        return jnp.pad(weights, ((0, len(self.side_gram) - len(weights)), (0, 0)))
