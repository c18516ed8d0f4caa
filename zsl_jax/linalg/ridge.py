"""Ridge regression and ridge coding with scale-free strengths."""

import jax.numpy as jnp
from jax import Array

from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal, precise


def with_ridge(gram: Array, strength: Array | float, size: Array | None = None) -> Array:
    """Adds `strength` times the mean diagonal. `size` counts the entries that are not padding."""
    mean = jnp.trace(gram) / (len(gram) if size is None else size)
    return add_diagonal(gram, strength * jnp.where(mean > 0, mean, 1))


@precise
def ridge_coder(atoms: Array, strength: Array | float, size: Array | None = None) -> Array:
    """The [e, m] matrix that maps a row v to argmin_s ‖v − s·atoms‖² + ridge·‖s‖².

    `atoms` is [m, e], and the ridge is `strength` times their mean squared length. Padding atoms
    must be zero, and get zero weight; `size` counts the others.
    """
    return factor.solve_positive(with_ridge(atoms @ atoms.T, strength, size), atoms).T
