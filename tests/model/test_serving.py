"""What a service relies on: threads, one backbone, and no work that nobody reads."""

import copy
import dataclasses
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

import zsl_jax as zsl
from tests.data.test_photos import tiny_model
from tests.model.models import DATA
from tests.world.worlds import GRID
from zsl_jax.data.photos.backbone import Backbone
from zsl_jax.model import answering, inputs

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")

TEST = np.asarray(DATA.test_set().features)


def test_explanations_are_computed_once_and_only_when_read(model, monkeypatch):
    spy = mock.Mock(wraps=answering.deciding_attributes)
    monkeypatch.setattr(answering, "deciding_attributes", spy)
    found = model.predict(TEST)
    assert found.predicted and str(found) and not spy.called
    assert type(found.deciding_attributes) is tuple and any(found.deciding_attributes)
    assert spy.call_count == 1


@pytest.mark.parametrize("most_copied", [0, TEST.size])
def test_refilling_the_array_leaves_the_explanations(model, monkeypatch, most_copied):
    wanted, buffer = model.predict(TEST).deciding_attributes, TEST.copy()
    monkeypatch.setattr(answering, "_MOST_COPIED", most_copied)
    found = model.predict(buffer)
    buffer[:] = TEST[::-1]
    assert found.deciding_attributes == wanted


def test_copies_of_predictions_have_the_explanations(model):
    wanted = model.predict(TEST).deciding_attributes
    assert dataclasses.asdict(model.predict(TEST))["deciding_attributes"] == wanted
    assert dataclasses.replace(model.predict(TEST), basis="").deciding_attributes == wanted
    assert copy.deepcopy(model.predict(TEST)).deciding_attributes == wanted


def test_threads_share_one_backbone_and_get_their_own_answers(tmp_path, monkeypatch):
    zsl.data.example_photos(tmp_path / "photos")
    backbone = tiny_model(tmp_path / "backbone", 0)
    data = zsl.data.embed(tmp_path / "photos", tmp_path / "data", backbone, progress=False)
    zsl.fit(data, grid=GRID, progress=False).save(tmp_path / "model")
    uploads = [file.read_bytes() for file in (tmp_path / "photos/images/a acute").glob("*.png")]
    inputs._latest_backbones.cache_clear()
    model = zsl.Model.load(tmp_path / "model")
    load = mock.create_autospec(Backbone.__init__, side_effect=Backbone.__init__)
    monkeypatch.setattr(Backbone, "__init__", load)
    with ThreadPoolExecutor(8) as pool:
        found = [each.confidence[0] for each in pool.map(model.predict, uploads)]
    assert load.call_count == 1
    assert len(set(found)) > 1
    assert found == [model.predict(each).confidence[0] for each in uploads]
