"""Tables of readings as loggers write them: units, clocks, counters and great length."""

import numpy as np
import pandas as pd
import pytest

from tests.data.logs import CLASSES, FAULTS, SENSORS, TIMES, VALUES, beside, plant, read, write
from zsl_jax import InputError, ZslWarning, load
from zsl_jax.data import limits, save
from zsl_jax.io.training_data import read_data

HEADER = ("time", *SENSORS)


@pytest.mark.parametrize(
    "units",
    [
        [("", "°C", "(m3/h)", "%")],
        [("", "-", "-", "")],
        [("TS", "N", "1/min", "1")],
        [("[-]", "[K]", "10^3 l", "4-20 mA"), ("", "Avg", "Smp", "Max")],
    ],
)
def test_rows_of_units_are_no_samples(tmp_path, units):
    found = read(write(tmp_path / "a.csv", HEADER, *units, *beside(TIMES)))
    np.testing.assert_array_equal(found.features, VALUES)
    assert found.ids[:2] == ["0", "1"]
    padded = [("", *row) for row in units]
    data = load(plant(tmp_path, ("class", *HEADER), *padded, *beside(FAULTS, TIMES)))
    np.testing.assert_array_equal(data.features, VALUES)


@pytest.mark.parametrize(
    "first", [("", "ERR", "Bad Input", "NaN"), (TIMES[0], "cold", "low", "dry")]
)
def test_a_first_row_with_no_reading_stays_a_sample(tmp_path, first):
    found = read(write(tmp_path / "a.csv", HEADER, first, *beside(TIMES)))
    np.testing.assert_array_equal(found.features, [[np.nan] * 3, *VALUES])


def test_a_loggers_files_joined_end_to_end(tmp_path):
    top = [
        ('"TOA5"', *(f'"{word}"' for word in ("shed", "CR300", "77", "os", "prog", "41", "Fast"))),
        ('"TIMESTAMP"', '"RECORD"', *(f'"{name}"' for name in SENSORS)),
        ('"TS"', '"RN"', '"Deg C"', '""', '"mm"'),
        ('""', '""', '"Avg"', '"Avg"', '"Smp"'),
    ]
    rows = beside(TIMES, range(24))
    path = write(tmp_path / "runs/leak/shed.dat", *top, *rows[:15], *top, *rows[15:])
    np.testing.assert_array_equal(read(path).features, VALUES)
    (tmp_path / "runs/classes.csv").write_text(CLASSES)
    data = load(tmp_path / "runs")
    assert data.feature_names == SENSORS and len(data) == 24


def test_spaces_may_separate_and_a_header_may_name_units(tmp_path):
    path = write(
        tmp_path / "a.dat", ("heat[K]", "flow(m3/h)", "level(mm)"), *VALUES, separator="   "
    )
    np.testing.assert_array_equal(read(path).features, VALUES)


MOMENTS = pd.date_range("2026-01-31 11:00", periods=24, freq="95min")


@pytest.mark.parametrize(
    ("names", "formats"),
    [
        (["when"], ["%Y-%m-%dT%H:%M:%S+01:00"]),
        (["Zeit"], ["%d.%m.%Y %H:%M"]),
        (["stamp"], ["%m/%d/%y %I:%M:%S %p"]),
        (["Timestamp"], ["%d-%b-%y %H:%M:%S.%f"]),
        (["Time", "Date"], ["%H:%M", "%d/%m/%Y"]),
        (["Date", "Time [hhmm]"], ["%Y%m%d", "%H%M"]),
        (["Day", "Month", "Year", "Hour", "Min"], ["%d", "%m", "%Y", "%H", "%M"]),
        (["logged"], ["%s000"]),
    ],
)
def test_times_order_shuffled_rows_and_are_no_features(tmp_path, names, formats):
    cells = [[moment.to_pydatetime().strftime(form) for moment in MOMENTS] for form in formats]
    order, rows = np.random.default_rng(1).permutation(24), beside(FAULTS, *cells)
    data = load(plant(tmp_path, ("class", *names, *SENSORS), *(rows[row] for row in order)))
    assert data.feature_names == SENSORS
    np.testing.assert_array_equal(data.features[data.times.argsort()], VALUES)
    save(data, tmp_path / "copy")
    assert load(tmp_path / "copy").times.argsort().tolist() == data.times.argsort().tolist()


@pytest.mark.parametrize(
    "times",
    [
        [f"{(20 + n) % 24}:00" for n in range(24)],
        [f"2026-10-25 02:{5 * (n % 12):02}" for n in range(24)],
        [f"2026-05-12 08:{n // 4:02}" for n in range(24)],
    ],
    ids=["midnight", "end of summer time", "no seconds"],
)
@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
def test_the_file_orders_what_the_clock_cannot(tmp_path, times, step):
    found = read(write(tmp_path / "a.csv", HEADER, *beside(times)[::step]))
    np.testing.assert_array_equal(found.features[found.times.argsort(kind="stable")], VALUES)


def test_times_that_cannot_be_read_are_reported(tmp_path):
    with pytest.warns(ZslWarning, match="the times in 'time' cannot be read"):
        assert (
            read(write(tmp_path / "a.csv", HEADER, *beside(["early", "late"] * 12))).times is None
        )


def test_a_dataframes_dates_are_its_times():
    frame = pd.DataFrame(VALUES, MOMENTS.tz_localize("UTC"), SENSORS)[::-1]
    for each in (frame, frame.reset_index()):
        assert read(each).times.argsort().tolist() == list(range(24))[::-1]


@pytest.mark.parametrize("step", [1, -1])
def test_a_sensor_that_the_table_is_sorted_by_is_kept_but_no_counter_is(tmp_path, step):
    random = np.random.default_rng(0)
    values = random.normal(50, 4, (200, 3)).round(2)
    values[:, 0].sort()
    elapsed, faults = random.exponential(9, 200).cumsum(), random.choice(FAULTS, 200)
    rows = list(zip(faults, elapsed, np.arange(200) % 40 / 10, *values.T, strict=True))
    data = load(plant(tmp_path, ("class", "meter", "phase", *SENSORS), *rows[::step]))
    assert data.feature_names == SENSORS
    assert "meter" in load(tmp_path, columns={"meter": "number"}).feature_names


def test_runs_that_each_class_numbers_are_events(tmp_path):
    runs = [1 + n // 6 % 2 for n in range(24)]
    data = load(plant(tmp_path, ("class", "Run ID", *SENSORS), *beside(FAULTS, runs)))
    assert data.feature_names == SENSORS
    assert list(dict.fromkeys(data.events)) == ["leak/1", "leak/2", "clog/1", "clog/2"]


def test_a_lone_table_of_samples_takes_a_class_table(tmp_path):
    path = write(tmp_path / "sensors.csv", ("fault", *SENSORS), *beside(FAULTS))
    (table := tmp_path / "faults.csv").write_text(CLASSES)
    data = read_data(path, table)
    assert data.classes.tolist() == FAULTS and data.seen.tolist() == [True, True, False]
    write(path, ("class", *SENSORS), *beside(FAULTS))
    with pytest.raises(InputError, match=r"as a table of samples has.*--classes=TABLE"):
        read_data(path)


@pytest.mark.parametrize(("separator", "sign"), [(",", "."), (";", ",")])
def test_a_long_table_is_read_exactly_with_its_odd_cells(tmp_path, separator, sign):
    values = np.random.default_rng(0).normal(0, 1e3, (3000, 3))
    values[:2500, 2] = 0
    rows = [[repr(value).replace(".", sign) for value in row] for row in values.tolist()]
    for row, cell in ((1500, "I/O Timeout"), (2400, ""), (2999, "9.9E+37"), (7, "-9999")):
        rows[row][0], values[row, 0] = cell, np.nan
    rows[2000][1], values[2000, 1] = f"1 234{sign}5", 1234.5
    path = write(tmp_path / "a.csv", SENSORS, *rows, separator=separator)
    np.testing.assert_array_equal(read(path).features, values)
    rows[2700][1] = "1_2"
    with pytest.raises(InputError, match="cell B2702: '1_2' is not a number"):
        read(write(path, SENSORS, *rows, separator=separator))


def test_a_doubtful_separator_far_down_is_not_guessed(tmp_path):
    rows = [[900 + row % 90, 1, 2] for row in range(3000)]
    rows[2500][0] = "1.200"
    with pytest.raises(InputError, match=r"cell A2502: '1\.200' may have a decimal or a thousands"):
        read(write(tmp_path / "a.csv", SENSORS, *rows, separator=";"))


@pytest.mark.parametrize("limit", ["SAMPLE_BYTES", "SAMPLE_CELLS"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 50)
    with pytest.raises(InputError, match="past the limit of 50"):
        read(write(tmp_path / "a.csv", SENSORS, *VALUES))


def test_three_digits_after_a_comma_are_decimals_in_a_log_of_semicolons(tmp_path):
    rows = [[f"{value:.3f}".replace(".", ",") for value in row] for row in VALUES[:, [0, 0, 2]]]
    found = read(write(tmp_path / "a.csv", SENSORS, *rows, separator=";"))
    np.testing.assert_array_equal(found.features, VALUES[:, [0, 0, 2]])


def test_a_row_of_units_may_share_a_remark_with_the_samples(tmp_path):
    rows = [(*row, "checked") for row in [("", "K", "l", "m"), *beside(TIMES)]]
    assert len(read(write(tmp_path / "a.csv", (*HEADER, "remark"), *rows))) == 24


def test_shuffled_times_show_that_a_table_was_sorted_by_a_sensor(tmp_path):
    rows = sorted(beside(FAULTS, TIMES), key=lambda row: row[2])
    rows = [(FAULTS[n], *row[1:]) for n, row in enumerate(rows)]
    assert load(plant(tmp_path, ("class", *HEADER), *rows)).feature_names == SENSORS


def test_classes_at_different_depths_show_it_too(tmp_path):
    random = np.random.default_rng(0)
    heat = np.sort(random.uniform(0, 100, 300))
    faults = np.where(heat + random.normal(0, 60, 300) < 50, "leak", "clog")
    data = load(plant(tmp_path, ("class", "heat"), *zip(faults, heat, strict=True)))
    assert data.feature_names == ("heat",)
