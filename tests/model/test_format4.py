"""What release 0.4.0 stored still opens whole."""

import functools

import numpy as np
import pytest

import zsl_jax
from tests import towers
from tests.model import format4

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


@pytest.fixture(autouse=True)
def tower(monkeypatch):
    towers.install(monkeypatch)


def load(name):
    path = format4.FOLDER / name
    return zsl_jax.Model.load(path.with_suffix(".zsl")), np.load(path.with_suffix(".npz"))


@pytest.mark.parametrize("name", format4.MODELS)
def test_a_model_still_gives_its_answers_also_when_saved_again(name, tmp_path):
    model, wanted = load(name)
    model.save(tmp_path / "model")
    for each in (model, zsl_jax.Model.load(tmp_path / "model")):
        found = format4.answers(each, wanted["features"], wanted["events"])
        np.testing.assert_allclose(found.pop("probabilities"), wanted["probabilities"], atol=5e-3)
        np.testing.assert_equal(found, {key: wanted[key] for key in found})


@pytest.mark.parametrize("name", ["adapted_taught", "cold_start", "windows"])
def test_its_lessons_can_still_be_taken_back(name):
    model, wanted = load(name)
    untaught = functools.reduce(zsl_jax.Model.forget, wanted["lessons"].tolist(), model)
    found = format4.answers(untaught, wanted["features"], wanted["events"])
    np.testing.assert_allclose(found["probabilities"], wanted["untaught"], atol=5e-3)


def test_a_dataset_still_has_all_that_it_held():
    found = format4.contents(zsl_jax.load(format4.FOLDER / "plant"))
    np.testing.assert_equal(found, dict(np.load(format4.FOLDER / "plant.npz")))


def test_a_reviews_labels_still_find_their_samples_and_their_random_batch():
    model, wanted = load("fitted")
    done = zsl_jax.review(model, wanted["features"], labels=format4.FOLDER / "labels.csv")
    np.testing.assert_equal(format4.reviewed(done), dict(np.load(format4.FOLDER / "labels.npz")))
