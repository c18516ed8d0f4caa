"""What a service relies on: threads, one backbone, and no work that nobody reads."""

import copy
import gc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import jax
import numpy as np
import pytest

import zsl_jax as zsl
from tests.data.test_photos import tiny_model
from tests.model.models import DATA, answers
from tests.world.worlds import GRID, STREAM, open_model
from zsl_jax.data.photos.backbone import Backbone
from zsl_jax.model import inputs, reasons

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")

MAPS = Path("/proc/self/maps")
TEST = np.asarray(DATA.test_set().features)


def test_explanations_are_computed_once_and_only_when_read(model, monkeypatch):
    spy = mock.Mock(wraps=reasons.deciding_attributes)
    monkeypatch.setattr(reasons, "deciding_attributes", spy)
    found = model.predict(TEST)
    assert found.predicted and str(found) and not spy.called
    assert type(found.deciding_attributes) is tuple and any(found.deciding_attributes)
    assert spy.call_count == 1


def test_refilling_the_array_leaves_the_explanations(model):
    wanted, buffer = model.predict(TEST).deciding_attributes, TEST.copy()
    found = model.predict(buffer)
    buffer[:] = TEST[::-1]
    assert found.deciding_attributes == wanted


def test_copies_of_predictions_have_every_answer(model):
    wanted, copied = model.predict(TEST), copy.deepcopy(model.predict(TEST))
    np.testing.assert_equal(answers(copied), answers(wanted))
    assert str(copied) == str(wanted)


@pytest.mark.skipif(not MAPS.exists(), reason="needs Linux's list of memory maps")
def test_a_service_does_not_grow_whatever_the_sizes_of_its_requests():
    model, random = open_model(), np.random.default_rng(0)

    def serve(requests):
        for number in range(requests):
            samples = STREAM.features[: random.integers(1, 40 if number % 20 else 600)]
            found = model.predict(samples)
            assert number % 50 or len(found.deciding_attributes) == len(samples)
        gc.collect()
        return MAPS.read_bytes().count(b"\n"), len(jax.live_arrays()), len(gc.get_objects())

    before, after = serve(100), serve(1000)
    assert np.all(np.subtract(after, before) < (20, 5, 500))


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
