"""What a service relies on: threads, one backbone, and no work that nobody reads."""

import copy
import gc
import re
import sqlite3
import sys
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
from zsl_jax.model import explaining as reasons, state
from zsl_jax.networks.backbone import Backbone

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


@pytest.mark.parametrize("events", [None, "scattered"])
@pytest.mark.parametrize("world", ["open", "closed"])
def test_blocks_answer_as_the_whole_does(model, monkeypatch, world, events):
    model, samples = (open_model(), STREAM.features) if world == "open" else (model, TEST)
    events = events and [f"e{row % 7}" if row % 3 == 0 else "" for row in range(len(samples))]
    whole = model.predict(samples, events=events)
    monkeypatch.setattr(state, "_BLOCK", 20 * len(whole.candidates))
    streamed = model.predict(samples, events=events)
    assert "probabilities" not in vars(streamed)
    np.testing.assert_allclose(streamed.probabilities, whole.probabilities, atol=1e-6)
    np.testing.assert_allclose(streamed.confidence, whole.confidence, atol=1e-6)
    for name in ("predicted", "runner_up", "reason", "shortlist", "deciding_attributes"):
        assert getattr(streamed, name) == getattr(whole, name)
    assert np.array_equal(copy.deepcopy(streamed).probabilities, streamed.probabilities)


def test_blocks_give_one_warning_on_all_samples(model, monkeypatch):
    noise = np.random.default_rng(0).normal(size=(90, TEST.shape[1]))
    monkeypatch.setattr(state, "_BLOCK", 5 * len(model.cutoffs))
    with pytest.warns(zsl.ZslWarning, match="of 90 samples look unfamiliar") as told:
        model.predict(noise)
    assert len(told) == 1


def test_an_old_sqlite_searches_an_index_but_cannot_make_one(model, monkeypatch, tmp_path):
    index = model.index(TEST, tmp_path / "index")
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.7.17")
    assert len(model.search(index, DATA.attribute_names[0], top=3)) == 3
    with pytest.raises(zsl.InputError, match=r"SQLite 3\.35 or later, but 3\.7\.17"):
        model.index(TEST, tmp_path / "other")


@pytest.mark.parametrize(("library", "version"), [("torch", "2.5.1+cpu"), ("transformers", "5.9")])
def test_an_old_library_is_named(monkeypatch, library, version):
    for name in ("torch", "transformers"):
        module = mock.Mock(__version__=version if name == library else "10.0.0.dev0")
        monkeypatch.setitem(sys.modules, name, module)
    with pytest.raises(zsl.InputError, match=rf"{re.escape(version)} is installed.*\[images\]"):
        Backbone("owner/name")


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

    assert model.predict(STREAM.features[0]).deciding_attributes  # The small shapes compile too.
    before, after = serve(100), serve(1000)
    assert np.all(np.subtract(after, before) < (20, 5, 500))


def test_threads_share_one_backbone_and_get_their_own_answers(tmp_path, monkeypatch):
    zsl.data.example_photos(tmp_path / "photos")
    backbone = tiny_model(tmp_path / "backbone", 0)
    data = zsl.data.embed(tmp_path / "photos", tmp_path / "data", backbone, progress=False)
    zsl.fit(data, grid=GRID, progress=False).save(tmp_path / "model")
    uploads = [file.read_bytes() for file in (tmp_path / "photos/images/a acute").glob("*.png")]
    model = zsl.Model.load(tmp_path / "model")
    load = mock.create_autospec(Backbone.__init__, side_effect=Backbone.__init__)
    monkeypatch.setattr(Backbone, "__init__", load)
    with ThreadPoolExecutor(8) as pool:
        found = [each.confidence[0] for each in pool.map(model.predict, uploads)]
    assert load.call_count == 1
    assert len(set(found)) > 1
    assert found == [model.predict(each).confidence[0] for each in uploads]
