"""Sylvester equations with positive semidefinite coefficients."""

import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.linalg import factor


@precise
def solve_sylvester(diagonal: Array, matrix: Array, right: Array) -> Array:
    """The W with diag(diagonal)·W + W·matrix = right, for [d], [k, k] and [d, k].

    Where both coefficients vanish, W is zero: the solution of least norm. Under vmap over
    `diagonal`, one eigendecomposition of `matrix` serves all.
    """
    values, vectors = factor.eigh(matrix)
    rounding = 4 * jnp.finfo(right.dtype).eps
    nonzero = (diagonal > rounding * diagonal.max())[:, None] | (values > rounding * values.max())
    return jnp.where(nonzero, right @ vectors / (diagonal[:, None] + values), 0) @ vectors.T
