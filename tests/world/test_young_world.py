"""An open world of names alone."""

import numpy as np
import pytest
from scipy.special import softmax

from tests import towers
from zsl_jax import Model, fit
from zsl_jax.data.rows import unit_rows
from zsl_jax.io.tables.classes import read_classes
from zsl_jax.words.sources import texts_of
from zsl_jax.world.pulls import fit_pulls, pull_kernel
from zsl_jax.world.young_world import ANYTHING

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
DATA, FRESH = (
    towers.birds(seed=seed).replace(seen=np.zeros(24, bool), train=None) for seed in (0, 1)
)
NAMES = np.array(DATA.class_names)


@pytest.fixture
def model(monkeypatch):
    towers.install(monkeypatch)
    return fit(DATA)


def test_its_odds_are_the_towers_with_a_text_of_anything_for_none(model):
    texts = unit_rows(np.array([*map(towers.meaning, (*towers.WORDS, ANYTHING))]))
    found = model.predict(FRESH)
    wanted = softmax(100 * unit_rows(FRESH.features) @ texts.T, axis=1)
    np.testing.assert_allclose(found.probabilities, wanted, atol=1e-4)
    np.testing.assert_array_equal(found.accepted, found.confidence >= 0.9)
    assert model.world == "open" and 0 < found.accepted.mean() < 1


def test_a_few_sure_answers_in_a_large_batch_are_taken_for_chance(model):
    sure = np.flatnonzero(model.predict(FRESH).accepted)
    doubtful = np.resize(np.setdiff1d(range(len(FRESH)), sure), 200)
    assert model.predict(FRESH.features[[*sure[:30], *doubtful]]).accepted.sum() == 30
    found = model.predict(FRESH.features[[*sure[:3], *doubtful]])
    assert not found.accepted.any() and "sure of only 3 of 203" in found.doubts[-1]


def test_it_takes_corrections_and_a_certificate_and_is_saved(model, tmp_path):
    def right(each):
        return np.mean(np.array(each.predict(FRESH).predicted) == NAMES[FRESH.labels])

    model.update(DATA).calibrate(FRESH, risk=0.3).save(tmp_path / "model")
    taught = Model.load(tmp_path / "model")
    assert right(taught) > right(model) + 0.02 and taught.certificate.certified
    assert right(taught.forget(1)) == right(model)


def test_the_pulls_are_optimal():
    random = np.random.default_rng(0)
    photos, logits = unit_rows(random.normal(3, size=(30, 8))), 5 * random.normal(size=(30, 4))
    kernel, truth = pull_kernel(photos, photos), random.integers(4, size=30)
    pulls = fit_pulls(logits, kernel, truth)
    errors = np.eye(4)[truth] - softmax(logits + kernel @ pulls, axis=1)
    np.testing.assert_allclose(pulls, errors, atol=1e-4)


def test_samples_of_too_few_classes_for_folds_are_its_first_lesson(model):
    few = fit(DATA.replace(seen=np.arange(24) < 2, train=None))
    assert "Lesson 1    20 labelled" in str(few)


def test_by_default_names_join_the_attributes_where_there_is_a_tower(model):
    data = towers.birds()
    assert "Sources     attributes, names" in str(fit(data, world="closed", progress=False))
    assert fit(data, "dap", world="closed", progress=False).sources is None


def test_it_counts_near_copies_once(model):
    copies = np.repeat(FRESH.features, 3, axis=0)
    copies += 0.005 * np.random.default_rng(0).normal(size=copies.shape)
    sure = model.calibrate(copies, labels=np.repeat(NAMES[FRESH.labels], 3).tolist(), risk=0.3)
    assert 0.9 * len(FRESH) < sure.certificate.samples <= len(FRESH)


def test_a_blank_column_of_names_is_no_source(tmp_path):
    (tmp_path / "classes.csv").write_text("class,name,description\nA1,,kakle\nA2,,moppit\n")
    assert texts_of(read_classes(tmp_path / "classes.csv")) == ("descriptions",)
