"""The fast LAD and SZSC against the paper's equations on the samples."""

import jax
import numpy as np
import pytest

from benchmarks import reference
from tests.synthetic import make_dataset, unseen_task
from zsl_jax import Fitted, Folds, get_method
from zsl_jax.methods.szsc.equations import RESIDUAL_RIDGE
from zsl_jax.methods.szsc.residual import PROJECTION_RIDGE

KEY = jax.random.key(3)
fit = jax.jit(lambda method, problem: method.fit(KEY, problem))


def paper_inputs(data, per_sample, centred=True):
    """Training X, D and H, the seen signatures, then test X and the unseen signatures."""
    train, test = data.training_set(), data.test_set()
    X, X_test = (reference.unit(np.asarray(part.features).T) for part in (train, test))
    A = data.attributes.T
    scale = np.sqrt(reference.mean_square(A[:, data.seen]))
    A = A / scale if per_sample else reference.unit(A)
    centre = A[:, data.seen].mean(axis=1, keepdims=True)
    H = np.eye(data.seen.sum())[train.labels].T
    D = (train.sample_attributes.T / scale if per_sample else A[:, data.seen] @ H) - centre
    mean = X.mean(axis=1, keepdims=True) if centred else 0
    return X - mean, D, H, A[:, data.seen] - centre, X_test - mean, A[:, ~data.seen] - centre


def both_ways(method, data, dtype, per_sample=False):
    """The library's scores, conf_r and objective, then the reference's."""
    X, D, H, seen, X_test, unseen = paper_inputs(
        data, per_sample, method.feature_scaling == "centred"
    )
    with jax.enable_x64(dtype == np.float64):
        problem = Folds(data, sample_attributes=per_sample, dtype=dtype).problem(method.preparation)
        params, info = fit(method, problem)
        fitted = Fitted(method=method, params=params, preprocessing=problem.preprocessing)
        features, _, candidates = unseen_task(data, dtype)
        scores = fitted.unrotated().score(features, candidates)
        confidence = fitted.unrotated().decide(features, candidates).confidences.get("residual")
        basis = np.asarray(problem.preprocessing.basis, float)
        start = basis @ np.asarray(problem.random_directions(KEY, method.latent_size))
        if confidence is not None:
            Q_r, V, W = (np.asarray(part, float) for part in method.residual_start(KEY, problem))
    weights = method.latent_weight, method.label_weight
    latent = reference.fit_lad(X, D, H, start, *weights, method.attribute_ridge, method.iterations)
    wanted = reference.lad_scores(latent, X_test, unseen, method.code_ridge, method.space)
    objective = np.asarray(info.objective)
    if confidence is None:
        return (scores, objective), (wanted, reference.lad_objective(X, D, H, latent, *weights))
    criterion, eta = method.third_criterion()
    ridges = RESIDUAL_RIDGE, PROJECTION_RIDGE
    settings = method.residual_label_weight, eta, criterion, method.iterations, ridges
    Q_r = reference.fit_residual(X, H, latent, (basis @ Q_r, V, W), *settings)
    ridges = method.code_ridge, method.similarity_ridge
    residual = reference.residual_confidence(latent, Q_r, X_test, (X, H, seen), *ridges)
    return (scores, confidence, objective), (wanted, residual)


@pytest.mark.parametrize(
    ("per_sample", "space", "attributes", "scaling"),
    [
        (False, "latent", 10, "centred"),
        (True, "latent", 10, "centred"),
        (False, "attribute", 30, "centred"),
        (False, "latent", 10, "unit"),
    ],
)
def test_lad_matches_the_reference_in_float64(per_sample, space, attributes, scaling):
    method = get_method(
        "lad", latent_size=8, space=space, label_weight=0.1, feature_scaling=scaling
    )
    data = make_dataset(attributes=attributes)
    (scores, objective), (wanted, final) = both_ways(method, data, np.float64, per_sample)
    np.testing.assert_allclose(scores, wanted, rtol=1e-6, atol=1e-8)
    assert objective[-1] == pytest.approx(final, rel=1e-8)
    assert (np.diff(objective) < 1e-10).all()


@pytest.mark.parametrize(
    ("name", "settings", "per_sample"),
    [
        ("szsc_minus", {}, False),
        ("szsc", {"criterion": "printed", "redundancy_weight": 0.7}, False),
        ("szsc", {"criterion": "decorrelate", "redundancy_weight": 0.7}, True),
    ],
)
def test_szsc_matches_the_reference_in_float64(name, settings, per_sample):
    method = get_method(name, latent_size=8, residual_size=6, residual_label_weight=0.4, **settings)
    (scores, confidence, objective), wanted = both_ways(
        method, make_dataset(), np.float64, per_sample
    )
    np.testing.assert_allclose(scores, wanted[0], rtol=1e-6, atol=1e-8)
    np.testing.assert_allclose(confidence, wanted[1], rtol=1e-6, atol=1e-8)
    assert (np.diff(objective) < 1e-6).all()


@pytest.mark.parametrize("criterion", ["printed", "decorrelate"])
def test_float32_predicts_as_the_reference_with_more_attributes_than_classes(criterion):
    data = make_dataset(seen=40, unseen=30, per_class=20, features=128, attributes=60, noise=5)
    method = get_method("szsc", latent_size=32, residual_size=16, criterion=criterion)
    (scores, confidence, _), wanted = both_ways(method, data, np.float32)
    assert scores.dtype == np.float32
    assert 0.2 < np.mean(wanted[0].argmax(1) == unseen_task(data)[1]) < 0.95
    assert np.mean(scores.argmax(1) == wanted[0].argmax(1)) >= 0.99
    np.testing.assert_allclose(confidence, wanted[1], atol=0.02)


def test_sizes_above_the_rank_still_predict():
    data = make_dataset(features=10)
    method = get_method("szsc", latent_size=40, residual_size=40, criterion="printed")
    problem = Folds(data).problem(method.preparation)
    params, info = fit(method, problem)
    features, labels, candidates = unseen_task(data)
    fitted = Fitted(method=method, params=params, preprocessing=problem.preprocessing)
    decision = fitted.decide(features, candidates)
    assert info.finite
    assert np.mean(decision.predicted == labels) > 0.7
    parts = decision.confidences
    np.testing.assert_allclose(
        parts["confidence"], (parts["defined"] + parts["residual"]) / 2, atol=1e-6
    )
