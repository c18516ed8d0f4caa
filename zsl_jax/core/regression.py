"""Kernel ridge regression from signatures, which says where a described class should lie."""

import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.column_scale import ColumnScale
from zsl_jax.linalg.basics import filled_with_mean, signed_power
from zsl_jax.linalg.ridge import cosine_kernel, kernel_inverse, left_out_errors
from zsl_jax.struct import Struct, static


class Regression(Struct):
    """Writes any class as a blend of the training classes. Its settings are those of `Prototypes`.

    Attributes:
        signatures, valid: the training classes' raw signatures, and which rows are not held out.
        typical, centre: the mean signature, and the mean of the powered ones.
        inverse: of the training classes' kernel with its ridge.
        columns: the scale of a typed table.
    """

    signatures: Array
    valid: Array
    typical: Array
    centre: Array
    inverse: Array
    columns: ColumnScale | None = None
    power: float = static(default=0.5)
    decay: float = static(default=0.3)
    ridge: float = static(default=0.03)

    @classmethod
    @precise
    def of(cls, classes: Candidates, columns: ColumnScale | None = None) -> "Regression":
        """From raw signatures, of which only the valid rows are read."""
        valid = classes.valid
        signatures, typical = filled_with_mean(classes.attributes, classes.known & valid[:, None])
        powered = _powered(signatures, columns, cls.power)
        centre = powered.mean(axis=0, where=valid[:, None])
        kernel = cosine_kernel(powered - centre, powered - centre, cls.decay)
        return cls(
            signatures=signatures,
            valid=valid,
            typical=typical,
            centre=centre,
            inverse=kernel_inverse(kernel, valid, cls.ridge),
            columns=columns,
        )

    @precise
    def kernel(self, candidates: Candidates) -> Array:
        """[c, training classes] how alike their signatures are."""
        filled = jnp.where(candidates.known, candidates.attributes, self.typical)
        rows, anchors = (_powered(x, self.columns, self.power) for x in (filled, self.signatures))
        return self.valid * cosine_kernel(rows - self.centre, anchors - self.centre, self.decay)

    @precise
    def blend(self, candidates: Candidates) -> tuple[Array, Array]:
        """[c, training classes] weights, and [c] variances in units of a training class's."""
        kernel = self.kernel(candidates)
        weights = kernel @ self.inverse
        variance = jnp.maximum(1 - jnp.sum(weights * kernel, axis=1), 0) + self.ridge
        return weights, variance / jnp.mean(1 / jnp.diag(self.inverse), where=self.valid)

    def misses(self, targets: Array) -> Array:
        """How far each training class's target lies from what the other classes predict for it."""
        return left_out_errors(self.inverse, targets)


def _powered(signatures: Array, columns: ColumnScale | None, power: float) -> Array:
    if columns is None:
        return signed_power(signatures, power)
    taken = 1 if columns.power is None else columns.power
    return signed_power(columns.values(signatures), power / taken)
