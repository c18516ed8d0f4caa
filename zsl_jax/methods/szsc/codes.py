"""Running the equations without the samples.

Every code matrix of LAD and SZSC is linear in Z = [X, H], or [X, H, D] with per-sample attributes:
L = Z·B. The equations only add such matrices and multiply them from the right. So they run just as
well on the weights B, and the samples enter only through the moments ZᵀZ.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from zsl_jax.core.problem import Problem
from zsl_jax.linalg.basics import inner
from zsl_jax.struct import Struct


class Stacked(Struct):
    """A matrix with a row for each column of Z, in two blocks. It holds B, or Zᵀ·L."""

    features: Array  # [d, K]
    side: Array  # [classes, K], with k more rows for per-sample attributes

    def inner(self, other: "Stacked") -> Array:
        """selfᵀ·other."""
        return inner(self.features, other.features) + inner(self.side, other.side)

    def __matmul__(self, matrix: Array) -> "Stacked":
        return Stacked(features=self.features @ matrix, side=self.side @ matrix)

    def __add__(self, other: "Stacked") -> "Stacked":
        return Stacked(features=self.features + other.features, side=self.side + other.side)


class Columns(NamedTuple):
    """Stands for X, D or H: `X @ Q` is the weights on Z that give X·Q."""

    weights: Callable[[Array], Stacked]

    def __matmul__(self, matrix: Array) -> Stacked:
        return self.weights(matrix)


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

    def columns(self) -> tuple[Columns, Columns, Columns]:
        """X, D and H."""
        width, sides = self.cross.shape

        def on_features(weights: Array) -> Stacked:
            side = jnp.zeros_like(weights, shape=(sides, weights.shape[1]))
            return Stacked(features=weights, side=side)

        def on_side(weights: Array) -> Stacked:
            features = jnp.zeros_like(weights, shape=(width, weights.shape[1]))
            side = jnp.pad(weights, ((0, sides - len(weights)), (0, 0)))
            return Stacked(features=features, side=side)

        attributes = Columns(lambda weights: on_side(self.to_attributes @ weights))
        return Columns(on_features), attributes, Columns(on_side)

    def correlate(self, weights: Stacked) -> Stacked:
        """Zᵀ·L for L = Z·weights."""
        return Stacked(
            features=self.spectrum[:, None] * weights.features + self.cross @ weights.side,
            side=inner(self.cross, weights.features) + self.side_gram @ weights.side,
        )
