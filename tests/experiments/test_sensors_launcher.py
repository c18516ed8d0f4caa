import pytest

from experiments import sensors
from experiments.configs import custom
from experiments.harness import tuning
from tests.sensors import make_sensors
from zsl_jax import InputError
from zsl_jax.tuning import auto


@pytest.fixture
def config(monkeypatch):
    monkeypatch.setattr(tuning, "load", lambda *_, **__: make_sensors())
    monkeypatch.setattr(auto, "_MOST_DEALS", 1)
    config = custom.get_config()
    config.data.path = "synthetic"
    return config


def test_it_reports_named_and_random_splits(config, tmp_path):
    config.sensors.update(named=(("class_0", "class_5", "class_9"),), splits=2)
    tables = sensors.run(config, tmp_path)["tables"]
    assert tables["splits"][0]["unseen"] == "class_0, class_5, class_9"
    assert [row["count"] for row in tables["summary"]] == [1, 1, 1, 2, 2, 2]
    *_, chosen, _, default = tables["summary"]
    assert chosen["mean"] > 0.75 > default["mean"] and chosen["deviation"] > 0


@pytest.mark.parametrize(
    "options", [{"splits": -1}, {"named": ("class_0",)}, {"named": (("class_0", "clas_1"),)}]
)
def test_bad_options_are_refused_before_any_work(config, options):
    config.sensors.update(options)
    with pytest.raises(InputError):
        sensors.prepare(config)
