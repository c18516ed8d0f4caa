import jax
import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import special
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from zsl_jax.linalg import moments
from zsl_jax.linalg.basics import project_on_simplex
from zsl_jax.linalg.ridge import kernel_inverse, left_out_errors, ridge_coder
from zsl_jax.linalg.softmax import fit_logistic
from zsl_jax.linalg.spectrum import eigenbasis
from zsl_jax.struct import Struct

seeds = given(st.integers(0, 10_000))


@jax.jit
def moved_moments(samples, labels, shift, scale):
    halves = [moments.moments_of(samples[i::2], labels[i::2], 3) for i in (0, 1)]
    return moments.affine(moments.add(*halves), shift, scale)


@pytest.mark.parametrize("width", [5, 1100])
@seeds
def test_moments_add_and_move_as_the_samples_do(width, seed):
    random = np.random.default_rng(seed)
    samples, labels = random.normal(size=(20, width)), random.integers(-1, 3, 20)
    shift, scale = random.normal(size=width), random.uniform(0.5, 2, width)
    with jax.enable_x64():
        found = moved_moments(samples, labels, shift, scale)
    moved, one_hot = ((samples - shift) / scale)[labels >= 0], np.eye(3)[labels[labels >= 0]]
    products = moved.T @ moved, one_hot.T @ moved, one_hot.sum(0), one_hot.T @ moved**2
    for actual, wanted in zip(found, products, strict=True):
        assert np.abs(np.asarray(actual) - wanted).max() < 1e-9


@seeds
def test_ridge_coding_matches_scikit_learn_and_ignores_padding(seed):
    random = np.random.default_rng(seed)
    atoms, target = random.normal(size=(6, 4)), random.normal(size=4)
    peer = Ridge(0.3 * np.mean((atoms**2).sum(1)), fit_intercept=False).fit(atoms.T, target)
    code = target @ jax.jit(ridge_coder)(np.pad(atoms, ((0, 2), (0, 0))).astype("f"), 0.3, 6)
    np.testing.assert_allclose(code, [*peer.coef_, 0, 0], atol=1e-5)


@seeds
def test_the_simplex_projection_is_optimal(seed):
    row, valid = np.random.default_rng(seed).normal(size=7).astype("f"), np.arange(7) < 5
    found = np.asarray(jax.jit(project_on_simplex)(row, valid))
    pull = (row - found)[valid]
    assert found.sum() == pytest.approx(1, abs=1e-5)
    assert (found >= 0).all() and not found[~valid].any()
    np.testing.assert_allclose(pull[found[valid] > 0], pull.max(), atol=1e-5)


def test_a_truncated_basis_holds_the_leading_spectrum_and_the_kept_rows():
    random = np.random.default_rng(0)
    samples = (random.normal(size=(300, 80)) * 0.85 ** np.arange(80)).astype("f")
    gram, keep = samples.T @ samples, random.normal(size=(3, 80)).astype("f")
    spectrum, basis = map(np.asarray, jax.jit(eigenbasis, static_argnums=2)(gram, keep, 20))
    assert basis.shape == (80, 23)
    np.testing.assert_allclose(basis.T @ gram @ basis, np.diag(spectrum), atol=1e-3)
    np.testing.assert_allclose(spectrum[:10], np.linalg.eigvalsh(gram)[::-1][:10], rtol=1e-3)
    np.testing.assert_allclose(keep @ basis @ basis.T, keep, atol=1e-4)


def test_one_jitted_function_tells_structs_of_one_shape_apart():
    def make(number):
        class Scaled(Struct):
            value: float

            def result(self):
                return self.value * number

        return Scaled(value=1.0)

    for _ in range(5):
        shared = jax.jit(lambda struct: struct.result())
        assert [int(shared(make(number))) for number in range(12)] == list(range(12))


def test_kernel_ridge_and_its_left_out_errors_match_scikit_learn_and_ignore_padding():
    random = np.random.default_rng(0)
    rows, targets, valid = random.normal(size=(8, 3)), random.normal(size=(8, 2)), np.arange(8) < 6
    kernel = rbf_kernel(rows)
    inverse = jax.jit(kernel_inverse)(kernel, valid, 0.3)
    peer = KernelRidge(0.3, kernel="rbf")
    coefficients = peer.fit(rows[:6], targets[:6]).dual_coef_
    np.testing.assert_allclose((np.asarray(inverse) @ targets)[:6], coefficients, atol=1e-4)
    missed = targets[:1] - peer.fit(rows[1:6], targets[1:6]).predict(rows[:1])
    np.testing.assert_allclose(jax.jit(left_out_errors)(inverse, targets)[:1], missed, atol=1e-4)


def test_logistic_fits_side_by_side_reach_their_optima_from_afar():
    random = np.random.default_rng(0)
    cues, truth = random.normal(size=(4, 2, 50)), random.random((4, 50))
    truth[0] = cues[0, 0] > 0  # Separable, so only the ridge bounds its weights.
    ridge, prior = np.array([0.01, 1.0]), np.outer([0, 1, -30, 100], [1.0, 1.0])
    found = fit_logistic(cues, truth, ridge, prior)
    errors = special.expit(np.einsum("kw,kwn->kn", found, cues)) - truth
    slope = np.einsum("kn,kwn->kw", errors, cues) + ridge * (found - prior)
    np.testing.assert_allclose(slope, 0, atol=1e-3)
