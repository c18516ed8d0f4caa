"""Each sensor's limits, beyond which a reading is broken."""

import pytest

from tests.model.plants import LENGTH, SENSORS, plant, row_model, today
from zsl_jax.model.sensor_ranges import SensorRanges

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


@pytest.fixture
def by_rows():
    return row_model()


def test_a_fault_that_strays_on_one_sensor_widens_no_others_limits(by_rows):
    assert set(by_rows.predict(today([(1,)]).assign(torque=200)).reason) == {
        "broken reading: torque"
    }


def test_a_sensor_that_never_varied_is_named_when_it_does(by_rows):
    assert set(by_rows.predict(today([(1,)]).assign(gas=0.5)).reason) == {"broken reading: gas"}
    assert not any("gas" in reason for reason in by_rows.predict(today([(1,)])).reason)


def test_a_flag_that_is_seldom_set_is_not_broken():
    data = plant(rows=40)
    data.features[::500, -1] = 1
    assert SensorRanges.of(data).faults(data.features, SENSORS) == [None] * len(data)


def test_a_described_fault_is_taught_from_rows_of_which_only_some_are_out_of_range(by_rows):
    frame = today([(0, 3)]).drop(columns="event")
    frame.loc[17:, "flow"] = 0.0
    assert by_rows.predict(frame).reason[-1] == "broken reading: flow"
    taught = by_rows.update(frame, ["fault 9"] * LENGTH)
    assert taught.judge.sample_counts(["fault 9"]) == LENGTH
    assert not any("broken" in reason for reason in taught.predict(frame).reason)
