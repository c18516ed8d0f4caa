"""Learning from an unlabelled inbox."""

import dataclasses
import functools

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from experiments.studies.adapting import measure
from tests.world.worlds import STREAM, open_model
from zsl_jax import InputError, Model, ZslWarning
from zsl_jax.cli import run
from zsl_jax.data.rows import unit_rows
from zsl_jax.model import adapting
from zsl_jax.world.clusters import ClusterSpace

FEATURES = STREAM.features


@functools.cache
def adapted():
    return open_model().adapt(FEATURES)


def chances(model):
    return model.predict(FEATURES).probabilities


def test_it_unmasks_strangers_and_groups_them_by_their_class():
    before, after = (measure(model, STREAM) for model in (open_model(), adapted()))
    assert 1 - after["auroc"] < (1 - before["auroc"]) / 2
    assert after["harmonic"] > before["harmonic"] - 0.01
    assert after["errors"] <= 0.2 * after["coverage"] and after["grouped"] > 0.5
    found = adapted().predict(FEATURES)
    assert {*found.columns()["group"]} <= {"", *found.groups}
    assert f"group 1 ({found.group.count('group 1')} samples)" in str(adapted())
    assert not any(np.array(found.group)[found.accepted])
    assert all(text.startswith("like ") for text in found.groups.values())
    assert ", but " in str(adapted()) and "group" not in open_model().predict(FEATURES).columns()


def test_an_answer_does_not_depend_on_its_batch():
    alone = adapted().predict(FEATURES[7:8]).probabilities
    np.testing.assert_allclose(alone[0], chances(adapted())[7], atol=1e-4)


def test_it_is_a_lesson_that_is_saved_replaced_and_taken_back(tmp_path):
    adapted().update(FEATURES[:2], STREAM.answers()[:2]).save(tmp_path / "model")
    model = Model.load(tmp_path / "model")
    np.testing.assert_allclose(chances(model.forget(2)), chances(adapted()), atol=1e-6)
    np.testing.assert_allclose(chances(model.forget(1).forget(2)), chances(open_model()), atol=1e-6)
    np.testing.assert_allclose(chances(adapted().adapt(FEATURES)), chances(adapted()), atol=1e-6)


def test_naming_a_group_makes_a_class():
    members = np.array(adapted().predict(FEATURES).group) == "group 1"
    named = adapted().update(FEATURES[members], ["quagga"] * members.sum(), new=["quagga"])
    found = named.predict(FEATURES[members])
    assert np.mean(found.accepted & (np.array(found.predicted) == "quagga")) > 0.7


def test_it_voids_a_certificate_and_a_new_one_is_for_its_inbox():
    with pytest.warns(ZslWarning, match="for their inbox alone"):
        sure = adapted().calibrate(FEATURES, labels=STREAM.answers(), risk=0.3)
    with pytest.warns(ZslWarning, match="void"):
        assert sure.adapt(FEATURES).certificate is None


def test_where_it_cannot_help_it_says_so_and_changes_nothing():
    model = open_model()
    bursts = np.repeat(FEATURES[:20], 20, axis=0)
    bursts += 1e-3 * np.random.default_rng(0).normal(size=bursts.shape)
    for few in (FEATURES[:20], bursts, np.zeros_like(FEATURES)):
        with pytest.warns(ZslWarning, match="too few samples to form clusters"):
            assert model.adapt(few) is model
    weak = dataclasses.replace(model, estimate=dataclasses.replace(model.estimate, accepted=0))
    weak = dataclasses.replace(weak, judge=dataclasses.replace(weak.judge, trials={}))  # of 0.3.0
    with pytest.warns(ZslWarning, match="too few of its answers"):
        assert weak.adapt(FEATURES) is weak


def test_a_large_inbox_is_sampled_and_drift_is_told(monkeypatch):
    monkeypatch.setattr(adapting, "MOST_KEPT", 300)
    inbox = np.vstack([FEATURES, np.zeros((80, FEATURES.shape[1]))])
    model = open_model().adapt(inbox)
    assert len(model.judge.inbox.features) < 300 and "blank, broken or of another kind" in str(
        model
    )


def test_the_command_writes_a_model_whose_answers_have_groups(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    open_model().save("model")
    np.save("inbox.npy", FEATURES)
    assert run(["adapt", "model", "inbox.npy", "--out=adapted"]) == 0
    assert run(["predict", "adapted", "inbox.npy", "--out=answers.csv"]) == 0
    assert "group 1 (" in capsys.readouterr().out
    assert ",group 1" in (tmp_path / "answers.csv").read_text()
    with pytest.raises(InputError, match="features"):
        open_model().adapt(FEATURES[:, 1:])


@pytest.mark.parametrize("size", [15, 300])
def test_clusters_are_classes_whatever_their_size(size):
    random, labels = np.random.default_rng(0), np.arange(6 * size) % 6
    points = unit_rows(random.normal(size=(6, 40))[labels] + random.normal(size=(6 * size, 40)))
    widest = ClusterSpace(np.zeros(40), np.eye(40), 1.0).cluster(points)[-1]
    assert adjusted_rand_score(labels, widest) > 0.95
