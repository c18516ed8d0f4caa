"""Every factorisation and triangular solve goes through this module.

On the CPU, JAX 0.10 spreads a batched LAPACK call over XLA's worker threads and waits for them,
so two such calls at once can deadlock. Here vmap loops on the CPU, at no cost in speed, and
batches on accelerators. A failed factorisation gives NaN and raises nothing.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import sequential_vmap
from jax.scipy.linalg import cho_solve, solve_triangular

from zsl_jax.compiling import jit, precise
from zsl_jax.linalg.basics import inner

F = TypeVar("F", bound=Callable[..., Any])


def looped_on_cpu(function: F) -> F:
    """Makes vmap loop over `function` on the CPU. All arrays must be positional arguments."""
    traced_once = jax.jit(precise(function))

    @functools.wraps(function)
    def wrapped(*args: Any) -> Any:
        looped = sequential_vmap(traced_once)
        return jax.lax.platform_dependent(*args, cpu=looped, default=traced_once)

    return jit(wrapped)


def _cholesky(matrix: Array) -> Array:
    return jnp.linalg.cholesky(matrix, symmetrize_input=False)


@looped_on_cpu
def cholesky(matrix: Array) -> Array:
    """The Cholesky factor of a positive definite matrix.

    Args:
        matrix: [m, m] symmetric and positive definite.

    Returns:
        The lower triangular [m, m] L for which L·Lᵀ is the matrix; NaN if there is none.
    """
    return _cholesky(matrix)


@looped_on_cpu
def solve_positive(matrix: Array, right: Array) -> Array:
    """Solves a linear system whose matrix is positive definite.

    Args:
        matrix: [m, m] symmetric and positive definite.
        right: [m] or [m, r] the right-hand side.

    Returns:
        matrix⁻¹·right, in the shape of `right`.
    """
    return cho_solve((_cholesky(matrix), True), right)


@looped_on_cpu
def invert_positive(matrix: Array) -> Array:
    """The inverse of a positive definite matrix.

    Args:
        matrix: [m, m] symmetric and positive definite.

    Returns:
        The [m, m] inverse.
    """
    identity = jnp.eye(len(matrix), dtype=matrix.dtype)
    half = solve_triangular(_cholesky(matrix), identity, lower=True)
    return inner(half, half)


@looped_on_cpu
def solve(matrix: Array, right: Array) -> Array:
    """Solves a linear system with any invertible matrix.

    Args:
        matrix: [m, m] invertible.
        right: [m] or [m, r] the right-hand side.

    Returns:
        matrix⁻¹·right, in the shape of `right`.
    """
    return jnp.linalg.solve(matrix, right)


@looped_on_cpu
def eigh(matrix: Array) -> tuple[Array, Array]:
    """The eigendecomposition of a positive semidefinite matrix, largest eigenvalue first.

    Args:
        matrix: [m, m] symmetric and positive semidefinite.

    Returns:
        The [m] eigenvalues, clipped at zero, and the eigenvectors as the columns of [m, m].
    """
    values, vectors = jnp.linalg.eigh(matrix, symmetrize_input=False)
    return jnp.maximum(values[::-1], 0), vectors[:, ::-1]


@looped_on_cpu
def orthonormalise(matrix: Array) -> Array:
    """Orthonormal columns that span those of a tall matrix.

    Args:
        matrix: [m, r] with m ≥ r.

    Returns:
        The [m, r] factor Q of its QR decomposition.
    """
    return jnp.linalg.qr(matrix)[0]


@looped_on_cpu
def svd(matrix: Array) -> tuple[Array, Array, Array]:
    """The thin singular value decomposition.

    Args:
        matrix: [m, n] any matrix.

    Returns:
        U as [m, r], the [r] falling singular values, and Vᵀ as [r, n], where r = min(m, n).
    """
    left, values, right = jnp.linalg.svd(matrix, full_matrices=False)
    return left, values, right
