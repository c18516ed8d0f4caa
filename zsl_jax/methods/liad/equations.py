"""The equations of Long et al. (2018), as pure functions in the paper's symbols.

X [n, d] holds the features, A [n, k] the attributes and V [n, K] the latent attributes. P₁ [d, K]
and P₂ [k, K] project the first two on the third. Eq. 1-6 are `zsl_jax.words.augment`, and Eq. 13-14
`zsl_jax.linalg.cayley_step`. Eq. 16-17 rank by the distance between x·P₁ and a·P₂.
"""

import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import jit
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal, power_where
from zsl_jax.linalg.shapes import shaped
from zsl_jax.linalg.stiefel import nearest_orthonormal, orthogonality_error


@jit
@shaped(XP1="n K", AP2="n K", V="n K")
def objective_terms(XP1: Array, AP2: Array, V: Array) -> dict[str, Array]:
    """The parts of Eq. 8, min ‖XP₁ − V‖² + γ‖AP₂ − V‖² subject to VᵀV = I, as Fig. 2 draws them.

    Args:
        XP1, AP2, V: each [n, K].

    Returns:
        `visual` ‖XP₁ − V‖², `semantic` ‖AP₂ − V‖² and `orthogonality` ‖VᵀV − I‖.

    Examples:
        >>> V = jnp.eye(2)
        >>> {name: term.item() for name, term in objective_terms(V, 0 * V, V).items()}
        {'orthogonality': 0.0, 'semantic': 2.0, 'visual': 0.0}
    """
    return {
        "orthogonality": orthogonality_error(V),
        "semantic": jnp.sum((AP2 - V) ** 2),
        "visual": jnp.sum((XP1 - V) ** 2),
    }


@jit
@shaped(gram="m m | m", cross="m K")
def projection_step(gram: Array, cross: Array, ridge: Array | float) -> Array:
    """Eq. 10 and 11, with a ridge: P = (ZᵀZ + ρI)⁻¹·ZᵀV, where Z is X or A.

    With X for Z and A for V, it solves Eq. 7.

    Args:
        gram: ZᵀZ, [m, m]; or [m] if it is diagonal.
        cross: ZᵀV, [m, K].
        ridge: ρ, which is absolute.

    Returns:
        P, [m, K].

    Examples:
        >>> projection_step(3 * jnp.eye(2), jnp.array([[4.0], [8.0]]), 1.0).tolist()
        [[1.0], [2.0]]
    """
    if gram.ndim == 1:
        return cross / (gram + ridge)[:, None]
    return factor.solve_positive(add_diagonal(gram, ridge), cross)


@jit
@shaped(XP1="n K", AP2="n K", V="n K")
def latent_step(XP1: Array, AP2: Array, V: Array, gamma: float, max_steps: int = 20) -> Array:
    """Eq. 12: min ‖XP₁ − V‖² + γ‖AP₂ − V‖² subject to VᵀV = I, by Cayley steps with a line search.

    That is the orthonormal matrix nearest to XP₁ + γAP₂. Derivatives are those of this optimum, so
    they hold only if the steps suffice to reach it.

    Args:
        XP1, AP2: both [n, K].
        V: [n, K] orthonormal columns to start from.
        gamma: γ.
        max_steps: the most Cayley steps.

    Returns:
        The new V, [n, K].

    Examples:
        >>> XP1, AP2 = jnp.array([[3.0], [0.0]]), jnp.array([[0.0], [2.0]])
        >>> [round(value, 2) for value in latent_step(XP1, AP2, XP1 / 3, 2.0).ravel().tolist()]
        [0.6, 0.8]
    """
    return nearest_orthonormal(XP1 + gamma * AP2, V, max_steps)


@shaped(XP1="n K", AP2="n K", V="n K")
def latent_gradient(XP1: Array, AP2: Array, V: Array, gamma: float) -> Array:
    """Eq. 15, the gradient of Eq. 12: Δ = 2(1 + γ)·V − 2·XP₁ − 2γ·AP₂.

    Args:
        XP1, AP2, V: each [n, K], as is the result.
        gamma: γ.

    Examples:
        >>> one = jnp.ones((1, 1))
        >>> latent_gradient(one, 0 * one, one, 3.0).tolist()
        [[6.0]]
    """
    return 2 * (1 + gamma) * V - 2 * XP1 - 2 * gamma * AP2


@jit(static_argnames="size")
@shaped(XX="d d", XA="d k", AA="k k")
def spectral_solution(
    XX: Array, XA: Array, AA: Array, gamma: float, size: int
) -> tuple[Array, Array, Array]:
    """The global optimum of Eq. 8 with its ridges, which the paper seeks by alternation.

    Whiten each side Z by (ZᵀZ + ρI)^-½. Then Eq. 10-11 read P = ZᵀV, and what is left of Eq. 8 asks
    for V to be the leading left singular vectors of [X, √γ·A].

    Args:
        XX, XA, AA: XᵀX [d, d], XᵀA [d, k] and AᵀA [k, k], of the whitened sides.
        gamma: γ.
        size: K.

    Returns:
        P₁ [d, K] and P₂ [k, K] of the whitened sides, best column first, and the objective.

    Examples:
        Two sides that agree, and have no ridge, leave no error.

        >>> one = jnp.ones((1, 1))
        >>> abs(round(spectral_solution(one, one, one, 1.0, 1)[2].item(), 3))
        0.0
    """
    root = gamma**0.5
    values, vectors = factor.eigh(jnp.block([[XX, root * XA], [root * XA.T, gamma * AA]]))
    values = values[:size]
    real = values > 8 * jnp.finfo(values.dtype).eps * values[0]
    maps = vectors[:, :size] * power_where(real, values, 0.5)
    return maps[: len(XX)], maps[len(XX) :] / root, (1 + gamma) * size - values.sum()
