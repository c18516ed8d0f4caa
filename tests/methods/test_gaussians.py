"""The Gaussian methods against plain float64 NumPy on the samples themselves."""

import jax
import numpy as np
import pytest
from scipy import stats

from tests.sensors import make_sensors
from tests.synthetic import make_dataset, unseen_task
from zsl_jax import Fitted, Folds, get_method

each_method = pytest.mark.parametrize("name", ["gfzsl", "spreads"])
fit = jax.jit(lambda method, problem: method.fit(jax.random.key(0), problem)[0])


def scores(method, data, fold=None, features=None):
    problem = Folds(data).problem(method.preparation, fold)
    fitted = Fitted(method=method, params=fit(method, problem), preprocessing=problem.preprocessing)
    own, _, candidates = unseen_task(data)
    return fitted.score(own if features is None else features, candidates)


def reference(method, data):
    train, test = data.training_set(), np.asarray(data.test_set().features)
    raw, seen = np.asarray(train.features), train.attributes
    X, test = ((values - raw.mean(0)) / raw.std(0) for values in (raw, test))
    groups, counts = [X[train.labels == c] for c in range(len(seen))], np.bincount(train.labels)

    def predict(targets, ridge):
        decay, unit = method.kernel_decay, seen.var(axis=0).sum()
        own, other = (
            np.exp(-decay * ((rows[:, None] - seen) ** 2).sum(2) / unit) / (2 * decay)
            for rows in (seen, data.attributes[~data.seen])
        )
        mean = targets.mean(0)
        return mean + other @ np.linalg.solve(own + ridge * np.eye(len(seen)), targets - mean)

    if method.name == "gfzsl":
        means = predict(np.array([group.mean(0) for group in groups]), method.mean_ridge)
        variances = np.array([group.var(0) for group in groups])
    else:
        means, variances = 0, np.array([(group**2).mean(0) for group in groups])
    pooled = np.average(variances, axis=0, weights=counts)
    smoothed = (counts[:, None] * variances + pooled) / (counts[:, None] + 1)
    logs = predict(np.log(smoothed), method.variance_ridge)
    return -0.5 * ((test[:, None] - means) ** 2 / np.exp(logs) + logs).mean(axis=2)


@each_method
@pytest.mark.parametrize("data", [make_dataset(), make_sensors()], ids=["means", "units"])
def test_it_matches_numpy(name, data):
    method = get_method(name, variance_ridge=0.3)
    np.testing.assert_allclose(scores(method, data), reference(method, data), rtol=2e-3, atol=2e-3)


@each_method
def test_a_feature_that_is_constant_in_training_is_ignored(name):
    data, method = make_sensors(), get_method(name)
    held_out = np.isin(data.labels, Folds(data).held_out_classes(0))
    extra = np.column_stack([np.full(len(data), 1234.567), np.where(held_out, 7.3, 0)])
    wider = data.replace(features=np.hstack([data.features, extra]))
    test = np.asarray(wider.test_set().features) + np.array([0, 0, 0, 0, 50, 50])
    np.testing.assert_allclose(scores(method, wider, 0, test), scores(method, data, 0), atol=1e-3)


@each_method
def test_lone_samples_and_wild_values_score_finitely(name):
    lone = make_sensors().select(np.arange(0, 450, 30))
    assert np.isfinite(scores(get_method(name), lone, features=np.full((1, 4), 1e12))).all()


def standardised(data):
    train, test = data.training_set(), np.asarray(data.test_set().features)
    raw = np.asarray(train.features)
    return train, *((values - raw.mean(0)) / raw.std(0) for values in (raw, test))


def test_profiles_scores_the_likelihood_at_its_best_scale():
    train, X, test = standardised(data := make_sensors())
    rows = data.attributes / np.sqrt(train.attributes.sum(0))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    seen, unseen = rows[data.seen], rows[~data.seen]
    logs = np.log([(np.sum(X[train.labels == c] ** 2, axis=0) + 1) / 31 for c in range(12)])
    blend = unseen @ seen.T @ np.linalg.inv(seen @ seen.T + 0.3 * np.eye(12))
    shapes = np.exp(logs.mean(0) + blend @ (logs - logs.mean(0)))
    variances = shapes * np.mean(test[:, None] ** 2 / shapes, axis=2, keepdims=True)
    wanted = stats.norm.logpdf(test[:, None], scale=np.sqrt(variances)).mean(axis=2)
    found = scores(get_method("profiles"), data)
    np.testing.assert_allclose(found - found[:, :1], wanted - wanted[:, :1], atol=0.02)
