"""Sensors in windows: the answers, the blocks of one run, and the explanations."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from tests.model.plants import (
    LENGTH,
    LEVELS,
    NAMES,
    NOISY,
    SENSORS,
    SIGNATURES,
    TRAINED,
    UNITS,
    plant,
    today,
    window_model,
)
from zsl_jax import InputError, Model, ZslWarning, fit
from zsl_jax.core.windows import Windows
from zsl_jax.data.runs import Runs, in_blocks
from zsl_jax.data.samples import Samples
from zsl_jax.model.changes import changes
from zsl_jax.world.profiles import FaultProfiles

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


@pytest.fixture
def model():
    return window_model()


def test_the_folds_choose_windows_for_faults_that_only_vary_more(model):
    rows, windows = model.window_trials
    assert (rows.length, windows.length, model.windows.length) == (1, LENGTH, LENGTH)
    assert "windows of 20 rows" in str(model) and "hopeful" not in str(model)
    found = model.predict(today(NOISY[:TRAINED] * 5))
    right = np.array(found.predicted) == np.repeat(NAMES[:TRAINED] * 5, LENGTH)
    assert right.mean() > 0.9 and found.accepted.mean() > 0.4 and right[found.accepted].all()


def test_rows_stay_where_windows_add_nothing():
    data = plant()
    far = np.pad(SIGNATURES, ((0, 0), (0, 2)))[data.labels] * 60 * UNITS
    quiet = LEVELS + UNITS * np.random.default_rng(0).normal(size=far.shape)
    model = fit(data.replace(features=quiet + far), world="closed", progress=False)
    assert len(model.window_trials) == 2 and model.windows is None


def test_each_row_gets_its_own_windows_answer_and_a_fault_may_begin_within_an_event(model):
    frame = today([(0,), (2, 3), (2, 3)]).assign(event="one")[:-13]
    found = model.predict(frame)
    assert found.predicted == ("fault 1",) * 20 + ("fault 7",) * 27
    assert len(set(found.confidence[:20])) == len(set(found.confidence[40:])) == 1


def test_rows_are_put_in_time_order_and_a_pause_ends_a_run(model):
    frame = today([(0,), (2, 3)], rows=30).drop(columns="event")
    seconds = np.r_[0:30, 5000:5030]
    frame["time"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(seconds, "s")
    order = np.random.default_rng(0).permutation(len(frame))
    found, shuffled = model.predict(frame), model.predict(frame.iloc[order])
    assert found.predicted == ("fault 1",) * 30 + ("fault 7",) * 30
    np.testing.assert_array_equal(shuffled.confidence, found.confidence[order])


def test_a_short_event_has_a_reason_and_teaches_nothing(model):
    frame = today([(0,), (1,)])[:27]
    found = model.predict(frame)
    assert set(found.reason[20:]) == {"short event: 7 of the 20 rows that a window needs"}
    assert set(found.predicted[20:]) == {""} and found.predicted[0] == "fault 1"
    with pytest.raises(InputError, match="Only a whole window"):
        model.update(frame[20:], ["fault 9"] * 7)
    with pytest.raises(InputError, match=r"No event of 'fault 1'.* has 50 rows"):
        fit(plant(), window=50)
    with pytest.raises(InputError, match="whole number of rows"):
        fit(plant(), window=0)


def test_rows_without_events_are_one_run_and_it_says_so(model):
    with pytest.warns(ZslWarning, match="taken as one run"):
        found = model.predict(today([(1,)], rows=60).drop(columns="event"))
    assert set(found.predicted) == {"fault 2"}


def test_a_gap_costs_its_row_and_a_broken_reading_its_window(model):
    frame = today([(0,)] * 3)
    frame.loc[[3, *range(20, 28)], "heat"] = np.nan
    frame.loc[45, "level"] = 1e5
    found = model.predict(frame)
    assert found.reason[3] == "missing reading: heat" and found.predicted[4] == "fault 1"
    assert set(found.reason[20:40]) == {"missing reading: heat"}
    assert set(found.reason[40:]) == {"broken reading: level"}


def test_an_explanation_names_the_sensor_and_what_changed(model):
    frame = today([(0,), (), (), ()], seed=3)
    frame.loc[20:39, "current"] += 0.4
    frame.loc[40:59, "current"] = 5.0
    noisy, higher, stuck, usual = model.predict(frame).deciding_attributes[::LENGTH]
    times = frame["reactor pressure"][:20].std(ddof=0) / UNITS[0]
    (said,) = noisy
    assert said.startswith("reactor pressure varies ") and said.endswith(" times as much")
    assert float(said.split()[3]) == pytest.approx(times, rel=0.2)
    assert higher[0].startswith("current is 0.") and higher[0].endswith("higher than usual")
    assert stuck[0] == "current is almost constant" and usual == ()


def test_a_slower_swing_of_the_same_size_is_a_change_of_step():
    readings = np.random.default_rng(0).normal(size=(4040, 1))
    readings[-40:, 0] = np.sqrt(2) * np.sin(np.linspace(0, 2 * np.pi, 40))
    rows = np.arange(len(readings)).reshape(-1, 40)
    windows = Windows.learn(readings, rows, np.full(len(rows), -1))
    (said,) = changes(windows, ["valve"], windows.features(readings, rows[-1:]))
    assert said[0].startswith("valve changes from row to row 0.1")


def test_a_new_fault_is_refused_grouped_and_then_taught_by_one_event(model):
    frame = today([*NOISY[:TRAINED] * 5, *[(5,)] * 8])
    frame.loc[frame.event >= 40, "level"] += 20
    is_new = (frame.event >= 40).to_numpy()
    found = model.adapt(frame).predict(frame)
    assert not model.predict(frame).accepted[is_new].any() and not found.accepted[is_new].any()
    group = max(set(found.group) - {""}, key=list(np.array(found.group)[is_new]).count)
    assert np.mean((np.array(found.group) == group) == is_new) > 0.9
    assert "level is" in found.groups[group]
    labels = {"800": "short circuit"}  # One row's label is its window's.
    after = model.update(frame, labels, new="short circuit").predict(frame)
    assert np.mean((np.array(after.predicted) == "short circuit") == is_new) > 0.95


def test_a_described_fault_that_stops_a_flow_is_taught_and_forgotten(model, tmp_path):
    frame = today([(0, 3)] * 3).assign(flow=0.0)
    assert set(model.predict(frame).reason) == {"broken reading: flow"}
    model.update(frame[:40], ["fault 9"] * 40).save(tmp_path / "model")
    taught = Model.load(tmp_path / "model")
    assert set(taught.predict(frame[40:]).predicted) == {"fault 9"}
    forgotten = taught.forget(1)
    assert set(forgotten.predict(frame).reason) == {"broken reading: flow"}
    assert not forgotten.ranges.readings.size and not forgotten.ranges.windows.size


def test_a_saved_model_answers_alike_and_a_search_gives_each_window_once(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, frame = Model.load(tmp_path / "model"), today(NOISY)
    assert str(loaded) == str(model)
    np.testing.assert_allclose(loaded.predict(frame).confidence, model.predict(frame).confidence)
    hits = loaded.search(frame, model.table.attribute_names[0], top=3)
    assert sorted(map(int, hits.ids)) == [0, 100, 160]


def test_a_certificate_counts_runs(model):
    frame = today(NOISY[:TRAINED] * 12, rows=2 * LENGTH)
    sure = model.calibrate(frame, labels=np.repeat(NAMES[:TRAINED] * 12, 2 * LENGTH))
    assert sure.certificate.certified and sure.certificate.unit == "events"
    assert 80 < sure.certificate.samples <= 96


@pytest.mark.parametrize("name", ["fault 1", "baseline drift", "Normal operation"])
def test_a_fault_that_shows_in_no_sensor_does_not_take_normal_operation(name):
    data = plant(noisy=((), *NOISY[1:]), names=[name, *NAMES[1:]])
    model = fit(data, window=LENGTH, progress=False)
    found = model.predict(today([()] * 20))
    assert np.mean(np.array(found.predicted) == name) > 0.8
    assert found.accepted.any() == ("Quiet" not in str(model)) == (name == "Normal operation")


def test_one_long_run_for_each_fault_is_held_out_in_blocks():
    model = fit(plant(runs=1, rows=210), window=LENGTH, progress=False)
    assert "this forecast is hopeful" in str(model)
    found = model.predict(today(NOISY[:TRAINED]))
    assert found.predicted[::LENGTH] == tuple(NAMES[:TRAINED])


def test_no_window_has_rows_of_two_blocks():
    blocks, were_cut = in_blocks(plant(runs=1, rows=215), LENGTH)
    rows, owners = Runs.of(blocks, blocks.labels).windows(LENGTH)
    assert len(set(blocks.events)) == 10 * TRAINED and (owners >= 0).all()
    assert (blocks.events[rows] == blocks.events[rows[:, :1]]).all()
    several, were_several_cut = in_blocks(plant(), LENGTH)
    assert were_cut and not were_several_cut and (several.events == plant().events).all()


def test_few_faults_take_a_window_that_is_given():
    data = plant()
    model = fit(data.select(data.labels < 3), window=LENGTH, progress=False)
    assert model.predict(today(NOISY[:3])).predicted[::LENGTH] == tuple(NAMES[:3])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=40), st.integers(2, 9))
def test_each_row_lies_in_a_window_of_consecutive_rows_of_its_event(events, length):
    events = np.array(events)
    samples = Samples(features=np.zeros((len(events), 1)), ids=events, events=events)
    rows, owners = Runs.of(samples).windows(length)
    for row, owner in enumerate(owners):
        own = np.flatnonzero(events == events[row])
        assert (owner < 0) == (len(own) < length)
        if owner >= 0:
            start = own.searchsorted(rows[owner, 0])
            assert row in rows[owner] and list(rows[owner]) == list(own[start : start + length])


def test_the_statistics_are_those_of_pandas_in_any_units():
    frame = today(NOISY)
    readings, rows = frame[list(SENSORS)].to_numpy(), np.arange(len(frame)).reshape(-1, LENGTH)
    windows = Windows.learn(readings, rows, np.full(len(rows), -1))
    features, by_event = windows.features(readings, rows), frame.groupby("event")
    wanted = [
        by_event.mean(),
        by_event.std(ddof=0),
        by_event.diff().abs().groupby(frame.event).mean(),
        ((frame[list(SENSORS)] - np.median(readings, axis=0)) ** 2).groupby(frame.event).mean()
        ** 0.5,
    ]
    found = windows.in_own_units(features)
    np.testing.assert_allclose(found, np.stack(wanted, axis=1), rtol=1e-4, atol=1e-7)
    other = 1.8 * readings + 32
    np.testing.assert_allclose(
        Windows.learn(other, rows, np.full(len(rows), -1)).features(other, rows),
        features,
        atol=1e-3,
    )


def test_a_profiles_score_is_its_likelihood_at_the_best_size():
    random = np.random.default_rng(0)
    sums, features = (np.c_[random.normal(size=(n, 12)), [3 * 12**0.5] * n] for n in (4, 5))
    blends = random.normal(size=(3, 4))
    found = FaultProfiles.of(sums, np.ones(4, bool), np.dtype("f")).scores(blends, features)
    means = sums[:, 9:12]
    gaps = (
        features[:, None, 9:12] - means.mean(axis=0) - blends @ (means - means.mean(axis=0))
    ) / 2
    wanted = gaps.mean(axis=2) - np.log(np.exp(gaps).sum(axis=2))
    np.testing.assert_allclose(found - found[:, :1], wanted - wanted[:, :1], atol=1e-5)
