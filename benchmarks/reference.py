"""LAD and SZSC from the paper's equations, on the samples, in NumPy and SciPy.

This is the benchmark's baseline and the tests' reference, so it shares no code with the library.
As in the paper, samples are columns: X is d×N, D is k×N and H is classes×N.
Given those three as JAX arrays, `fit_lad` multiplies them on their device, and solves on the host.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

Matrix = np.ndarray


def unit(columns: Matrix) -> Matrix:
    return columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-30)


def inverse(matrix: Matrix, ridge: Matrix | float = 0.0) -> Matrix:
    """(matrix + diag ridge)⁻¹ by Cholesky."""
    identity = np.eye(len(matrix), dtype=matrix.dtype)
    factor = linalg.cho_factor(matrix + identity * ridge, check_finite=False)
    return linalg.cho_solve(factor, identity, check_finite=False)


def ridge_code(atoms: Matrix, targets: Matrix, ridge: float) -> Matrix:
    return inverse(atoms.T @ atoms, ridge) @ (atoms.T @ targets)


def mean_square(atoms: Matrix) -> float:
    return float(np.sum(atoms**2)) / atoms.shape[1]


class DictionaryStep:
    """Eq. 13-14 by projected Newton on the Lagrange dual, warm-started from its last call."""

    def __init__(self, tolerance: float) -> None:
        self.tolerance = tolerance
        self.duals: Matrix | None = None

    def __call__(self, cross: Matrix, gram: Matrix) -> Matrix:
        """The Q that minimises ‖T − QZ‖², from TZᵀ and ZZᵀ."""
        cross, gram = np.asarray(cross), np.asarray(gram)
        squared, gram = (cross.T @ cross).astype(float), gram.astype(float)
        floor = 1e-13 * np.trace(gram) / len(gram)
        duals = np.full(len(gram), floor) if self.duals is None else np.maximum(self.duals, floor)
        solved = inverse(gram, duals)
        for _ in range(200):
            overlaps = solved @ squared @ solved
            norms = np.diag(overlaps)
            free = (duals > floor) | (norms > 1)
            if np.abs(norms - 1)[free].max(initial=0) <= self.tolerance:
                break
            hessian = (overlaps * solved)[np.ix_(free, free)]
            step = np.zeros_like(duals)
            step[free] = linalg.solve(hessian, (norms * (np.sqrt(norms) - 1))[free], assume_a="sym")
            loss = (np.vdot(solved, squared) + duals.sum()) * (1 + 1e-12)
            for length in 0.5 ** np.arange(30):
                trial = np.maximum(duals + length * step, floor)
                solved = inverse(gram, trial)
                if np.vdot(solved, squared) + trial.sum() <= loss:
                    break
            duals = trial
        self.duals = duals
        atoms = cross @ solved.astype(cross.dtype)
        lengths = np.linalg.norm(atoms, axis=0)
        return atoms / np.where((duals > floor) | (lengths > 1), lengths, 1)


class Latent(NamedTuple):
    """The solution of Eq. 9."""

    Q_d: Matrix
    L: Matrix
    Q_l: Matrix
    U: Matrix
    ridge: float


def fit_lad(
    X: Matrix,
    D: Matrix,
    H: Matrix,
    Q_d: Matrix,
    alpha: float,
    beta: float,
    attribute_ridge: float,
    iterations: int,
    tolerance: float = 1e-10,
) -> Latent:
    """Alternates from the given Q_d, with Q_l and U at zero."""
    size = Q_d.shape[1]
    Q_l, U = np.zeros((size, len(D)), X.dtype), np.zeros((len(H), size), X.dtype)
    attribute_gram = np.array(D @ D.T)
    ridge = attribute_ridge * float(np.trace(attribute_gram)) / len(D)
    attribute_gram[np.diag_indices(len(D))] += ridge
    steps = [DictionaryStep(tolerance) for _ in range(3)]
    for _ in range(iterations):
        right = Q_d.T @ X + (alpha * Q_l) @ D + (beta * U.T) @ H
        L = inverse(Q_d.T @ Q_d + beta * U.T @ U, alpha) @ right
        gram = L @ L.T
        Q_d = steps[0](X @ L.T, gram)
        Q_l = steps[1](L @ D.T, attribute_gram)
        U = steps[2](H @ L.T, gram)
    return Latent(Q_d, L, Q_l, U, ridge)


def lad_objective(X: Matrix, D: Matrix, H: Matrix, fit: Latent, alpha: float, beta: float) -> float:
    """Eq. 9 with the ridge on Q_l, a sample."""
    Q_d, L, Q_l, U, ridge = fit
    latent = np.sum((L - Q_l @ D) ** 2) + ridge * np.sum(Q_l**2)
    total = np.sum((X - Q_d @ L) ** 2) + alpha * latent + beta * np.sum((H - U @ L) ** 2)
    return float(total) / X.shape[1]


def fit_residual(
    X: Matrix,
    H: Matrix,
    fit: Latent,
    start: tuple[Matrix, Matrix, Matrix],
    delta: float,
    eta: float,
    criterion: str,
    iterations: int,
    ridges: tuple[float, float],
    tolerance: float = 1e-10,
) -> Matrix:
    """Q_r by Algorithm 1, from (Q_r, V, W). `ridges` are those on R and on the projection."""
    (Q_r, V, W), L, (ridge, projection_ridge) = start, fit.L, ridges
    X, H = X - fit.Q_d @ L, H - fit.U @ L
    steps = [DictionaryStep(tolerance) for _ in range(3)]
    coder = inverse(L @ L.T, projection_ridge * mean_square(L.T)) @ L
    for _ in range(iterations):
        if criterion == "printed":  # Eq. 11-12
            atoms = np.vstack([Q_r, delta * V, -eta * np.eye(len(W))])
            R = ridge_code(atoms, np.vstack([X, delta * H, -eta * W @ L]), ridge)
            W = steps[2](R @ L.T, L @ L.T)
        else:
            M, G = Q_r.T @ Q_r + delta * V.T @ V, Q_r.T @ X + delta * V.T @ H
            inside = G @ L.T @ coder
            R = inverse(M, ridge + eta) @ inside + inverse(M, ridge) @ (G - inside)
        gram = R @ R.T
        Q_r, V = steps[0](X @ R.T, gram), steps[1](H @ R.T, gram)
    return Q_r


def lad_scores(fit: Latent, X: Matrix, A: Matrix, ridge: float, space: str = "latent") -> Matrix:
    """Eq. 2: the cosine of each sample with each signature, [N, candidates]."""
    code = ridge_code(fit.Q_d, X, ridge)
    if space == "latent":
        return unit(code).T @ unit(fit.Q_l @ A)
    return unit(ridge_code(fit.Q_l, code, ridge * mean_square(fit.Q_l))).T @ unit(A)


def residual_confidence(
    fit: Latent, Q_r: Matrix, X: Matrix, seen: tuple[Matrix, ...], ridge: float, gamma: float
) -> Matrix:
    """Eq. 4-6 in the latent space. `seen` holds the training X and H and the seen signatures."""

    def codes(samples: Matrix) -> tuple[Matrix, Matrix]:
        latent = ridge_code(fit.Q_d, samples, ridge)
        return latent, ridge_code(Q_r, samples - fit.Q_d @ latent, ridge)

    X_s, H, A = seen
    centres = fit.Q_l @ A, codes(X_s)[1] @ H.T / H.sum(axis=1)
    s_d, s_r = (
        unit(ridge_code(of_classes, code, gamma * mean_square(of_classes)))
        for of_classes, code in zip(centres, codes(X), strict=True)
    )
    return np.sum(s_d * s_r, axis=0)
