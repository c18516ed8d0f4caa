"""Putting a typed table's columns on one scale."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.interface.candidates import Candidates
from zsl_jax.struct import Struct


class ColumnScale(Struct):
    """Maps each attribute through a broken line, and weighs it. Beyond its knots the line is flat.

    Attributes:
        knots, levels: [k, points] the line, which takes a measurement to its rank.
        column: [k] which column each attribute comes from.
        weights: [k], or None to leave the attributes as shares from 0 to 1.
    """

    knots: Array
    levels: Array
    column: Array
    weights: Array | None = None

    def values(self, attributes: Array) -> Array:
        """Of [c, k] attributes. When weighed, a list of values counts as much as a single one."""
        values = jax.vmap(jnp.interp, (1, 0, 0), 1)(attributes, self.knots, self.levels)
        if self.weights is None:
            return values
        squares = jax.ops.segment_sum(jnp.maximum(values.T, 0) ** 2, self.column, len(self.column))
        return self.weights * values / jnp.sqrt(jnp.maximum(squares[self.column].T, 1))


def scaled(columns: ColumnScale | None, candidates: Candidates) -> Candidates:
    """The candidates on the scale, if their table needs one."""
    if columns is None:
        return candidates
    return candidates.replace(attributes=columns.values(candidates.attributes))
