"""The equations of Song et al. (2018), as pure functions in the paper's symbols.

The paper's samples are columns. Here they are rows, so its Q_d·L reads L·Q_dᵀ. The dictionaries
keep the paper's shapes. Eq. 13-18 are all `zsl_jax.linalg.dictionary_step`.

    X [n, d]     features                 Q_d [d, K]          rebuilds X from L
    D [n, k]     defined attributes       Q_l [K, k]          takes D to L
    H [n, c]     one-hot labels           U   [c, K]          takes L to H
    L [n, K]     latent attributes        Q_r [d, K_r]        rebuilds the rest of X from R
    R [n, K_r]   residual attributes      V [c, K_r], W [K_r, K]    take R to H, and L to R
"""

from typing import Any

import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import jit, precise
from zsl_jax.core.scores import top
from zsl_jax.linalg.basics import add_diagonal, cosine, inner, unit_length
from zsl_jax.linalg.dictionary import Dictionary
from zsl_jax.linalg.factor import invert_positive
from zsl_jax.linalg.ridge import ridge_coder
from zsl_jax.linalg.shapes import shaped

# Arrays. The methods pass stand-ins that multiply alike, and cost the same for any n.
Rows = Any
Atoms = Array | Dictionary

RESIDUAL_RIDGE = 1e-3  # Q_rᵀQ_r + δVᵀV is singular once K_r passes the data's rank.


@jit
@shaped(predicted="n K", classes="candidates K")
def classify(predicted: Array, classes: Array) -> tuple[Array, Array]:
    """Eq. 2-3: ŷ = argmax_k cos(d̂, d^k), and conf_d is that cosine.

    Args:
        predicted: d̂, [n, K], the samples' predicted attributes, such as their ridge codes on Q_d.
        classes: d^k, [candidates, K], the candidates' attributes in the same space.

    Returns:
        Each sample's best candidate and its conf_d, both [n].

    Examples:
        >>> best, defined = classify(jnp.array([[3.0, 4.0]]), jnp.eye(2))
        >>> best.item(), round(defined.item(), 3)
        (1, 0.8)
    """
    scores = cosine(predicted, classes)
    return scores.argmax(axis=1), top(scores)


@precise
@shaped(defined="n K", residual="n K_r", D_o="c K", R_o="c K_r")
def residual_confidence(
    defined: Array, residual: Array, D_o: Array, R_o: Array, gamma: float, size: Array | None = None
) -> Array:
    """Eq. 4-6: how well two descriptions of a sample, as a mix of the seen classes, agree.

        s_d = argmin ‖d̂ − s·D_o‖² + γ‖s‖²,    s_r = argmin ‖r̂ − s·R_o‖² + γ‖s‖²
        conf_r = cos(s_d, s_r)

    Args:
        defined, residual: d̂ [n, K] and r̂ [n, K_r], the samples' predicted attributes.
        D_o, R_o: [c, K] and [c, K_r], those of the seen classes.
        gamma: γ, in units of the mean squared length of the rows that are mixed.
        size: how many seen classes are not rows of zeros; by default all.

    Returns:
        conf_r, [n].

    Examples:
        >>> seen = jnp.eye(2)
        >>> residual_confidence(seen, seen[jnp.array([0, 0])], seen, seen, 1.0).round().tolist()
        [1.0, 0.0]
    """
    s_d = defined @ ridge_coder(D_o, gamma, size)
    s_r = residual @ ridge_coder(R_o, gamma, size)
    return jnp.sum(unit_length(s_d) * unit_length(s_r), axis=1)


@shaped(conf_d="n", conf_r="n")
def mixed_confidence(conf_d: Array, conf_r: Array, mix: float) -> Array:
    """Eq. 7: conf = (1 − λ)·conf_d + λ·conf_r.

    Args:
        conf_d, conf_r: both [n].
        mix: λ.

    Examples:
        >>> mixed_confidence(jnp.ones(1), jnp.zeros(1), 0.25).tolist()
        [0.75]
    """
    return (1 - mix) * conf_d + mix * conf_r


@jit
@shaped(X="n d", D="n k", H="n c", L="n K", Q_d="d K", Q_l="K k", U="c K")
def latent_objective(
    X: Array,
    D: Array,
    H: Array,
    L: Array,
    Q_d: Array,
    Q_l: Array,
    U: Array,
    alpha: float,
    beta: float,
) -> Array:
    """Eq. 9, which is LAD: ‖X − L·Q_dᵀ‖² + α‖L − D·Q_lᵀ‖² + β‖H − L·Uᵀ‖².

    Args:
        X, D, H, L: [n, d], [n, k], [n, c] and [n, K].
        Q_d, Q_l, U: [d, K], [K, k] and [c, K].
        alpha, beta: α and β.

    Examples:
        >>> one = jnp.ones((1, 1))
        >>> latent_objective(3 * one, one, one, one, one, one, one, 1.0, 1.0).item()
        4.0
    """
    visual, latent, labels = X - L @ Q_d.T, L - D @ Q_l.T, H - L @ U.T
    return jnp.sum(visual**2) + alpha * jnp.sum(latent**2) + beta * jnp.sum(labels**2)


@precise
@shaped(X="n d", D="n k", H="n c", Q_d="d K", Q_l="K k", U="c K")
def latent_step(
    X: Rows, D: Rows, H: Rows, Q_d: Atoms, Q_l: Array, U: Atoms, alpha: float, beta: float
) -> Rows:
    """The L that minimises Eq. 9 while the dictionaries are fixed.

        L = (X·Q_d + α·D·Q_lᵀ + β·H·U)·(Q_dᵀQ_d + αI + βUᵀU)⁻¹

    Args:
        X, D, H: [n, d], [n, k] and [n, c].
        Q_d, Q_l, U: [d, K], [K, k] and [c, K].
        alpha, beta: α and β.

    Returns:
        L, [n, K].

    Examples:
        >>> one = jnp.ones((1, 1))
        >>> latent_step(5 * one, one, one, one, one, one, 1.0, 2.0).tolist()
        [[2.0]]
    """
    inverse = invert_positive(add_diagonal(_gram(Q_d) + beta * _gram(U), alpha))
    return X @ (Q_d @ inverse) + D @ inner(Q_l, alpha * inverse) + H @ (U @ (beta * inverse))


@precise
@shaped(X="n d", H="n c", L="n K", Q_d="d K", U="c K", Q_r="d K_r", V="c K_r", W="K_r K")
def residual_step(
    X: Rows,
    H: Rows,
    L: Rows,
    Q_d: Array,
    U: Array,
    Q_r: Atoms,
    V: Atoms,
    delta: float,
    W: Array | None = None,
    eta: float = 0.0,
) -> Rows:
    """Eq. 11-12: the R that best makes up for what L leaves of the features and the labels.

        min ‖X − L·Q_dᵀ − R·Q_rᵀ‖² + δ‖H − L·Uᵀ − R·Vᵀ‖² + η‖R − L·Wᵀ‖² + 0.001‖R‖²

    Args:
        X, H, L: [n, d], [n, c] and [n, K].
        Q_d, U: [d, K] and [c, K], from LAD.
        Q_r, V: [d, K_r] and [c, K_r].
        delta, eta: δ and η. Eq. 11 stacks them into a matrix, so to follow it pass their squares.
        W: [K_r, K]. Without it the third term is η‖R‖², and SZSC⁻ has none.

    Returns:
        R, [n, K_r].

    Examples:
        L rebuilds 1 of a feature of 3, so R makes up the other 2.

        >>> one = jnp.ones((1, 1))
        >>> residual_step(3 * one, one, one, one, one, one, one, 0.0).round().tolist()
        [[2.0]]
    """
    inverse = _residual_inverse(Q_r, V, delta, eta)
    from_X, from_H = Q_r @ inverse, V @ (delta * inverse)
    from_L = -inner(Q_d, from_X) - inner(U, from_H)
    if W is not None:
        from_L += inner(W, eta * inverse)
    return X @ from_X + H @ from_H + L @ from_L


@precise
@shaped(R="n K_r", L="n K", W="K_r K", Q_r="d K_r", V="c K_r")
def decorrelation_step(
    R: Rows, L: Rows, W: Array, Q_r: Atoms, V: Atoms, delta: float, eta: float
) -> Rows:
    """Eq. 10's aim, that R should not repeat L: the minimiser once η‖Π·R‖² is added.

        R − η·L·Wᵀ·(Q_rᵀQ_r + δVᵀV + ηI)⁻¹

    Π projects on the span of L. Eq. 10 itself subtracts η‖R − L·Wᵀ‖², and has no minimum.

    Args:
        R: [n, K_r], from `residual_step` with η = 0.
        L: [n, K].
        W: [K_r, K], the regression of that R on L, so that Π·R = L·Wᵀ.
        Q_r, V: [d, K_r] and [c, K_r].
        delta, eta: δ and η.

    Returns:
        The new R, [n, K_r].

    Examples:
        >>> one = jnp.ones((1, 1))
        >>> decorrelation_step(4 * one, one, 4 * one, one, one, 0.0, 3.0).round().tolist()
        [[1.0]]
    """
    return R + L @ inner(W, -eta * _residual_inverse(Q_r, V, delta, eta))


def _residual_inverse(Q_r: Atoms, V: Atoms, delta: float, eta: float) -> Array:
    return invert_positive(add_diagonal(_gram(Q_r) + delta * _gram(V), eta + RESIDUAL_RIDGE))


def _gram(atoms: Atoms) -> Array:
    return atoms.gram if isinstance(atoms, Dictionary) else inner(atoms, atoms)
