"""LIAD, NoV, CCA and likelihood against sample-level float64 references."""

import jax
import numpy as np
import pytest
import scipy.linalg
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge

from tests.retrieval.fitting import fit
from tests.synthetic import make_dataset, unseen_task
from zsl_jax import Candidates, Folds, get_method

# More attributes than seen classes, so AᵀA is singular.
DATA = make_dataset(attributes=20)
FEATURES, _, CANDIDATES = unseen_task(DATA)
SETTINGS = {"feature_ridge": 0.5, "attribute_ridge": 0.2, "latent_size": 5, "distance": "euclidean"}
GAMMA = 2.0


def prepared(per_sample=False):
    """Training X and A, and the test features and signatures."""
    folds = Folds(DATA, sample_attributes=per_sample)
    scaling = folds.problem(get_method("liad").preparation).preprocessing
    own = folds.data.sample_attributes if per_sample else folds.data.attributes[folds.data.labels]
    arrays = (
        scaling.features(np.asarray(folds.data.features)),
        scaling.attributes(own),
        scaling.features(FEATURES),
        scaling.attributes(CANDIDATES.attributes),
    )
    return [np.asarray(array, float) for array in arrays]


def ridged(rows, strength):
    gram = rows.T @ rows
    return gram + strength * np.trace(gram) / len(gram) * np.eye(len(gram))


def optimum(per_sample):
    """Eq. 8's least value from the N × N eigenproblem, and the scores that it gives."""
    x, a, test, signatures = prepared(per_sample)
    to_p1, to_p2 = np.linalg.solve(ridged(x, 0.5), x.T), np.linalg.solve(ridged(a, 0.2), a.T)
    v = np.linalg.eigh(x @ to_p1 + GAMMA * a @ to_p2)[1][:, -5:]

    def loss(rows, p, strength):
        return np.sum((rows @ p - v) ** 2) + strength * np.mean(np.sum(rows**2, 0)) * np.sum(p**2)

    objective = loss(x, to_p1 @ v, 0.5) + GAMMA * loss(a, to_p2 @ v, 0.2)
    terms = np.sum((x @ to_p1 @ v - v) ** 2), np.sum((a @ to_p2 @ v - v) ** 2)
    return objective, terms, -cdist(test @ to_p1 @ v, signatures @ to_p2 @ v, "sqeuclidean")


def assert_scores(fitted, wanted, tolerance=1e-3):
    found = fitted.score(FEATURES, CANDIDATES)
    np.testing.assert_allclose(found, wanted, atol=tolerance * np.abs(wanted).max())


@pytest.mark.parametrize("per_sample", [False, True])
def test_the_spectral_solver_finds_the_optimum(per_sample):
    method = get_method("liad", attribute_weight=GAMMA, **SETTINGS)
    fitted, info = fit(method, DATA, sample_attributes=per_sample)
    objective, _, scores = optimum(per_sample)
    assert info.objective[-1] == pytest.approx(objective, rel=1e-4)
    assert_scores(fitted, scores)


def test_a_share_of_the_latent_attributes_equals_a_smaller_fit():
    method = get_method("liad", attribute_weight=GAMMA, **SETTINGS)
    assert_scores(fit(method.replace(latent_size=10, kept_share=0.5), DATA)[0], optimum(False)[2])


def test_algorithm_1_descends_to_the_optimum():
    method = get_method("liad", attribute_weight=GAMMA, solver="cayley", iterations=600, **SETTINGS)
    fitted, info = fit(method, DATA)
    objective, terms, scores = optimum(False)
    assert np.diff(info.objective).max() < 1e-4
    assert info.objective[-1] == pytest.approx(objective, rel=1e-3)
    assert info.terms["orthogonality"].max() < 1e-4
    np.testing.assert_allclose([info.terms[n][-1] for n in ("visual", "semantic")], terms, 0.02)
    assert_scores(fitted, scores, 0.03)


def test_algorithm_1_lowers_for_accelerators():
    method = get_method("liad", solver="cayley")
    problem = Folds(DATA).problem(method.preparation)
    traced = jax.jit(type(method).fit).trace(method, jax.random.key(0), problem)
    for platform in ("cuda", "tpu"):
        lines = traced.lower(lowering_platforms=(platform,)).as_text().splitlines()
        assert {"HIGHEST" in line for line in lines if "dot_general" in line} == {True}


def test_nov_is_ridge_regression():
    x, a, test, signatures = prepared()
    ridge = Ridge(0.5 * np.mean(np.sum(x**2, 0)), fit_intercept=False).fit(x, a)
    fitted, _ = fit(get_method("nov", feature_ridge=0.5), DATA)
    assert_scores(fitted, 1 - cdist(ridge.predict(test), signatures, "cosine"))


def test_cca_solves_the_generalised_eigenproblem():
    x, a, test, signatures = prepared()
    a, signatures = a - a.mean(axis=0), signatures - a.mean(axis=0)
    cross, width = x.T @ a, x.shape[1]
    coupling = np.block([[np.zeros((width, width)), cross], [cross.T, np.zeros((20, 20))]])
    metric = scipy.linalg.block_diag(ridged(x, 0.5), ridged(a, 0.2))
    correlations, vectors = scipy.linalg.eigh(coupling, metric)
    maps = np.sqrt(2) * vectors[:, -5:] * correlations[-5:] ** 2
    wanted = -cdist(test @ maps[:width], signatures @ maps[width:], "sqeuclidean")
    assert_scores(fit(get_method("cca", correlation_power=2.0, **SETTINGS), DATA)[0], wanted)


def test_likelihood_scores_are_the_stated_sums_of_logs():
    data = DATA.replace(attributes=DATA.attributes / DATA.attributes[DATA.seen].max())
    method = get_method("likelihood", feature_ridge=0.5, network_share=0.0, softness=1e-5).replace(
        hidden_size=16
    )
    fitted, info = fit(method, data)
    x, _, test, _ = prepared()
    targets = data.attributes[data.labels[data.train]]
    p = np.clip(Ridge(0.5 * np.mean(np.sum(x**2, 0))).fit(x, targets).predict(test), 0, 1)
    present = (p + 0.002) / (p + 0.002).sum(axis=1, keepdims=True)
    wanted = np.log(present[:, 0] * present[:, 3] * (1.002 - p[:, 7]))
    query = np.full((1, 20), np.nan)
    query[0, [0, 3, 7]] = 1, 1, 0
    found = fitted.score(FEATURES, Candidates.of(query))[:, 0]
    np.testing.assert_allclose(found - found.mean(), wanted - wanted.mean(), atol=0.02)
    # The offset makes the mean likelihood ratio over training samples about one.
    ratios = np.exp(fitted.score(data.features[data.train], Candidates.of(query)))
    assert ratios.mean() == pytest.approx(1, abs=0.2)
    assert info.objective[-20:].mean() < 0.8 * info.objective[0]
