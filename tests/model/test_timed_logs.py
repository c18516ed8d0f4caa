"""Logs whose times, and not their events, tell the runs apart."""

import numpy as np
import pandas as pd
import pytest

from tests.model.plants import (
    LEVELS,
    NAMES,
    NOISY,
    TRAINED,
    UNITS,
    plant,
    row_model,
    today,
    window_model,
)
from zsl_jax import InputError, fit

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


@pytest.fixture
def model():
    return window_model()


@pytest.fixture
def by_rows():
    return row_model()


def logged(frame, seconds=60):
    """As a historian exports it: with times as text, and no events."""
    times = pd.date_range("2026-03-01", periods=len(frame), freq=f"{seconds}s").astype(str)
    return frame.drop(columns="event").assign(Timestamp=times)


@pytest.fixture(scope="module")
def dated():
    """Fitted on one log of all faults, beside a switch that has nothing to do with them."""
    data = plant(rows=40)
    data.features[:, -1] = np.arange(len(data)) // 70 % 2
    return fit(data.replace(events=None, times=1.7e9 + 60 * np.arange(len(data))), progress=False)


def test_a_log_with_times_needs_no_events_and_a_switch_does_not_spoil_it(dated):
    found = dated.predict(logged(today(NOISY[:TRAINED] * 2, rows=40)).assign(gas=1))
    right = np.array(found.predicted) == np.repeat(NAMES[:TRAINED] * 2, 40)
    assert right.mean() > 0.9 and found.accepted.mean() > 0.3


def test_another_interval_or_two_machines_in_one_log_are_refused(dated):
    with pytest.raises(InputError, match="2 seconds apart, and the model's were 60"):
        dated.predict(logged(today([(0,)]), seconds=2))
    both = pd.concat([logged(today([own], rows=40)).assign(machine=str(own)) for own in NOISY[:2]])
    both = both.sort_values("Timestamp", ignore_index=True)
    with pytest.raises(InputError, match="--column=NAME=event"):
        dated.predict(both)
    found = dated.predict(both, columns={"machine": "event"})
    assert set(zip(both.machine, found.predicted, strict=True)) == {
        ("(0,)", "fault 1"),
        ("(1,)", "fault 2"),
    }


@pytest.mark.parametrize("form", ["run", "date and time", "day number", "events of incidents"])
def test_a_frame_is_read_as_its_file_is(model, form, tmp_path):
    frame = today(NOISY[:3], rows=30)
    if form == "run":
        frame = frame.rename(columns={"event": "Run ID"})
    elif form in ("date and time", "day number"):
        days = [
            46082 + n if form == "day number" else f"0{1 + n}/03/2026" for n in frame.pop("event")
        ]
        frame = frame.assign(Date=days, Time=[f"10:{row % 30:02}:00" for row in frame.index])
    else:
        frame = logged(frame).assign(event=np.repeat(["", "incident", ""], 30))
    frame.to_csv(tmp_path / "log.csv", index=False)
    for source in (frame, tmp_path / "log.csv"):
        assert model.predict(source).predicted == tuple(np.repeat(NAMES[:3], 30))


def test_a_certificate_counts_a_logs_stretch_of_one_fault_once(model, by_rows):
    frame, labels = logged(today(NOISY[1:5] * 2, rows=40)), np.repeat(NAMES[1:5] * 2, 40)
    assert model.calibrate(frame, labels=labels).certificate.samples == 8
    assert by_rows.calibrate(frame, labels=labels).certificate.samples <= 8


def test_unnamed_features_get_windows_only_if_they_are_a_time_series():
    data = plant().replace(feature_names=None)
    noise = ((data.features - LEVELS)[:, :6] / UNITS[:6]).astype("f")
    assert not fit(data.replace(features=noise), world="closed", progress=False).window_trials
    smooth = noise + np.roll(noise, 1, axis=0)
    assert fit(data.replace(features=smooth), world="closed", progress=False).window_trials
