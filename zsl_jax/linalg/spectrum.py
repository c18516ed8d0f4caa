"""The eigenbasis of a Gram matrix, and the Sylvester equations that it solves."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import precise
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import inner, power_where


@precise
def eigenbasis(gram: Array, keep: Array, max_rank: int | None = None) -> tuple[Array, Array]:
    """Returns (spectrum, basis): orthonormal columns in which `gram` is diagonal.

    With `max_rank`, the basis spans the rows of `keep` and approximately the `max_rank` leading
    eigenvectors (randomised subspace iteration, then Rayleigh-Ritz).
    """
    if max_rank is None or max_rank + len(keep) >= len(gram):
        return factor.eigh(gram)
    probes = jax.random.normal(jax.random.key(0), (len(gram), max_rank), gram.dtype)
    leading = gram @ factor.orthonormalise(gram @ probes)
    span = factor.orthonormalise(jnp.concatenate([leading, keep.T], axis=1))
    spectrum, rotation = factor.eigh(inner(span, gram @ span))
    return spectrum, span @ rotation


@precise
def solve_sylvester(diagonal: Array, matrix: Array, right: Array) -> Array:
    """The W with diag(diagonal)·W + W·matrix = right, for [d], [k, k] and [d, k].

    Where both coefficients vanish, W is zero: the solution of least norm. Under vmap over
    `diagonal`, one eigendecomposition of `matrix` serves all.
    """
    values, vectors = factor.eigh(matrix)
    rounding = 4 * jnp.finfo(right.dtype).eps
    nonzero = (diagonal > rounding * diagonal.max())[:, None] | (values > rounding * values.max())
    return (right @ vectors * power_where(nonzero, diagonal[:, None] + values, -1)) @ vectors.T
