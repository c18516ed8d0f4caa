"""Each competitor against an independent statement of it, in float64 NumPy or a peer library."""

import functools

import jax
import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import linalg, special
from scipy.spatial.distance import cdist, pdist
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from tests.synthetic import make_dataset, unseen_task
from zsl_jax import Candidates, Fitted, Folds, get_method, load
from zsl_jax.linalg.spectrum import solve_sylvester
from zsl_jax.methods.baselines.trained import Trained
from zsl_jax.selective import per_class_accuracy

KEY = jax.random.key(0)
DATA = make_dataset()
FOLDS = Folds(DATA)
FEATURES, LABELS, CANDIDATES = unseen_task(DATA)
RAW, Y, SIGNATURES = (
    np.asarray(FOLDS.data.features[:], float),
    FOLDS.data.labels,
    FOLDS.data.attributes,
)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def centred(rows, training):
    return unit(np.asarray(rows, float)) - unit(training).mean(axis=0)


X, TEST = centred(RAW, RAW), centred(FEATURES, RAW)
A, UNSEEN = centred(SIGNATURES, SIGNATURES), centred(CANDIDATES.attributes, SIGNATURES)


@jax.jit
def _fit(method, problem):
    return method.fit(KEY, problem)[0]


def fit(name, folds=FOLDS, **settings):
    method = get_method(name, **settings)
    problem = folds.problem(method.preparation)
    params = jax.device_get(_fit(method, problem))
    return Fitted(method=method, params=params, preprocessing=problem.preprocessing).unrotated()


trained = functools.cache(fit)


def assert_predicts(fitted, scores, confidence, tolerance=1e-3):
    found = fitted.score(FEATURES, CANDIDATES)
    np.testing.assert_allclose(found, scores, atol=tolerance * np.abs(scores).max())
    found = fitted.decide(FEATURES, CANDIDATES).confidences["confidence"]
    np.testing.assert_allclose(found, confidence, atol=tolerance * np.abs(confidence).max())


def at_top(values, scores):
    return values[np.arange(len(values)), scores.argmax(axis=1)]


def loss_and_batch(fitted):
    problem = FOLDS.problem(fitted.method.preparation)
    batch = problem.batch(KEY, 40)
    function = jax.jit(type(fitted.method).loss)
    arguments = fitted.method, fitted.params, batch, problem
    lines = function.lower(*arguments).as_text().splitlines()
    assert all("HIGHEST" in line for line in lines if ".dot_general" in line)
    loss = function(*arguments)
    return loss, np.asarray(batch.features, float), np.asarray(batch.labels)


def violations(scores, labels, margins=None):
    """Each sample's positive hinges."""
    margins = np.ones((15, 15)) if margins is None else margins
    for row, own in zip(scores, labels, strict=True):
        hinges = [margins[own, c] + row[c] - row[own] for c in range(len(row)) if c != own]
        yield [hinge for hinge in hinges if hinge > 0]


@pytest.mark.parametrize("relative", [True, False])
def test_eszsl_is_its_closed_form(relative):
    paper = {"ridge_units": "absolute", "feature_scaling": "raw", "attribute_scaling": "raw"}
    x, a, test, unseen = (
        (X, A, TEST, UNSEEN) if relative else (RAW, SIGNATURES, FEATURES, CANDIDATES.attributes)
    )
    gamma, ridge = (3 * np.sum(x**2) / 24, 0.2 * np.sum(a**2) / 10) if relative else (3, 0.2)
    weights = np.linalg.solve(x.T @ x + gamma * np.eye(24), x.T @ a[Y])
    weights = weights @ np.linalg.inv(a.T @ a + ridge * np.eye(10))
    scores, cosines = test @ weights @ unseen.T, unit(test @ weights) @ unit(unseen).T
    fitted = fit("eszsl", feature_ridge=3.0, attribute_ridge=0.2, **{} if relative else paper)
    assert_predicts(fitted, scores, at_top(cosines, scores))


@pytest.mark.parametrize(
    ("name", "ridge", "wanted"), [("cub-resnet", 0.1, 0.5692), ("cub-vgg", 1.0, 0.5237)]
)
def test_eszsl_reproduces_a_public_implementation(real_data, name, ridge, wanted):
    """The figures are those of mvp18/Popular-ZSL-Algorithms, on the same data."""
    data = load(real_data / name)
    settings = {"ridge_units": "absolute", "feature_scaling": "raw", "attribute_scaling": "unit"}
    fitted = fit("eszsl", Folds(data), feature_ridge=1e3, attribute_ridge=ridge, **settings)
    features, labels, candidates = unseen_task(data)
    predicted = fitted.decide(features, candidates).predicted
    assert per_class_accuracy(labels, predicted) == pytest.approx(wanted, abs=0.002)


@pytest.mark.parametrize("direction", ["encoder", "decoder"])
def test_sae_solves_scipys_sylvester_equation(direction):
    weights = linalg.solve_sylvester(0.3 * X.T @ X, A[Y].T @ A[Y], 1.3 * X.T @ A[Y])
    pair = (TEST @ weights, UNSEEN) if direction == "encoder" else (TEST, UNSEEN @ weights.T)
    scores = 1 - cdist(*pair, "cosine")
    assert_predicts(fit("sae", encoder_weight=0.3, direction=direction), scores, scores.max(axis=1))


@given(st.integers(0, 1000), st.integers(1, 6), st.integers(1, 4))
def test_a_singular_sylvester_equation_gets_the_solution_of_least_norm(seed, rank, other_rank):
    random = np.random.default_rng(seed)
    diagonal = random.uniform(0.5, 2, 6) * (np.arange(6) < rank)
    root = linalg.orth(random.normal(size=(4, other_rank)))
    matrix = root * random.uniform(0.5, 2, other_rank) @ root.T
    operator = np.kron(np.diag(diagonal), np.eye(4)) + np.kron(np.eye(6), matrix)
    right = operator @ random.normal(size=24)
    found = jax.jit(solve_sylvester)(diagonal, matrix, right.reshape(6, 4))
    np.testing.assert_allclose(found.ravel(), np.linalg.pinv(operator, 1e-9) @ right, atol=1e-4)


def test_ale_has_the_weighted_ranking_loss():
    fitted = trained("ale", learning_rate=0.01)
    loss, x, labels = loss_and_batch(fitted)
    weights = fitted.params["projection"]
    losses = [
        sum(1 / (rank + 1) for rank in range(len(hinges))) * np.mean(hinges or 0)
        for hinges in violations(x @ weights @ A.T, labels)
    ]
    assert loss == pytest.approx(np.mean(losses), rel=1e-3)
    assert 0 < loss < 1.5  # It starts at 3.25, the 14th harmonic number.
    assert_predicts(fitted, TEST @ weights @ UNSEEN.T, (TEST @ weights @ UNSEEN.T).max(axis=1))


def test_ale_takes_the_same_steps_in_the_span_of_few_signatures():
    method = get_method("ale", learning_rate=0.01, steps=5)
    problem = Folds(make_dataset(attributes=40)).problem(method.preparation, 0)
    fits = type(method).fit, Trained.fit
    short, whole = (jax.jit(each)(method, KEY, problem)[0]["projection"] for each in fits)
    np.testing.assert_allclose(short, whole, atol=1e-3 * np.abs(whole).max())


def test_latem_ranks_by_its_best_map():
    fitted = trained("latem", learning_rate=0.03, num_maps=3)
    loss, x, labels = loss_and_batch(fitted)
    maps = np.split(fitted.params["projection"], 3, axis=1)
    each = np.array([x @ weights @ A.T for weights in maps])
    assert loss == pytest.approx(np.mean(list(map(sum, violations(each.max(0), labels)))), rel=1e-3)
    assert len(np.unique(each.argmax(axis=0))) == 3
    scores = np.max([TEST @ weights @ UNSEEN.T for weights in maps], axis=0)
    assert_predicts(fitted, scores, scores.max(axis=1))


def test_dap_is_logistic_regression_and_bayes_rule():
    fitted = trained("dap", weight_decay=0.01, steps=2000, learning_rate=0.03)
    weights, bias, mean = fitted.params["projection"], fitted.params["bias"], SIGNATURES.mean(0)
    for column, bits in enumerate((mean < SIGNATURES)[Y].T):
        peer = LogisticRegression(C=1 / (0.01 * np.sum(X**2)), tol=1e-8).fit(X, bits)
        found = special.expit(TEST @ weights[:, column] + bias[column])
        np.testing.assert_allclose(found, peer.predict_proba(TEST)[:, 1], atol=0.02)
    chance, prior = special.expit(TEST @ weights + bias)[:, None], (mean < SIGNATURES).mean(axis=0)
    terms = np.log(
        np.where(CANDIDATES.attributes > mean, chance / prior, (1 - chance) / (1 - prior))
    )
    top = special.softmax(terms.sum(axis=2), axis=1).max(axis=1)
    assert_predicts(fitted, terms.sum(axis=2), special.logit(top))
    partly = Candidates.of(np.where(np.arange(10) < 3, np.nan, CANDIDATES.attributes))
    np.testing.assert_allclose(fitted.score(FEATURES, partly), terms[..., 3:].sum(2), atol=1e-3)


def test_score_has_its_four_terms():
    fitted = trained("score", attribute_weight=0.1, codeword_weight=0.5, weight_decay=0.001)
    loss, x, labels = loss_and_batch(fitted)
    weights, drift, mean = fitted.params["projection"], fitted.params["drift"], SIGNATURES.mean(0)
    logits = x @ weights @ (unit(SIGNATURES - mean) + drift).T
    signs = np.where(SIGNATURES[labels] > mean, 1, -1)
    terms = (
        -special.log_softmax(logits, axis=1)[np.arange(len(x)), labels].mean(),
        -0.1 * special.log_expit(signs * (x @ weights)).sum(axis=1).mean(),
        0.5 * np.sum(drift**2),
        0.001 * np.sum(X**2) / len(X) * np.sum(weights**2) / 2,
    )
    assert min(terms) > 1e-3
    assert loss == pytest.approx(sum(terms), rel=1e-4)
    scores = TEST @ weights @ unit(CANDIDATES.attributes - mean).T
    assert_predicts(fitted, scores, special.softmax(scores, axis=1).max(axis=1))


def test_one_vs_rest_sync_trains_liblinears_classifiers():
    fitted = trained("sync", hinge="one_vs_rest", weight_decay=0.01, steps=2000, learning_rate=0.01)
    peer = LinearSVC(C=1 / (0.01 * len(Y)), fit_intercept=False, tol=1e-8).fit(unit(RAW), Y)
    found = unit(FEATURES) @ fitted.params["projection"]
    np.testing.assert_allclose(found, peer.decision_function(unit(FEATURES)), atol=0.03)


def test_structured_sync_has_its_hinge_and_blends_its_classifiers():
    fitted = trained("sync", sharpness=2.0, kernel_ridge=0.0)
    loss, x, labels = loss_and_batch(fitted)
    weights, median = fitted.params["projection"], np.median(pdist(A))
    worst = [max(each, default=0) for each in violations(x @ weights, labels, cdist(A, A) / median)]
    assert loss == pytest.approx(np.mean(worst) + 0.001 * np.sum(weights**2) / 2, rel=1e-3)
    seen, new = (special.softmax(-2 * (cdist(a, A) / median) ** 2, axis=1) for a in (A, UNSEEN))
    classifiers = new @ np.linalg.pinv(seen) @ weights.T
    scores = unit(FEATURES) @ classifiers.T
    assert_predicts(fitted, scores, at_top(unit(FEATURES) @ unit(classifiers).T, scores))


def mixtures(signatures):
    """Ridge codes over the seen classes, put on the simplex by bisection."""
    codes = np.linalg.solve(A @ A.T + np.sum(A**2) / 15 * np.eye(15), A @ signatures.T).T
    low, high = np.full((len(codes), 1), -9.0), np.full((len(codes), 1), 9.0)
    for _ in range(50):
        middle = (low + high) / 2
        over = np.maximum(codes - middle, 0).sum(axis=1, keepdims=True) > 1
        low, high = np.where(over, middle, low), np.where(over, high, middle)
    return np.maximum(codes - low, 0)


def test_sse_matches_mixtures_under_both_transforms():
    fitted = trained("sse")
    templates, weights = (
        fitted.params["templates"].T,
        fitted.params["gain"] * fitted.params["weights"],
    )
    scores = np.minimum(TEST[:, None], templates) @ weights @ mixtures(UNSEEN).T
    assert_predicts(fitted, scores, scores.max(axis=1))
    scores = np.maximum(TEST[:, None] - templates, 0) @ -weights @ mixtures(UNSEEN).T
    relu = fitted.replace(method=fitted.method.replace(transform="relu"))
    assert_predicts(relu, scores, scores.max(axis=1))

    loss, x, labels = loss_and_batch(fitted)
    width, gaps = np.sqrt(np.mean(X**2)), np.abs(x[:, None] - templates)
    rounded = np.minimum(x[:, None], templates) - np.maximum(width / 2 - gaps, 0) ** 2 / (2 * width)
    found = violations(rounded @ weights @ mixtures(A).T, labels, cdist(A, A, "cosine"))
    assert loss == pytest.approx(np.mean(list(map(sum, found))), rel=1e-3)


@pytest.mark.parametrize("name", ["eszsl", "sae", "sse", "sync", "score", "dap", "ale", "latem"])
def test_every_kind_of_attribute_serves(name):
    """Binary, signed, per-sample, and descriptions of single samples as the candidates."""
    signed = 50 * (DATA.attributes - 0.7)
    for data in (DATA.replace(attributes=DATA.attributes > 0.5), DATA.replace(attributes=signed)):
        decision = fit(name, Folds(data)).decide(FEATURES, unseen_task(data)[2])
        assert np.mean(decision.predicted == LABELS) > 0.5  # Chance is 0.2.
    descriptions = Candidates.of(DATA.test_set().sample_attributes)
    scores = fit(name, Folds(DATA, sample_attributes=True)).score(FEATURES, descriptions)
    assert np.mean(LABELS[scores.argmax(axis=1)] == LABELS) > 0.5  # Descriptions are noisy.
