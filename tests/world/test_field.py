"""Bursts, families and hard classes."""

import numpy as np
import pandas as pd
import pytest

from tests.data.test_events import bursts
from tests.world.worlds import DATA, GRID, STREAM, open_model
from zsl_jax import InputError, Model, ZslWarning, fit

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
FEATURES, ANSWERS = STREAM.features, STREAM.answers()


def test_a_certificate_counts_a_burst_once():
    model, labels = open_model(), np.repeat(ANSWERS[:150], 5).tolist()
    with pytest.warns(ZslWarning, match="near-copies of another"):
        sure = model.calibrate(bursts(FEATURES[:150], 5), labels=labels, risk=0.2)
    assert 140 <= sure.certificate.samples <= 150
    named = model.calibrate(FEATURES[:150], labels=ANSWERS[:150], events=np.arange(150) // 3)
    assert named.certificate.samples <= 50


def test_the_frames_of_an_event_are_answered_together():
    model, frames = open_model(), np.vstack([FEATURES[:4], np.zeros(32)])
    alone, found = model.predict(frames), model.predict(frames, events=["a", None, "a", "b", "a"])
    wanted = alone.probabilities.copy()
    wanted[[0, 2]] = wanted[[0, 2]].mean(axis=0)
    np.testing.assert_allclose(found.probabilities, wanted)
    assert found.columns()["event"] == ("a", "", "a", "b", "a")
    assert found.reason[-1] == "blank" and "event" not in alone.columns()


def test_a_shortlist_holds_for_each_class_of_the_labels():
    sure = open_model().calibrate(FEATURES, labels=ANSWERS, risk=0.2)
    lists = sure.predict(FEATURES).shortlist
    held = np.array([truth in names for truth, names in zip(ANSWERS, lists, strict=True)])
    assert min(held[np.array(ANSWERS) == name].mean() for name in set(ANSWERS)) > 0.8
    assert np.mean(list(map(len, lists))) < 3


def test_a_refused_sample_gets_its_family_where_that_keeps_to_the_aim(tmp_path):
    means = np.array([DATA.features[DATA.labels == row].mean(axis=0) for row in range(42)])
    has = dict(
        zip(DATA.class_names, np.linalg.svd(means - means.mean(0))[0][:, 0] > 0, strict=True)
    )
    kin = {name: "Felidae" if value else "Canidae" for name, value in has.items()}
    known = STREAM.known
    table = pd.DataFrame(known.attributes, known.class_names, known.attribute_names)
    table["Family"] = table.index.map(kin)
    options = {"classes": table, "columns": {"Family": "label"}, "grid": GRID, "progress": False}
    fit(known, broader="family", risk=0.2, **options).save(tmp_path / "m")
    found = Model.load(tmp_path / "m").predict(FEATURES)
    broader, truth = np.array(found.broader), np.array([kin[name] for name in STREAM.labels])
    named = ~found.accepted & (broader != "")
    assert named.sum() > 0.2 * np.sum(~found.accepted)
    assert np.mean(broader[named] == truth[named]) > 0.7
    assert all(broader[row] == kin[found.predicted[row]] for row in np.flatnonzero(found.accepted))
    with pytest.raises(InputError, match=r"no column of words 'famly'.*Did you mean"):
        fit(known, broader="famly", **options)


def test_an_event_with_any_wrong_sample_counts_as_an_error():
    rows = np.flatnonzero(STREAM.kinds == "described")[:100]
    labels = [label for row in rows for label in (ANSWERS[row], "(none)")]
    twice, events = np.repeat(FEATURES[rows], 2, axis=0), np.repeat(rows, 2)
    assert not open_model().calibrate(twice, labels=labels, events=events).certificate.certified


def test_the_order_of_the_tables_rows_changes_nothing():
    known = STREAM.known
    backwards = known.replace(
        labels=len(known.seen) - 1 - known.labels,
        attributes=known.attributes[::-1],
        seen=known.seen[::-1],
        class_names=known.class_names[::-1],
    )
    model = fit(backwards, strangers=0.3, risk=0.2, grid=GRID, progress=False)
    found, wanted = (each.predict(STREAM.features) for each in (model, open_model()))
    assert found.candidates == wanted.candidates[::-1] and found.predicted == wanted.predicted
    np.testing.assert_allclose(found.confidence, wanted.confidence, atol=1e-4)
    assert model.threshold == pytest.approx(open_model().threshold, abs=1e-4)
