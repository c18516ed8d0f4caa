"""What every registered method promises. A new method is tested with no edit here."""

import dataclasses
import subprocess
import sys

import jax
import numpy as np
import pytest

from tests.model.models import around
from tests.sensors import make_sensors
from tests.synthetic import make_dataset, unseen_task
from zsl_jax import Candidates, Folds, Model, get_method, make_problem, method_names
from zsl_jax.core.decision import decide
from zsl_jax.core.fitted import Fitted
from zsl_jax.core.preprocessing import prepare
from zsl_jax.core.problem import Phrases
from zsl_jax.selective import cross_entropy, smooth_aurcc

pytestmark = pytest.mark.usefixtures("phrases")
KEY = jax.random.key(0)
DATA = make_dataset()
FEATURES, LABELS, CANDIDATES = unseen_task(DATA)
FOLDS = Folds(DATA)
WITHOUT_A_FOLD = Folds(FOLDS.data.select(~np.isin(FOLDS.data.labels, FOLDS.held_out_classes(0))))
ORDER = np.random.default_rng(0).permutation(len(DATA.seen))
SHUFFLED = Folds(
    DATA.replace(
        labels=ORDER.argsort()[DATA.labels],
        attributes=DATA.attributes[ORDER],
        seen=DATA.seen[ORDER],
    )
)

traces = []


@jax.jit
def fit(method, problem):
    traces.append(type(method))
    return method.fit(KEY, problem)


@jax.jit
def apply(method, params, preprocessing, features, candidates):
    features, candidates = prepare(preprocessing, features, candidates)
    scores = method.score(params, features, candidates)
    return scores, decide(method, params, features, candidates).confidences


def outcome(method, problem, candidates=CANDIDATES):
    """Scores and confidences."""
    return apply(method, fit(method, problem)[0], problem.preprocessing, FEATURES, candidates)


vmapped = jax.jit(jax.vmap(outcome, (0, None), axis_size=2))


def assert_close(actual, wanted, tolerance=5e-3):
    for one, other in zip(jax.tree.leaves(actual), jax.tree.leaves(wanted), strict=True):
        np.testing.assert_allclose(one, other, atol=tolerance * np.abs(other).max() + 1e-6)


def small(name):
    """At its defaults, but with sizes that suit the small data."""
    method = get_method(name)
    sizes = {"latent_size": 8, "residual_size": 6, "hidden_size": 16}
    return method.replace(**{n: sizes[n] for n in sizes.keys() & method.settings().keys()})


def finished(method):
    problem = FOLDS.problem(method.preparation)
    params = fit(method, problem)[0]
    return Fitted(method=method, params=params, preprocessing=problem.preprocessing).unrotated()


@pytest.fixture(scope="module", params=method_names())
def method(request):
    return small(request.param)


@pytest.fixture(scope="module")
def problem(method):
    return FOLDS.problem(method.preparation)


def accuracy(method, scores):
    if method.name not in ("spreads", "profiles"):
        return np.mean(scores.argmax(axis=1) == LABELS)
    # They are blind to the direction of a shift, so they get classes that differ in spread.
    data = make_sensors().replace(seen=np.arange(15) < 10, train=None)
    features, labels, candidates = unseen_task(data)
    problem = Folds(data).problem(method.preparation)
    scores, _ = apply(method, fit(method, problem)[0], problem.preprocessing, features, candidates)
    return np.mean(scores.argmax(axis=1) == labels)


def test_it_learns(method, problem):
    params, info = fit(method, problem)
    scores, confidences = outcome(method, problem)
    assert info.finite
    assert all(isinstance(value, jax.Array) for value in params.values())
    assert scores.dtype == np.float32
    assert accuracy(method, scores) > 0.5  # Chance is 0.2.
    assert "confidence" in confidences
    assert all(v.shape == LABELS.shape and np.isfinite(v).all() for v in confidences.values())


def test_vmap_equals_a_loop(method, problem):
    methods = [method, jax.tree.map(lambda leaf: leaf * 0.5, method)]
    stacked = jax.tree.map(lambda *leaves: np.array(leaves, "f"), *methods)
    together = jax.device_get(vmapped(stacked, problem))
    for index, one in enumerate(methods):
        assert_close(jax.tree.map(lambda x, i=index: x[i], together), outcome(one, problem))


def test_new_leaves_and_other_folds_do_not_retrace(method, problem):
    fit(method, problem)
    before = len(traces)
    fit(jax.tree.map(lambda leaf: leaf * 0.9, method), FOLDS.problem(method.preparation, 1))
    assert len(traces) == before


def test_a_masked_training_class_equals_a_removed_one(method):
    masked = outcome(method, FOLDS.problem(method.preparation, 0))
    assert_close(masked, outcome(method, WITHOUT_A_FOLD.problem(method.preparation)))


def test_a_masked_candidate_equals_a_removed_one(method, problem):
    # Copies of real candidates would win or tie, were they not masked.
    padded = Candidates.of(np.tile(CANDIDATES.attributes, (2, 1)), valid=np.arange(10) < 5)
    scores, confidences = outcome(method, problem, padded)
    assert np.isneginf(scores)[:, 5:].all()
    assert_close((np.asarray(scores)[:, :5], confidences), outcome(method, problem), 1e-4)


def test_class_order_is_irrelevant(method, problem):
    backwards = Candidates.of(CANDIDATES.attributes[::-1])
    scores, confidences = outcome(method, SHUFFLED.problem(method.preparation), backwards)
    assert_close((np.flip(np.asarray(scores), 1), confidences), outcome(method, problem))


def test_unknown_and_zero_signatures_score_finitely(method, problem):
    attributes = np.array(CANDIDATES.attributes)
    attributes[0, :3], attributes[1] = np.nan, 0
    found = outcome(method, problem, Candidates.of(attributes))
    assert all(np.isfinite(array).all() for array in jax.tree.leaves(found))


def test_leaving_the_eigenbasis_changes_nothing(method, problem):
    fitted = finished(method)
    found = apply(method, fitted.params, fitted.preprocessing, FEATURES, CANDIDATES)
    assert_close(found, outcome(method, problem), 1e-3)


def test_saving_and_loading_changes_nothing(method, tmp_path):
    fitted = finished(method)
    around(fitted, DATA).save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model").fitted
    assert loaded.method == method
    jax.tree.map(np.testing.assert_array_equal, loaded, fitted)


def test_a_sample_alone_scores_as_in_a_batch(method):
    fitted = finished(method)
    alone = [fitted.score(row[None], CANDIDATES)[0] for row in FEATURES]
    np.testing.assert_array_equal(alone, fitted.score(FEATURES, CANDIDATES))


SCORE_SAVED = """
import sys, numpy as np
from tests.synthetic import make_dataset, unseen_task
from zsl_jax import Model
features, _, candidates = unseen_task(make_dataset())
for path in sys.argv[1:]:
    np.save(path + ".npy", Model.load(path).fitted.score(features, candidates))
"""


def test_all_saved_models_score_identically_in_a_new_process(tmp_path, pytestconfig):
    models = {tmp_path / name: finished(small(name)) for name in method_names()}
    for path, fitted in models.items():
        around(fitted, DATA).save(path)
    command = [sys.executable, "-c", SCORE_SAVED, *models]
    subprocess.run(command, check=True, cwd=pytestconfig.rootpath)
    for path, fitted in models.items():
        scores = fitted.score(FEATURES, CANDIDATES)
        np.testing.assert_array_equal(np.load(f"{path}.npy"), scores, path.name)


def test_score_time_settings_do_not_enter_the_fit(method, problem):
    for name, values in (axis for stage in method.stages for axis in stage.scoring.items()):
        value = next(value for value in values if value != method.settings()[name])
        other = method.replace(**{name: value})
        jax.tree.map(np.testing.assert_array_equal, fit(other, problem), fit(method, problem))


def test_the_default_grid_holds_valid_settings(method):
    for name, values in method.default_grid().items():
        assert [method.replace(**{name: v}).settings()[name] for v in values] == list(values)


def test_it_lowers_for_accelerators_at_full_precision(method, problem):
    stacked = jax.tree.map(lambda leaf: np.full(2, leaf, "f"), method)
    traced = vmapped.trace(stacked, problem)
    for platform in ("cuda", "tpu"):
        lines = traced.lower(lowering_platforms=(platform,)).as_text().splitlines()
        products = [line for line in lines if "dot_general" in line]
        assert products
        assert all("HIGHEST" in line for line in products)


# Attributes outnumber classes, three have no training samples, and a feature is constant.
TINY = make_dataset(seen=5, unseen=2, per_class=6, features=7, attributes=6, noise=1.5)
SOLVED = {name: {} for name in method_names() if get_method(name).preparation.reads != "samples"}
VARIANTS = [
    *(SOLVED | {"szsc_minus": {"space": "joint"}}).items(),
    ("szsc", {"criterion": "printed", "space": "attribute"}),
    ("liad", {"solver": "cayley"}),
]


@pytest.mark.parametrize(
    ("name", "settings"),
    VARIANTS,
    ids=lambda x: "-".join(map(str, x.values())) if isinstance(x, dict) else x,
)
def test_gradients_agree_with_central_differences(name, settings):
    """By every setting, by the class table and by the features, all under vmap."""
    method, sizes = (
        get_method(name, **settings),
        {"latent_size": 3, "residual_size": 2, "iterations": 3},
    )
    method = method.replace(**{n: sizes[n] for n in sizes.keys() & method.settings().keys()})
    leaves, structure = jax.tree.flatten(method)
    random, varies = np.random.default_rng(0), np.arange(7) > 0
    features, table = np.asarray(TINY.features, float) * varies, TINY.attributes.astype(float)
    moves = random.normal(size=features.shape) * varies, random.normal(size=table.shape) * table
    held, candidates = TINY.labels >= 4, np.arange(7) >= 3

    def loss(x):
        own = jax.tree.unflatten(structure, [leaf * x[2 + n] for n, leaf in enumerate(leaves)])
        samples, signatures = features + (x[0] - 1) * moves[0], table + (x[1] - 1) * moves[1]
        preparation = dataclasses.replace(own.preparation, phrases=None)
        problem = make_problem(preparation, samples, np.where(held, -1, TINY.labels), signatures)
        problem = problem.replace(phrases=Phrases(moves[0][:6], np.arange(6) // 2))
        classes = Candidates.of(signatures, valid=candidates, dtype=float)
        inputs = prepare(problem.preprocessing, samples[held], classes)
        params, labels = own.fit(KEY, problem)[0], TINY.labels[held]
        decision = decide(own, params, *inputs)
        ranking = smooth_aurcc(decision.confidences["confidence"], labels % 2 == 0, width=1.0)
        return cross_entropy(own.score(params, *inputs), labels) + ranking

    step, size = 1e-5, 2 + len(leaves)
    points = 0.99 + step * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])
    with jax.enable_x64():
        losses, slopes = jax.device_get(jax.jit(jax.vmap(jax.value_and_grad(loss)))(points))
    wanted = (losses[1 : 1 + size] - losses[1 + size :]) / (2 * step)
    assert np.abs(wanted[:2]).min() > 1e-4
    np.testing.assert_allclose(slopes[0], wanted, rtol=0.01, atol=1e-7)


def test_a_problem_made_from_arrays_equals_that_of_the_folds(method, problem):
    if method.preparation.phrases is None:
        train = FOLDS.data
        made = make_problem(
            method.preparation, np.asarray(train.features, "f"), train.labels, train.attributes
        )
        assert_close(outcome(method, made), outcome(method, problem))
