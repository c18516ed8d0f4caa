"""What release 2 stored still opens whole."""

import shutil

import numpy as np
import pytest

from tests import towers
from tests.model import format2
from zsl_jax import Model

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


@pytest.fixture(autouse=True)
def tower(monkeypatch):
    towers.install(monkeypatch)


def load(name):
    return Model.load(format2.FOLDER / f"{name}.zsl"), np.load(format2.FOLDER / f"{name}.npz")


@pytest.mark.parametrize("name", format2.MODELS)
def test_a_model_still_gives_its_answers(name):
    model, wanted = load(name)
    found = format2.answers(model, wanted["features"])
    np.testing.assert_allclose(found.pop("confidence"), wanted["confidence"], atol=5e-3)
    np.testing.assert_equal(found, {key: wanted[key] for key in found})


def test_an_open_world_still_learns():
    model, wanted = load("open_guide")
    novel = -wanted["features"][:1]
    taught = model.update(novel, ["mine"], new=["mine"])
    assert taught.predict(novel).predicted == ("mine",)


def test_an_index_still_gives_its_hits(tmp_path):
    model, _ = load("names")
    index = shutil.copytree(format2.FOLDER / "names.index", tmp_path / "index")
    found, wanted = format2.hits(model, index), np.load(format2.FOLDER / "hits.npz")
    np.testing.assert_array_equal(found["ids"], wanted["ids"])
    np.testing.assert_allclose(found["probabilities"], wanted["probabilities"], atol=1e-4)
