"""FDAT against its authors' recipe in float64, and against their published figure."""

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from tests.methods.test_gaussians import scores
from tests.sensors import make_sensors
from tests.synthetic import unseen_task
from zsl_jax import Dataset, Folds, get_method, load, sweep


def recipe(data, components, rounded=True):
    train, test = data.training_set(), np.asarray(data.test_set().features, float)
    raw = np.asarray(train.features, float)
    X, test, flags = raw - raw.mean(0), test - raw.mean(0), train.attributes[train.labels].T
    matrices = [1e-5 * X.T @ X + 2 * (1 - 1 / np.e) * np.outer(a @ X, a @ X) for a in flags]
    basis = np.hstack([np.linalg.eigh(matrix)[1][:, -components:] for matrix in matrices])
    fits = [GaussianNB().fit(X @ basis, own) for own in flags]
    chances = np.column_stack([fit.predict_proba(test @ basis) @ fit.classes_ for fit in fits])
    outputs = chances.round() if rounded else chances
    return -np.sum((outputs[:, None] - data.attributes[~data.seen]) ** 2, axis=2)


def sensors():
    """With an attribute that no seen class has, and one that all have."""
    data = make_sensors(noise=2.0, shift=1.0)
    attributes = np.column_stack([data.attributes, ~data.seen, data.seen])
    return data.replace(attributes=attributes, attribute_names=None)


@pytest.mark.parametrize("settings", [{}, {"sharpness": 1.0}], ids=["rounded", "probabilities"])
def test_it_follows_the_recipe_in_the_sensors_own_units(settings):
    found = scores(get_method("fdat", components=3, **settings), data := sensors())
    np.testing.assert_allclose(found, recipe(data, 3, rounded=not settings), atol=0.01)


def test_a_large_training_set_is_drawn_from():
    data = make_sensors(noise=2.0, shift=1.0)
    features, labels = np.tile(data.features, (300, 1)), np.tile(data.labels, 300)
    many = Dataset(features, labels, data.attributes, data.seen)
    found = scores(get_method("fdat", components=2, sharpness=1.0, draws=100_000), many)
    wanted = recipe(many, 2, rounded=False)
    assert np.abs(found - wanted).mean() < 0.05 * wanted.std()


def test_it_gives_the_published_accuracy_on_faults_4_7_and_10(real_data):
    data = load(real_data / "tennessee-eastman")
    features, labels, candidates = unseen_task(data)
    fitted = sweep("fdat", Folds(data, 2), progress=False).fitted
    predicted = fitted.decide(features, candidates).predicted
    assert np.mean(predicted == labels) == pytest.approx(0.626, abs=0.01)
    assert np.mean(predicted == recipe(data, 20).argmax(axis=1)) > 0.99
