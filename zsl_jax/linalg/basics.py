"""Small operations on rows of vectors."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise


def unit_length(vectors: Array, axis: int = -1) -> Array:
    """Scales vectors to length one. A zero vector stays zero, with a finite gradient.

    Args:
        vectors: an array of any shape, such as [n, e].
        axis: the axis along which each vector runs.

    Returns:
        An array of the same shape.
    """
    squared = jnp.sum(vectors * vectors, axis, keepdims=True)
    return vectors * jax.lax.rsqrt(jnp.where(squared > 0, squared, 1))


@precise
def cosine(rows: Array, others: Array) -> Array:
    """The cosine of every pair of rows. A zero row gives 0.

    Args:
        rows: [n, e] vectors.
        others: [c, e] vectors.

    Returns:
        [n, c] cosines.

    Examples:
        >>> cosine(jnp.array([[2.0, 0.0]]), jnp.eye(2)).round(3).tolist()
        [[1.0, 0.0]]
    """
    return unit_length(rows) @ unit_length(others).T


@precise
def inner(left: Array, right: Array) -> Array:
    """leftᵀ·right, with no transposed copy."""
    return jnp.tensordot(left, right, (0, 0))


def add_diagonal(matrix: Array, values: Array | float) -> Array:
    """matrix + diag(values), for a scalar or a vector."""
    return matrix + jnp.eye(len(matrix), dtype=matrix.dtype) * values


def filled_with_mean(rows: Array, known: Array) -> tuple[Array, Array]:
    """The rows with each unknown value set to its column's mean, and that mean."""
    mean = jnp.where(known, rows, 0).sum(0) / jnp.maximum(known.sum(0), 1)
    return jnp.where(known, rows, mean), mean


@jax.custom_jvp
def signed_power(values: Array, power: Array | float) -> Array:
    """|value| to the power, with the value's sign. Its slope at zero is taken to be finite."""
    return jnp.sign(values) * jnp.abs(values) ** power


@signed_power.defjvp
def _signed_power_jvp(arguments: tuple, changes: tuple) -> tuple[Array, Array]:
    (values, power), result = arguments, signed_power(*arguments)
    sizes = jnp.where(values == 0, 1, jnp.abs(values))
    return result, power * sizes ** (power - 1) * changes[0] + result * jnp.log(sizes) * changes[1]


def power_where(kept: Array, values: Array, power: float) -> Array:
    """The power of the kept values, and zero elsewhere. The others cannot spoil a gradient."""
    return jnp.where(kept, jnp.where(kept, values, 1) ** power, 0)


@precise
def squared_distances(rows: Array, others: Array) -> Array:
    """[n, c] ‖a − b‖² for every pair of [n, e] and [c, e] rows."""
    squares = jnp.sum(rows**2, axis=1)[:, None] + jnp.sum(others**2, axis=1)
    return jnp.maximum(squares - 2 * rows @ others.T, 0)


def project_on_simplex(rows: Array, valid: Array) -> Array:
    """The nearest rows that are non-negative, sum to one and are zero where `valid` is false."""
    rows = jnp.where(valid, rows, -jnp.inf)
    totals = jnp.cumsum(jnp.sort(rows, axis=-1, descending=True), axis=-1)
    shifts = (totals - 1) / jnp.arange(1, rows.shape[-1] + 1, dtype=rows.dtype)
    return jnp.maximum(rows - shifts.max(axis=-1, keepdims=True), 0)
