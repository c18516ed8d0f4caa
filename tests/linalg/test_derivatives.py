"""The hand-written derivatives, in both modes and under vmap, against central differences."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from zsl_jax.linalg import cayley_step, dictionary_step, factor, ridge_code
from zsl_jax.linalg.stiefel import nearest_orthonormal

RANDOM = np.random.default_rng(0)
TALL, MOVE, OTHER = RANDOM.normal(size=(3, 9, 4))
START = np.linalg.qr(OTHER)[0]


def rebuilt_from_two(left, values, right):
    return left[:, :2] * values[:2] ** 2 @ right[:2]


def root_of_padded(tall):
    """Two eigenvalues are exactly equal, as those of masked classes are."""
    padded = jnp.pad(tall, ((0, 0), (0, 2)))
    values, vectors = factor.eigh(padded.T @ padded)
    return vectors * jnp.sqrt(values + 1) @ vectors.T


FUNCTIONS = {
    "cholesky": lambda x: factor.cholesky(x.T @ x),
    "solve": lambda x: factor.solve(x[:4], x[4:].T),
    "eigh": root_of_padded,
    "orthonormalise": factor.orthonormalise,
    "svd": lambda x: rebuilt_from_two(*factor.svd(x)),
    "wide svd": lambda x: rebuilt_from_two(*factor.svd(x.T)),
    "ridge_code": lambda x: ridge_code(x.T**2, x, x[0, 0] ** 2),
    "second derivative": jax.grad(lambda x: jnp.sum(ridge_code(OTHER.T, x, 0.5) ** 2)),
    "dictionary_step": lambda x: dictionary_step(OTHER * x, x * np.array([0.1, 0.2, 3, 5])),
    "cayley_step": lambda x: cayley_step(START, x, x[0, 0]),
    "nearest_orthonormal": lambda x: nearest_orthonormal(x, START, 200),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_both_modes_agree_with_central_differences(name):
    def along(distance):
        return jnp.sum(jnp.sin(FUNCTIONS[name](TALL + distance * MOVE) + 0.5))

    def both(distance):
        return along(distance), jax.jacfwd(along)(distance), jax.grad(along)(distance)

    step = 1e-2 if name == "nearest_orthonormal" else 1e-5  # Its steps stop near the optimum.
    with jax.enable_x64():
        values, *slopes = jax.device_get(jax.jit(jax.vmap(both))(np.array([0, step, -step])))
    wanted = (values[1] - values[2]) / (2 * step)
    np.testing.assert_allclose([each[0] for each in slopes], wanted, rtol=max(step, 1e-4))
