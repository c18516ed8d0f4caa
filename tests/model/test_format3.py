"""What release 0.3.0 stored still opens whole."""

import functools

import numpy as np
import pytest

from tests import towers
from tests.model import format3
from zsl_jax import InputError, Model

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


@pytest.fixture(autouse=True)
def tower(monkeypatch):
    towers.install(monkeypatch)


def load(name):
    return Model.load(format3.FOLDER / f"{name}.zsl"), np.load(format3.FOLDER / f"{name}.npz")


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", format3.MODELS)
def test_a_model_still_gives_its_answers(name, saved_again, tmp_path):
    model, wanted = load(name)
    if saved_again:
        model.save(tmp_path / "model")
        model = Model.load(tmp_path / "model")
    found = format3.answers(model, wanted["features"])
    np.testing.assert_allclose(found.pop("probabilities"), wanted["probabilities"], atol=5e-3)
    np.testing.assert_equal(found, {key: wanted[key] for key in found})


@pytest.mark.parametrize(
    ("name", "lessons"),
    [("adapted", (1, "newcomer")), ("adapted_taught", (2,)), ("names_certified", (1,))],
)
def test_its_lessons_can_still_be_taken_back(name, lessons):
    model, wanted = load(name)
    found = functools.reduce(Model.forget, lessons, model).predict(wanted["features"])
    np.testing.assert_allclose(found.probabilities, wanted["untaught"], atol=5e-3)


def test_it_still_knows_its_training_samples_when_they_are_rounded():
    model, wanted = load("wide")
    with pytest.raises(InputError, match="Left out 2 labelled samples that the model was fitted"):
        model.calibrate(wanted["fitted"].round(2), labels=model.candidates.class_names[:2])
