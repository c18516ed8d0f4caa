"""Putting a typed table's columns, and text vectors, on one scale."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.linalg.basics import signed_power
from zsl_jax.struct import Struct


class ColumnScale(Struct):
    """Maps each attribute through a broken line, and weighs it. Beyond its knots the line is flat.

    Attributes:
        column: [k + t] which column each attribute comes from. A text vector is one column, and
            so are all the attributes of a plain table.
        knots, levels: [k, points] the line, which takes a measurement to its rank. None leaves the
            attributes as they are.
        text_mean: [t] of the text vectors that end each signature, if any do.
        power: [] of a plain table's attributes, with their signs kept.
        weights: [k + t], or None to leave the attributes as shares from 0 to 1.
    """

    column: Array
    knots: Array | None = None
    levels: Array | None = None
    text_mean: Array | None = None
    power: Array | None = None
    weights: Array | None = None

    @property
    def num_attributes(self) -> int:
        return len(self.column) - (0 if self.text_mean is None else len(self.text_mean))

    def values(self, signatures: Array) -> Array:
        """Of [c, k + t] signatures."""
        values, text = signatures[:, : self.num_attributes], signatures[:, self.num_attributes :]
        if self.knots is not None and self.levels is not None:
            values = jax.vmap(jnp.interp, (1, 0, 0), 1)(values, self.knots, self.levels)
            values = values if self.weights is None else self._lists_as_one(values)
        if self.power is not None:
            values = signed_power(values, self.power)
        if self.text_mean is not None:
            values = jnp.hstack([values, text - self.text_mean])
        return values if self.weights is None else self.weights * values

    def _lists_as_one(self, values: Array) -> Array:
        """A list of values counts as much as a single one."""
        column = self.column[: self.num_attributes]
        squares = jax.ops.segment_sum(jnp.maximum(values.T, 0) ** 2, column, len(column))
        return values / jnp.sqrt(jnp.maximum(squares[column].T, 1))


def scaled(columns: ColumnScale | None, candidates: Candidates) -> Candidates:
    """The candidates on the scale, if their table needs one."""
    if columns is None:
        return candidates
    if columns.text_mean is not None:
        candidates = candidates.replace(text=candidates.attributes[:, columns.num_attributes :])
    return candidates.replace(attributes=columns.values(candidates.attributes))
