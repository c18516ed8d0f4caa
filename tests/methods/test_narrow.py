"""LAD and SZSC at their default sizes, on fewer features than atoms."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tests.synthetic import make_dataset, unseen_task
from zsl_jax import Folds, get_method
from zsl_jax.core.decision import decide
from zsl_jax.core.preprocessing import prepare
from zsl_jax.selective import cross_entropy, smooth_aurcc

KEY, STEP = jax.random.key(0), 1e-4
DATA = make_dataset(features=16, noise=1)
LAD, SZSC = get_method("lad"), get_method("szsc")


@pytest.fixture(autouse=True)
def same_start(monkeypatch):
    """A key's draws would otherwise differ between float32 and float64."""
    normal = jax.random.normal
    monkeypatch.setattr(
        jax.random, "normal", lambda key, shape, dtype: normal(key, shape, "f").astype(dtype)
    )


@jax.jit
@jax.value_and_grad
def loss_and_slopes(logs, method, problem, features, candidates, labels):
    method = method.replace(**jax.tree.map(jnp.exp, logs))
    params, inputs = (
        method.fit(KEY, problem)[0],
        prepare(problem.preprocessing, features, candidates),
    )
    if method.name == "lad":
        return cross_entropy(method.score(params, *inputs), labels)
    return smooth_aurcc(decide(method, params, *inputs).confidences["confidence"], labels % 2 == 0)


def evaluate(method, settings, dtype, data=DATA):
    """The loss, and its slopes by the settings' logarithms."""
    with jax.enable_x64(dtype == np.float64):
        problem = Folds(data, dtype=dtype).problem(method.preparation)
        features, labels, candidates = unseen_task(data, dtype)
        logs = {name: dtype(np.log(value)) for name, value in settings.items()}
        loss, slopes = loss_and_slopes(logs, method, problem, features, candidates, labels)
        return float(loss), np.array([slopes[name] for name in settings])


def assert_sound(method, settings, single_tolerance, data=DATA):
    def moved(name, step):
        return evaluate(method, settings | {name: settings[name] * np.exp(step)}, np.float64, data)

    wanted = np.array([moved(n, STEP)[0] - moved(n, -STEP)[0] for n in settings]) / (2 * STEP)
    for dtype, tolerance in ((np.float64, 1e-3), (np.float32, single_tolerance)):
        found = evaluate(method, settings, dtype, data)[1]
        assert np.linalg.norm(found - wanted) < tolerance * np.linalg.norm(wanted), (found, wanted)


@pytest.mark.parametrize(
    ("alpha", "beta"), [(0.1, 0.01), (0.01, 0.001), (0.01, 1.0), (10.0, 0.001), (10.0, 1.0)]
)
def test_lads_gradient_agrees_with_float64_differences_all_over_its_grid(alpha, beta):
    assert_sound(LAD, {"latent_weight": alpha, "label_weight": beta, "attribute_ridge": 0.1}, 0.05)


def test_lads_gradient_holds_with_repeated_features():
    data = DATA.replace(features=np.asarray(DATA.features)[:, np.arange(16) % 12])
    assert_sound(
        LAD, {"latent_weight": 0.1, "label_weight": 0.01, "attribute_ridge": 0.1}, 0.1, data
    )


@pytest.mark.parametrize("criterion", ["printed", "decorrelate"])
def test_szscs_gradient_agrees_with_float64_differences(criterion):
    method = SZSC.replace(criterion=criterion, latent_weight=1.0, label_weight=0.1)
    assert_sound(method, {"residual_label_weight": 0.1, "redundancy_weight": 1.0}, 0.1)


def test_there_are_no_more_atoms_than_features():
    params, _ = jax.eval_shape(SZSC.fit, KEY, Folds(DATA).problem(SZSC.preparation))
    assert params["projection"].shape == params["residual_projection"].shape == (16, 16)
