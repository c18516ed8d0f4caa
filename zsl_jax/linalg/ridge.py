"""Ridge coding with scale-free strengths, and kernel ridge regression."""

import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import jit, precise
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal, cosine
from zsl_jax.linalg.shapes import shaped


@shaped(gram="m m")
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


@jit
@shaped(rows="n m | m", atoms="m K")
def ridge_code(rows: Array, atoms: Array, ridge: Array | float) -> Array:
    """Writes each row as a mix of a dictionary's atoms (SZSC, Eq. 4-5).

        argmin_s ‖v − Q·s‖² + γ‖s‖²  =  (QᵀQ + γI)⁻¹·Qᵀv

    Args:
        rows: [n, m] the vectors v.
        atoms: Q, [m, K], with an atom in each column, as `dictionary_step` gives it.
        ridge: γ, which is absolute.

    Returns:
        [n, K] codes.

    Examples:
        >>> ridge_code(jnp.array([[4.0, 8.0]]), jnp.eye(2), 3.0).tolist()
        [[1.0, 2.0]]
    """
    return rows @ factor.solve_positive(add_diagonal(atoms.T @ atoms, ridge), atoms.T).T


@precise
@shaped(atoms="m e")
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


def cosine_kernel(rows: Array, others: Array, decay: Array | float) -> Array:
    """exp(−decay·‖a − b‖²) for every pair, each at unit length."""
    return jnp.exp(2 * decay * (cosine(rows, others) - 1))


def kernel_inverse(kernel: Array, valid: Array, ridge: Array | float) -> Array:
    """(K + ridge·I)⁻¹, which takes targets to the coefficients of kernel ridge regression.

    Rows that are not valid neither give to the others nor take from them.
    """
    return factor.invert_positive(add_diagonal(jnp.where(valid & valid[:, None], kernel, 0), ridge))


@precise
def left_out_errors(inverse: Array, targets: Array) -> Array:
    """How far each row's target lies from what kernel ridge predicts for it from the others."""
    return inverse @ targets / jnp.diag(inverse)[:, None]
