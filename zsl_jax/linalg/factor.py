"""Every factorisation and triangular solve goes through this module.

On the CPU, JAX 0.10 spreads a batched LAPACK call over XLA's worker threads and waits for them,
so two such calls at once can deadlock. Here vmap loops on the CPU, at no cost in speed, and
batches on accelerators. A failed factorisation gives NaN and raises nothing.

Such a loop has no reverse mode, so each function's derivative is given as products of its results.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import chex
import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import sequential_vmap
from jax.scipy.linalg import cho_solve, solve_triangular

from zsl_jax.compiling import jit, precise
from zsl_jax.linalg.basics import inner, power_where
from zsl_jax.linalg.shapes import shaped

F = TypeVar("F", bound=Callable[..., Any])


def looped_on_cpu(function: F) -> F:
    """Makes vmap loop over `function` on the CPU. All arrays must be positional arguments."""
    traced_once = jit(function)

    @functools.wraps(function)
    def wrapped(*args: Any) -> Any:
        looped = sequential_vmap(traced_once)
        return jax.lax.platform_dependent(*args, cpu=looped, default=traced_once)

    return jit(wrapped)


def _cholesky(matrix: Array) -> Array:
    return jnp.linalg.cholesky(matrix, symmetrize_input=False)


@jax.custom_jvp
@looped_on_cpu
@shaped(matrix="m m")
def cholesky(matrix: Array) -> Array:
    """The Cholesky factor of a positive definite matrix.

    Args:
        matrix: [m, m] symmetric and positive definite.

    Returns:
        The lower triangular [m, m] L for which L·Lᵀ is the matrix; NaN if there is none.
    """
    return _cholesky(matrix)


@jax.custom_jvp
@looped_on_cpu
@shaped(matrix="m m", right="m r | m")
def solve_positive(matrix: Array, right: Array) -> Array:
    """Solves a linear system whose matrix is positive definite.

    Args:
        matrix: [m, m] symmetric and positive definite.
        right: [m] or [m, r] the right-hand side.

    Returns:
        matrix⁻¹·right, in the shape of `right`.
    """
    return cho_solve((_cholesky(matrix), True), right)


@jax.custom_jvp
@looped_on_cpu
@shaped(matrix="m m")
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


@jax.custom_jvp
@looped_on_cpu
@shaped(matrix="m m", right="m r | m")
def solve(matrix: Array, right: Array) -> Array:
    """Solves a linear system with any invertible matrix.

    Args:
        matrix: [m, m] invertible.
        right: [m] or [m, r] the right-hand side.

    Returns:
        matrix⁻¹·right, in the shape of `right`.
    """
    return jnp.linalg.solve(matrix, right)


@jax.custom_jvp
@looped_on_cpu
@shaped(matrix="m m")
def eigh(matrix: Array) -> tuple[Array, Array]:
    """The eigendecomposition of a positive semidefinite matrix, largest eigenvalue first.

    Its derivative takes equal eigenvalues to stay equal, as those of a null space do.

    Args:
        matrix: [m, m] symmetric and positive semidefinite.

    Returns:
        The [m] eigenvalues, clipped at zero, and the eigenvectors as the columns of [m, m].
    """
    values, vectors = jnp.linalg.eigh(matrix, symmetrize_input=False)
    return jnp.maximum(values[::-1], 0), vectors[:, ::-1]


@jax.custom_jvp
@looped_on_cpu
@shaped(matrix="m r")
def orthonormalise(matrix: Array) -> Array:
    """Orthonormal columns that span those of a tall matrix.

    Args:
        matrix: [m, r] with m ≥ r.

    Returns:
        The [m, r] factor Q of its QR decomposition.
    """
    message = "orthonormalise's matrix must be [m, r], where m ≥ r"
    chex.assert_axis_dimension_gteq(matrix, 0, matrix.shape[1], custom_message=message)
    return jnp.linalg.qr(matrix)[0]


@jax.custom_jvp
@looped_on_cpu
@shaped(matrix="m n")
def svd(matrix: Array) -> tuple[Array, Array, Array]:
    """The thin singular value decomposition.

    Args:
        matrix: [m, n] any matrix.

    Returns:
        U as [m, r], the [r] falling singular values, and Vᵀ as [r, n], where r = min(m, n).
    """
    left, values, right = jnp.linalg.svd(matrix, full_matrices=False)
    return left, values, right


def derivative_of(function: jax.custom_jvp) -> Callable[[F], F]:
    """Registers `rule(arguments, result, *their tangents)`, which gives the result's tangent."""

    def register(rule: F) -> F:
        @function.defjvp
        def jvp(arguments: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Any, Any]:
            result = function(*arguments)
            return result, precise(rule)(arguments, result, *tangents)

        return rule

    return register


@derivative_of(cholesky)
def _cholesky_tangent(arguments: tuple[Array], lower: Array, change: Array) -> Array:
    inverse = inner(lower, invert_positive(*arguments))
    whitened = inverse @ change @ inverse.T
    return lower @ (jnp.tril(whitened) + jnp.triu(whitened, 1).T) / 2


@derivative_of(invert_positive)
def _inverse_tangent(_: tuple[Array], inverse: Array, change: Array) -> Array:
    return -inverse @ change @ inverse


@derivative_of(solve)
@derivative_of(solve_positive)
def _solution_tangent(
    arguments: tuple[Array, Array], solution: Array, change: Array, right_change: Array
) -> Array:
    inverse = solve(arguments[0], jnp.eye(len(solution), dtype=solution.dtype))
    return inverse @ (right_change - change @ solution)


@derivative_of(eigh)
def _eigh_tangent(_: tuple[Array], result: tuple[Array, Array], change: Array) -> tuple[Array, ...]:
    values, vectors = result
    rotated = inner(vectors, (change + change.T) / 2 @ vectors)
    return jnp.diag(rotated), vectors @ (_inverse_gaps(values) * rotated)


@derivative_of(orthonormalise)
def _basis_tangent(arguments: tuple[Array], basis: Array, change: Array) -> Array:
    moved = change @ solve(inner(basis, *arguments), jnp.eye(basis.shape[1], dtype=basis.dtype))
    within = inner(basis, moved)
    return moved - basis @ (jnp.triu(within) + jnp.tril(within, -1).T)


@derivative_of(svd)
def _svd_tangent(_: tuple[Array], result: tuple[Array, ...], change: Array) -> tuple[Array, ...]:
    left, values, right = result

    def turn(basis: Array, moved: Array) -> Array:
        within = inner(basis, moved)
        rotation = _inverse_gaps(values**2) * (within * values + (within * values).T)
        return basis @ rotation + (moved - basis @ within) * power_where(values > 0, values, -1)

    moved = change @ right.T
    return turn(left, moved), jnp.sum(left * moved, axis=0), turn(right.T, inner(change, left)).T


def _inverse_gaps(values: Array) -> Array:
    """1 / (values[j] − values[i]), but zero where they differ by rounding alone."""
    gaps = values - values[:, None]
    return power_where(jnp.abs(gaps) > 8 * jnp.finfo(gaps.dtype).eps * values[0], gaps, -1)
