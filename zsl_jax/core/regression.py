"""Kernel ridge regression from signatures, which says where a described class should lie."""

import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.column_scale import ColumnScale
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal, cosine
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
        valid, known = classes.valid, classes.known & classes.valid[:, None]
        typical = jnp.where(known, classes.attributes, 0).sum(0) / jnp.maximum(known.sum(0), 1)
        signatures = jnp.where(known, classes.attributes, typical)
        start = cls(
            signatures=signatures,
            valid=valid,
            typical=typical,
            centre=typical,
            inverse=typical,
            columns=columns,
        )
        start = start.replace(centre=start._powered(signatures).mean(axis=0, where=valid[:, None]))
        kernel = jnp.where(valid[:, None], start._kernel(classes), 0)
        return start.replace(inverse=factor.invert_positive(add_diagonal(kernel, cls.ridge)))

    @precise
    def blend(self, candidates: Candidates) -> tuple[Array, Array]:
        """[c, training classes] weights, and [c] variances in units of a training class's."""
        kernel = self._kernel(candidates)
        weights = kernel @ self.inverse
        variance = jnp.maximum(1 - jnp.sum(weights * kernel, axis=1), 0) + self.ridge
        return weights, variance / jnp.mean(1 / jnp.diag(self.inverse), where=self.valid)

    @precise
    def misses(self, targets: Array) -> Array:
        """How far each training class's target lies from what the other classes predict for it."""
        return self.inverse @ targets / jnp.diag(self.inverse)[:, None]

    def _kernel(self, candidates: Candidates) -> Array:
        filled = jnp.where(candidates.known, candidates.attributes, self.typical)
        rows, anchors = (self._powered(x) - self.centre for x in (filled, self.signatures))
        return jnp.where(self.valid, cosine_kernel(rows, anchors, self.decay), 0)

    def _powered(self, signatures: Array) -> Array:
        if self.columns is None:
            return signed_power(signatures, self.power)
        taken = 1 if self.columns.power is None else self.columns.power
        return signed_power(self.columns.values(signatures), self.power / taken)


def signed_power(values: Array, power: Array | float) -> Array:
    """|value| to the power, with the value's sign."""
    return jnp.sign(values) * jnp.abs(values) ** power


def cosine_kernel(rows: Array, others: Array, decay: float) -> Array:
    """exp(−decay·‖a − b‖²) for every pair, each at unit length."""
    return jnp.exp(2 * decay * (cosine(rows, others) - 1))
