"""A spreadsheet of measurements, from `fit` to `predict`."""

import csv
from pathlib import Path

import numpy as np
import pytest

from tests.cli.conftest import read_csv
from tests.sensors import make_sensors
from zsl_jax import InputError, Model, fit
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
    write("gap.csv", SENSORS, [(1, 2, "", 4)])
    assert "C2" in zsl("predict plant.zsl gap.csv --out=out.csv", status=1)


def test_auto_finds_classes_that_differ_in_spread_where_the_default_admits_chance(zsl):
    truth = lay_out(NOISY)
    assert "The folds are near chance" in zsl("fit plant --world=closed --out=plant.zsl")
    printed = zsl("fit plant --world=closed --method=auto --out=plant.zsl")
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
