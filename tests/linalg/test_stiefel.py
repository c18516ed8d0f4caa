import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.linalg import polar

from zsl_jax.linalg.stiefel import Curve, minimise, orthogonality_error

SHAPE = (60, 6)


def case(seed):
    random = np.random.default_rng(seed)
    start = np.linalg.qr(random.normal(size=SHAPE))[0]
    return start, random.normal(size=SHAPE) * random.uniform(0.3, 1, SHAPE[1])


@jax.jit
def step(point, gradient, length):
    curve = Curve.of(point, gradient)
    return curve.at(length), curve.descent


@jax.jit
def nearest(start, target):
    return minimise(lambda point: -jnp.sum(point * target), start, tolerance=1e-5)


@given(st.integers(0, 999), st.floats(1e-3, 30))
def test_one_step_equals_the_dense_cayley_transform(seed, length):
    point, gradient = case(seed)
    skew, identity = gradient @ point.T - point @ gradient.T, np.eye(len(point))
    dense = np.linalg.solve(identity + length / 2 * skew, identity - length / 2 * skew) @ point
    with jax.enable_x64():
        found, descent = jax.device_get(step(point, gradient, length))
    np.testing.assert_allclose(found, dense, atol=1e-9)
    assert descent == pytest.approx(np.sum(skew**2) / 2)


@given(st.integers(0, 999), st.sampled_from([1e-6, 1.0, 1e6]))
def test_it_reaches_the_polar_factor_at_any_scale(seed, scale):
    start, target = case(seed)
    solution = nearest(start, scale * target)
    assert solution.converged
    np.testing.assert_allclose(solution.point, polar(target)[0], atol=1e-3)
    assert orthogonality_error(solution.point) < 1e-5


def test_a_flat_objective_leaves_the_start():
    start, _ = case(0)
    solution = nearest(start, np.zeros(SHAPE))
    assert solution.steps == 0
    np.testing.assert_allclose(solution.point, start, atol=1e-6)


def test_it_finds_leading_eigenvectors_under_vmap():
    spectra = np.random.default_rng(0).uniform(size=(3, SHAPE[0], 1))

    def solve(spectrum):
        return minimise(lambda point: -jnp.sum(spectrum * point**2), case(0)[0].astype("f"), 500)

    wanted = -np.sort(spectra[..., 0])[:, -SHAPE[1] :].sum(axis=1)
    np.testing.assert_allclose(jax.jit(jax.vmap(solve))(spectra).value, wanted, rtol=1e-4)


def test_no_square_matrix_of_the_long_side_is_formed():
    assert "60x60" not in nearest.lower(*case(0)).as_text()
