"""The papers' public equations, on plain arrays."""

import jax
import numpy as np
import pytest

from benchmarks import reference
from zsl_jax import Info
from zsl_jax.linalg import dictionary_step
from zsl_jax.methods import liad, szsc
from zsl_jax.methods.szsc.equations import RESIDUAL_RIDGE

RANDOM = np.random.default_rng(0)
X, D, H = RANDOM.normal(size=(30, 8)), RANDOM.normal(size=(30, 5)), np.eye(3)[np.arange(30) % 3]


@pytest.fixture(autouse=True)
def float64():
    with jax.enable_x64():
        yield


def test_lad_and_szsc_step_by_step_equal_the_reference():
    start, Q_r, V = (reference.unit(RANDOM.normal(size=size)) for size in ((8, 4), (8, 2), (3, 2)))
    Q_d, Q_l, U = start, np.zeros((4, 5)), np.zeros((3, 4))
    for _ in range(3):
        L = szsc.latent_step(X, D, H, Q_d, Q_l, U, 0.5, 0.2)
        Q_d, Q_l, U = dictionary_step(X, L), dictionary_step(L, D), dictionary_step(H, L)
    wanted = reference.fit_lad(X.T, D.T, H.T, start, 0.5, 0.2, 0.0, 3)
    np.testing.assert_allclose(L, wanted.L.T, atol=1e-6)
    objective = szsc.latent_objective(X, D, H, L, Q_d, Q_l, U, 0.5, 0.2) / len(X)
    assert objective == pytest.approx(reference.lad_objective(X.T, D.T, H.T, wanted, 0.5, 0.2))

    R = szsc.residual_step(X, H, L, Q_d, U, Q_r, V, 0.3)
    R = szsc.decorrelation_step(R, L, np.linalg.lstsq(L, R)[0].T, Q_r, V, 0.3, 2.0)
    settings = 0.3, 2.0, "decorrelate", 1, (RESIDUAL_RIDGE, 0.0)
    atoms = reference.fit_residual(X.T, H.T, wanted, (Q_r, V, None), *settings)
    np.testing.assert_allclose(dictionary_step(X - L @ Q_d.T, R), atoms, atol=1e-5)


def test_liads_alternation_reaches_the_spectral_optimum():
    V, sides = np.linalg.qr(RANDOM.normal(size=(30, 2)))[0], (X, D)
    for _ in range(150):
        P1, P2 = (liad.projection_step(Z.T @ Z, Z.T @ V, 0.0) for Z in sides)
        V = liad.latent_step(X @ P1, D @ P2, V, 2.0)
    terms = liad.objective_terms(X @ P1, D @ P2, V)
    one, other = (np.linalg.qr(Z)[0] for Z in sides)
    optimum = liad.spectral_solution(one.T @ one, one.T @ other, other.T @ other, 2.0, 2)[2]
    assert terms["visual"] + 2 * terms["semantic"] == pytest.approx(float(optimum), rel=1e-4)

    def objective(V):
        terms = liad.objective_terms(X @ P1, D @ P2, V)
        return terms["visual"] + 2 * terms["semantic"]

    np.testing.assert_allclose(
        liad.latent_gradient(X @ P1, D @ P2, V, 2.0), jax.grad(objective)(V), atol=1e-12
    )


def test_a_slow_fall_has_not_converged_and_nor_has_what_builds_on_it():
    rounds = np.arange(1.0, 21)
    slow, quick = Info.of({}, 1 + 0.2 / rounds), Info.of({}, 1 + 0.3**rounds)
    assert 1 - slow.objective[-1] / slow.objective[-2] < 1e-3
    assert quick.converged and not slow.converged and not quick.after(slow).converged
