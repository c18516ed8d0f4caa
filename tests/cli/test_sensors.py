"""A spreadsheet of measurements, from `fit` to `predict`."""

import csv
from pathlib import Path

import numpy as np
import pytest

from tests.cli.conftest import read_csv
from tests.sensors import make_sensors
from zsl_jax import InputError, Model, ZslWarning, fit, load
from zsl_jax.tuning import auto

SENSORS = "pressure", "heat", "flow", "level"
NOISY, SHIFTED = make_sensors(), make_sensors(noise=1.0, shift=6.0)


@pytest.fixture(autouse=True)
def two_deals(monkeypatch):
    monkeypatch.setattr(auto, "_MOST_DEALS", 2)


def write(path, header, rows):
    Path(path).parent.mkdir(exist_ok=True)
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def lay_out(data):
    """The plant's log has no sample of the three new faults, which come in another column order."""
    names, test = np.array(data.class_names)[data.labels], ~data.train
    faults = zip(data.class_names, *data.attributes.T, strict=True)
    write("plant/classes.csv", ("fault", "a", "b", "c", "d"), faults)
    log = zip(names[data.train], *data.features[data.train].T, strict=True)
    write("plant/samples.csv", ("class", *SENSORS), log)
    new = zip(*data.features[test].T[::-1], ["Ann"] * test.sum(), strict=True)
    write("new.csv", (*map(str.upper, SENSORS[::-1]), "operator"), new)
    return names[test]


def accuracy(truth):
    return np.mean([row["predicted_class"] for row in read_csv("out.csv")] == truth)


def test_columns_in_any_units_are_standardised_and_joined_by_name(zsl):
    truth = lay_out(SHIFTED)
    assert "Features    standardised" in zsl("fit plant --world=closed --out=plant.zsl")
    zsl("predict plant.zsl new.csv --out=out.csv")
    assert accuracy(truth) > 0.9
    write("short.csv", ("pressure", "heat", "flwo", "level"), [(1, 2, 3, 4)])
    assert "'flow'. Is it 'flwo'?" in zsl("predict plant.zsl short.csv --out=out.csv", status=1)


@pytest.mark.parametrize("world", ["open", "closed"])
def test_a_broken_or_missing_reading_is_named_and_other_rows_are_answered(zsl, world):
    lay_out(SHIFTED)
    zsl(f"fit plant --world={world} --out=plant.zsl")
    sound = SHIFTED.features[-1]
    faults = [(2, ""), (0, -9999), (1, 0), (3, 1e6), (1, "NaN"), (0, "ERR"), (3, "-inf")]
    rows = [[*sound[:at], value, *sound[at + 1 :]] for at, value in faults]
    write("today.csv", SENSORS, [*rows, sound, [0] * 4])
    zsl("predict plant.zsl today.csv --out=out.csv")
    *broken, whole, zeros = read_csv("out.csv")
    assert [row["reason"] for row in broken] == [
        *("missing reading: flow", "missing reading: pressure", "broken reading: heat"),
        *("broken reading: level", "missing reading: heat"),
        *("missing reading: pressure", "missing reading: level"),
    ]
    assert {(r["accepted"], r["predicted_class"]) for r in (*broken, zeros)} == {("false", "")}
    among_sound = Model.load("plant.zsl").predict([sound] * 9)
    assert float(whole["confidence"]) == among_sound.confidence[7] > 0


def test_counters_and_times_are_no_features_and_a_gap_costs_only_its_row(zsl):
    lay_out(SHIFTED)
    header, *rows = (
        row.split(",") for row in Path("plant/samples.csv").read_text().split("\n")[:-1]
    )
    times = 1.7e9 + np.random.default_rng(0).exponential(60, len(rows)).cumsum()
    rows = [[*row, 500 + n % 100, times[n], times[n] % 86400] for n, row in enumerate(rows)]
    rows[7][2] = "-9999"
    write("plant/samples.csv", [*header, "reading", "logged", "Time (s)"], rows)
    with pytest.warns(ZslWarning) as caught:
        data = load("plant")
    assert data.feature_names == SENSORS and len(data) == len(rows) - 1
    assert "the samples '7', which lack a reading of 'heat'" in str(caught[0].message)
    printed = zsl("inspect plant")
    assert "tell the time, so are not features: 'logged', 'Time (s)'" in printed
    assert "count rows or time, so are not features: 'reading'" in printed


def test_the_default_finds_classes_that_differ_in_spread_where_means_admit_chance(zsl):
    truth = lay_out(NOISY)
    assert "near chance" in zsl("fit plant --world=closed --method=prototypes --out=plant.zsl")
    printed = zsl("fit plant --world=closed --out=plant.zsl")
    assert "spreads on compressed features" in printed and "near chance" not in printed
    assert str(Model.load("plant.zsl")) in printed
    zsl("predict plant.zsl new.csv --out=out.csv")
    assert accuracy(truth) > 0.8


@pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
def test_auto_in_an_open_world_turns_spread_into_means():
    model = fit(NOISY, "auto", world="open", progress=False)
    assert (model.method.name, model.scaling.kind) == ("prototypes", "spread")
    training = NOISY.features[NOISY.train]
    with pytest.raises(InputError, match="Left out 360 labelled samples that the model was fitted"):
        model.calibrate(training, labels=np.array(NOISY.class_names)[NOISY.labels[NOISY.train]])


def test_auto_takes_no_grid():
    with pytest.raises(InputError, match="A grid belongs to one method"):
        fit(NOISY, "auto", grid={"shrinkage": (1.0,)})


@pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
def test_neither_a_spike_nor_a_label_makes_a_dead_sensor_sound():
    features = np.array(SHIFTED.features)
    features[0, 2] = 9999
    model = fit(SHIFTED.replace(features=features, feature_names=SENSORS), progress=False)
    sound, dead = features[-2], features[-1] * [1, 0.01, 1, 1]
    both, name = np.array([sound, dead]), SHIFTED.class_names[-1]
    novel = model.update(dead, ["frost"], new="frost")
    assert novel.predict(dead).predicted == ("frost",)
    for each in (model, model.update(both, [name] * 2), novel.forget(1)):
        assert each.predict(dead).reason == ("broken reading: heat",)
    assert model.search(both, SHIFTED.attribute_names[0]).ids == ("0",)
