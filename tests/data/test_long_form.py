"""Tables with a row for each sensor and time."""

import numpy as np
import pytest

from tests.data.logs import FAULTS, SENSORS, TIMES, VALUES, beside, plant, read, write
from zsl_jax import InputError, load

BY_TIME = [(row, column) for row in range(24) for column in range(3)]
BY_SENSOR = sorted(BY_TIME, key=lambda cell: cell[1])
HEADER = "time", "sensor", "value"


def long(times=TIMES, order=BY_TIME):
    return [[times[row], SENSORS[column], VALUES[row, column]] for row, column in order]


@pytest.mark.parametrize("order", [BY_TIME, BY_SENSOR])
@pytest.mark.parametrize(
    "header", [HEADER, ("DateTime", "TagName", "Val"), ("Zeit", "Ort", "Wert"), ("t", "tag", "x")]
)
def test_the_rows_of_one_time_are_a_sample(tmp_path, order, header):
    times = np.arange(24) / 2 if header[0] == "t" else TIMES
    rows = [
        (*row, FAULTS[n], "Good") for row, (n, _) in zip(long(times, order), order, strict=True)
    ]
    data = load(plant(tmp_path, (*header, "class", "Quality"), *rows))
    assert data.feature_names == SENSORS and data.classes.tolist() == FAULTS
    for found in (data, read(tmp_path / "samples.csv")):
        np.testing.assert_array_equal(found.features, VALUES)
        assert np.all(np.diff(found.times) > 0) and found.ids[-1] == "23"


def test_a_models_sensors_are_found_under_any_header_among_others(tmp_path):
    rows = [*long()[::-1], *([time, "door", "open"] for time in TIMES)]
    found = read(write(tmp_path / "a.csv", ("time", "what", "how much"), *rows))
    np.testing.assert_array_equal(found.features[found.times.argsort()], VALUES)
    with pytest.raises(InputError, match="lacks the model's features 'level'"):
        read(write(tmp_path / "a.csv", HEADER, *long(order=BY_SENSOR)[:48]))


def test_an_absent_or_bad_reading_is_missing(tmp_path):
    rows = [[*row, "Good"] for row in long()]
    rows[4][3], expected = "Bad_NotConnected", VALUES.copy()
    expected[1, 1] = expected[3, 0] = np.nan
    found = read(write(tmp_path / "a.csv", (*HEADER, "Status"), *rows[:9], *rows[10:]))
    np.testing.assert_array_equal(found.features, expected)


@pytest.mark.parametrize("order", [BY_TIME, BY_SENSOR])
def test_a_clock_without_seconds_keeps_all_samples(tmp_path, order):
    found = read(write(tmp_path / "a.csv", HEADER, *long([time[:-3] for time in TIMES], order)))
    np.testing.assert_array_equal(found.features, VALUES)


def test_machines_that_share_times_stay_apart(tmp_path):
    times = [TIMES[n // 2] for n in range(24)]
    rows = [(*row, "AB"[n % 2]) for row, (n, _) in zip(long(times), BY_TIME, strict=True)]
    expected = VALUES.copy()
    expected[0, 1] = np.nan
    found = read(write(tmp_path / "a.csv", (*HEADER, "machine"), rows[0], *rows[2:]))
    np.testing.assert_array_equal(found.features, expected)


def test_a_repeated_reading_must_agree(tmp_path):
    rows = long()
    found = read(write(tmp_path / "a.csv", HEADER, *rows, rows[0]))
    np.testing.assert_array_equal(found.features, VALUES)
    with pytest.raises(InputError, match="cell C2: 'heat' has another reading at this time"):
        read(write(tmp_path / "a.csv", HEADER, *rows, [*rows[0][:2], 7]))


def test_sensors_that_are_polled_in_turn_make_one_sample_a_scan(tmp_path):
    rows = [[f"{time}.{n % 3}5", *rest] for n, (time, *rest) in enumerate(long())]
    np.testing.assert_array_equal(read(write(tmp_path / "a.csv", HEADER, *rows)).features, VALUES)
    with pytest.raises(InputError, match="read at different times"):
        read(write(tmp_path / "a.csv", HEADER, *rows[:7], *rows[8:]))


def test_a_wide_table_that_names_its_device_stays_wide(tmp_path):
    data = load(plant(tmp_path, ("class", "sensor", *SENSORS), *beside(FAULTS, "AB" * 12)))
    np.testing.assert_array_equal(data.features, VALUES)


def test_the_user_may_name_the_columns(tmp_path):
    rows = [(row, 7 + column, VALUES[row, column], FAULTS[row]) for row, column in BY_TIME]
    plant(tmp_path, ("a", "b", "c", "class"), *rows)
    data = load(tmp_path, columns={"a": "time", "b": "sensor"})
    assert data.feature_names == ("7", "8", "9")
    np.testing.assert_array_equal(data.features, VALUES)
