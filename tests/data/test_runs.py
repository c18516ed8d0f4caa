"""A folder with a table for each run."""

import numpy as np
import pytest

from tests.data.logs import CLASSES, FAULTS, SENSORS, TIMES, VALUES, beside, read, write
from zsl_jax import InputError, ZslWarning, load
from zsl_jax.io.training_data import read_data

NESTED = "leak/2.csv", "leak/10.csv", "Clog/May/a.tsv", "Clog/May/b.txt"


def lay_out(folder, names):
    """Each run has six rows. The second has its columns in another order."""
    for run, name in enumerate(names):
        rows = [("time", *SENSORS), *beside(TIMES)[6 * run : 6 * run + 6]]
        write(folder / name, *(row[:: -1 if run == 1 else 1] for row in rows), separator="\t")
    (folder / "README.txt").write_text("Recorded in May, by day.\n")


def by_time(samples):
    return samples.select(samples.times.argsort())


@pytest.mark.parametrize(
    "names", [NESTED, ("leak.csv", "leak_2.csv", "clog-1.csv", "clog (2).csv")]
)
def test_a_folder_or_a_name_gives_the_class_and_each_file_is_an_event(tmp_path, names):
    lay_out(tmp_path, names)
    (tmp_path / "classes.csv").write_text(CLASSES)
    data = by_time(read_data(tmp_path))
    np.testing.assert_array_equal(data.features, VALUES)
    assert data.classes.tolist() == FAULTS and data.feature_names == SENSORS
    assert data.events.tolist() == np.repeat(names, 6).tolist()
    assert data.ids[7] == f"{names[1]}:1" and data.seen.tolist() == [True, True, False]


def test_folders_may_split_the_runs_and_a_column_may_label_them(tmp_path):
    write(tmp_path / "train/monday.csv", ("class", *SENSORS), *beside(FAULTS))
    write(tmp_path / "test/leak/1.csv", ("fault code", *SENSORS), *beside([4] * 24))
    (table := tmp_path / "faults.csv").write_text(CLASSES)
    data = load(tmp_path, classes=table)
    assert data.feature_names == SENSORS
    assert data.select(data.train).classes.tolist() == FAULTS
    assert data.select(~data.train).classes.tolist() == ["leak"] * 24


def test_a_misspelt_folder_and_a_lacking_sensor_are_named(tmp_path):
    lay_out(tmp_path, NESTED)
    (tmp_path / "classes.csv").write_text(CLASSES)
    write(tmp_path / "leak/11.csv", SENSORS[:2], *VALUES[:2, :2])
    with pytest.warns(ZslWarning, match=r"'leak/11\.csv:1', which lack a reading of 'level'"):
        assert len(load(tmp_path)) == 24
    (tmp_path / "leak").rename(tmp_path / "laek")
    with pytest.raises(InputError, match=r"no class 'laek'\. Did you mean 'leak'"):
        load(tmp_path)


def test_an_inbox_of_runs_may_hold_plots_and_earlier_answers(tmp_path):
    lay_out(tmp_path, NESTED)
    write(tmp_path / "out.csv", ("id", "predicted_class"), ("a.csv:0", "leak"))
    (tmp_path / "plot.png").write_bytes(b"a picture")
    with pytest.warns(ZslWarning, match=r"passed over 'out\.csv'"):
        found = by_time(read(tmp_path))
    np.testing.assert_array_equal(found.features, VALUES)
    assert len(set(found.events)) == 4 and found.classes is None
