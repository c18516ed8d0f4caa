"""Kernel ridge regression from signatures, which says where a described class should lie."""

import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.column_scale import ColumnScale
from zsl_jax.linalg.basics import filled_with_mean, signed_power, unit_length
from zsl_jax.linalg.ridge import cosine_kernel, kernel_inverse, left_out_errors
from zsl_jax.struct import Struct


class Regression(Struct):
    """Writes any class as a blend of the training classes.

    Attributes:
        signatures, valid: the training classes' raw signatures, and which rows are not held out.
        typical, centre: the mean signature, and the mean of the powered ones.
        inverse: of the training classes' kernel with its ridge.
        power, decay, ridge: of the signatures, of the kernel, and on its diagonal.
        columns: the scale of a typed table.
    """

    signatures: Array
    valid: Array
    typical: Array
    centre: Array
    inverse: Array
    power: Array
    decay: Array
    ridge: Array
    columns: ColumnScale | None = None

    @classmethod
    @precise
    def of(
        cls,
        classes: Candidates,
        columns: ColumnScale | None,
        power: float,
        decay: float,
        ridge: float,
    ) -> "Regression":
        """Fits it to raw signatures, of which only the valid rows are read."""
        valid = classes.valid
        signatures, typical = filled_with_mean(classes.attributes, classes.known & valid[:, None])
        powered = _powered(signatures, columns, power)
        centre = powered.mean(axis=0, where=valid[:, None])
        kernel = cosine_kernel(powered - centre, powered - centre, decay)
        return cls(
            signatures=signatures,
            valid=valid,
            typical=typical,
            centre=centre,
            inverse=kernel_inverse(kernel, valid, ridge),
            power=jnp.asarray(power, centre.dtype),
            decay=jnp.asarray(decay, centre.dtype),
            ridge=jnp.asarray(ridge, centre.dtype),
            columns=columns,
        )

    @precise
    def kernel(self, candidates: Candidates) -> Array:
        """[c, training classes] how alike their signatures are."""
        filled = jnp.where(candidates.known, candidates.attributes, self.typical)
        rows = _powered(filled, self.columns, self.power) - self.centre
        return self.valid * cosine_kernel(rows, self.anchors, self.decay)

    @property
    def anchors(self) -> Array:
        """The training classes' signatures as the kernel compares them."""
        return unit_length(_powered(self.signatures, self.columns, self.power) - self.centre)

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


def _powered(signatures: Array, columns: ColumnScale | None, power: Array | float) -> Array:
    return signed_power(signatures if columns is None else columns.values(signatures), power)
