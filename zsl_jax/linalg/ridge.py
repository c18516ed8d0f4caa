"""Ridge regression and ridge coding with scale-free strengths."""

import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal


def with_ridge(gram: Array, strength: Array | float, size: Array | None = None) -> Array:
    """Adds a ridge that is relative to the matrix's own scale.

    Args:
        gram: [m, m] a Gram matrix.
        strength: the ridge, in units of the mean diagonal, or of 1 if that is zero.
        size: how many entries of the diagonal are not padding; by default all.

    Returns:
        The [m, m] matrix with the ridge added to its diagonal.
    """
    mean = jnp.trace(gram) / (len(gram) if size is None else size)
    return add_diagonal(gram, strength * jnp.where(mean > 0, mean, 1))


@precise
def ridge_coder(atoms: Array, strength: Array | float, size: Array | None = None) -> Array:
    """The matrix that maps a row v to its code, argmin_s ‖v − s·atoms‖² + ridge·‖s‖².

    Args:
        atoms: [m, e] the rows to mix. Padding atoms must be zero, and get zero weight.
        strength: the ridge, in units of the atoms' mean squared length.
        size: how many atoms are not padding; by default all.

    Returns:
        An [e, m] matrix, so that `rows @ coder` holds the codes of [n, e] rows.
    """
    return factor.solve_positive(with_ridge(atoms @ atoms.T, strength, size), atoms).T
