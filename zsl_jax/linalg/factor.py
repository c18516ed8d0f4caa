"""Every factorisation and triangular solve goes through this module.

On the CPU, JAX 0.10 spreads a batched LAPACK call over XLA's worker threads and waits for them,
so two such calls at once can deadlock. Here vmap loops on the CPU, at no cost in speed, and
batches on accelerators. A failed factorisation gives NaN and raises nothing.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import sequential_vmap
from jax.scipy.linalg import cho_solve, solve_triangular

from zsl_jax.linalg.basics import inner, precise

F = TypeVar("F", bound=Callable[..., Any])


def looped_on_cpu(function: F) -> F:
    """Makes vmap loop over `function` on the CPU. All arrays must be positional arguments."""
    traced_once = jax.jit(precise(function))

    @functools.wraps(function)
    def wrapped(*args: Any) -> Any:
        looped = sequential_vmap(traced_once)
        return jax.lax.platform_dependent(*args, cpu=looped, default=traced_once)

    return cast(F, jax.jit(wrapped))


def _cholesky(matrix: Array) -> Array:
    return jnp.linalg.cholesky(matrix, symmetrize_input=False)


@looped_on_cpu
def cholesky(matrix: Array) -> Array:
    """The lower factor of a positive definite matrix."""
    return _cholesky(matrix)


@looped_on_cpu
def solve_positive(matrix: Array, right: Array) -> Array:
    """matrix⁻¹·right for a positive definite matrix."""
    return cho_solve((_cholesky(matrix), True), right)


@looped_on_cpu
def invert_positive(matrix: Array) -> Array:
    """The inverse of a positive definite matrix."""
    identity = jnp.eye(len(matrix), dtype=matrix.dtype)
    half = solve_triangular(_cholesky(matrix), identity, lower=True)
    return inner(half, half)


@looped_on_cpu
def solve(matrix: Array, right: Array) -> Array:
    """matrix⁻¹·right for any invertible matrix."""
    return jnp.linalg.solve(matrix, right)


@looped_on_cpu
def eigh(matrix: Array) -> tuple[Array, Array]:
    """Eigenvalues (falling, clipped at zero) and eigenvectors of a positive semidefinite matrix."""
    values, vectors = jnp.linalg.eigh(matrix, symmetrize_input=False)
    return jnp.maximum(values[::-1], 0), vectors[:, ::-1]


@looped_on_cpu
def orthonormalise(matrix: Array) -> Array:
    """Orthonormal columns that span those of a tall matrix."""
    return jnp.linalg.qr(matrix)[0]


@looped_on_cpu
def svd(matrix: Array) -> tuple[Array, Array, Array]:
    """The thin decomposition (U, s, Vᵀ)."""
    left, values, right = jnp.linalg.svd(matrix, full_matrices=False)
    return left, values, right
