"""What release 0.2.0 stored still opens whole."""

import shutil

import numpy as np
import pytest

import zsl_jax
from tests import towers
from tests.model import format2
from zsl_jax import InputError, Model

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


@pytest.fixture(autouse=True)
def tower(monkeypatch):
    towers.install(monkeypatch)


def load(name):
    return Model.load(format2.FOLDER / f"{name}.zsl"), np.load(format2.FOLDER / f"{name}.npz")


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", format2.MODELS)
def test_a_model_still_gives_its_answers(name, saved_again, tmp_path):
    model, wanted = load(name)
    if saved_again:
        model.save(tmp_path / "model")
        model = Model.load(tmp_path / "model")
    if "probabilities" in wanted:
        found = model.predict(wanted["features"])
        np.testing.assert_allclose(found.probabilities, wanted["probabilities"], atol=5e-3)
        assert list(map("; ".join, found.shortlist)) == wanted["shortlist"].tolist()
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


@pytest.mark.parametrize("name", format2.TAUGHT)
def test_a_model_still_knows_what_it_was_taught(name):
    model, wanted = load(name)
    samples, labels = wanted["taught"], wanted["taught_labels"].tolist()
    assert "newcomer" in model.candidates.class_names
    assert model.update(samples, labels) is model
    with pytest.raises(InputError, match="An update has used 6"):
        model.calibrate(samples, labels=labels)
    with pytest.raises(InputError, match="Left out 2 labelled samples that the model was fitted"):
        model.calibrate(wanted["fitted"], labels=["000.Kakle"] * 2)
    taken_back = model.update(samples[3:5], ["(none)"] * 2)
    assert "newcomer" not in taken_back.candidates.class_names


@pytest.mark.parametrize("name", format2.CERTIFIED)
def test_a_model_still_has_its_certificate(name):
    model, wanted = load(name)
    assert model.certificate.certified
    assert str(model.certificate) == wanted["certificate"]
    assert str(model.calibration) == wanted["calibration"]


def test_a_dataset_still_reads_the_same():
    data, wanted = zsl_jax.load(format2.FOLDER / "plant"), np.load(format2.FOLDER / "plant.npz")
    np.testing.assert_equal({key: np.asarray(getattr(data, key)) for key in wanted}, dict(wanted))
    assert list(data.legend.forms["fault 11"]) == ["early", "late"]


@pytest.mark.parametrize("name", format2.OF_PHOTOS)
def test_a_model_still_sees_photos_as_it_did(name):
    pytest.importorskip("transformers")
    model, wanted = load(name)
    found = model.with_backbone(format2.FOLDER / "backbone").predict(format2.FOLDER / "inbox")
    assert found.ids == ("0.png", "1.png", "2.png", "deep.png")
    np.testing.assert_allclose(found.probabilities, wanted["probabilities"], atol=5e-3)


@pytest.mark.parametrize("name", format2.OF_PHOTOS)
def test_an_index_of_photos_still_gives_its_hits(name, tmp_path):
    model, wanted = load(name)
    index = shutil.copytree(format2.FOLDER / f"{name}.index", tmp_path / "index")
    found = model.search(index, "red, not blue", top=4)
    np.testing.assert_array_equal(found.ids, wanted["hit_ids"])
    np.testing.assert_allclose(found.probabilities, wanted["hit_probabilities"], atol=1e-4)
