import json

import numpy as np
import pytest

from experiments import open_world
from experiments.configs import custom
from experiments.harness import tuning
from experiments.studies.stream import Stream
from tests.world.worlds import DATA, GRID
from zsl_jax import InputError, load


@pytest.fixture
def config(monkeypatch):
    monkeypatch.setattr(tuning, "load", lambda *_, **__: DATA)
    config = custom.get_config()
    config.data.path = "synthetic"
    for name, value in GRID.items():
        config.grid.prototypes[name] = (value,)
    return config


def test_it_measures_the_deployed_model(config, tmp_path):
    split = {"known": list(range(30)), "unknown": {"Easy": list(range(30, 42))}}
    (tmp_path / "split.json").write_text(json.dumps(split))
    config.open_world.update(draws=2, splits=1, aims=(0.2,), open_set=str(tmp_path / "split.json"))
    tables = open_world.run(config, tmp_path / "out")["methods"]["prototypes"]["tables"]
    opened, closed, _ = tables["summary"]
    assert closed["trained"] == 0 and closed["risk"] > 2 * opened["risk"]
    assert opened["harmonic mean"] > 0.85 and opened["AURCC"] < closed["AURCC"]
    assert [row["samples a class"] for row in tables["updates"]] == [0, 1, 3, 5]
    assert [row["world"] for row in tables["estimates"]] == ["open", "closed"]
    assert all(row["AUROC Easy"] > 0.8 for row in tables["open_set"])
    assert (tmp_path / "out/prototypes-risk_coverage.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "options", [{"draws": 0}, {"risk": 20.0}, {"foreign": "nowhere"}, {"open_set": "nowhere"}]
)
def test_bad_options_are_refused_before_any_work(config, options):
    config.open_world.update(options)
    with pytest.raises(InputError):
        open_world.prepare(config)


def test_the_mixed_stream_of_birds(real_data):
    stream = Stream.of(load(real_data / "cub-dinov2"))
    assert np.unique(stream.kinds, return_counts=True)[1].tolist() == [794, 726, 1128]
    assert len(stream.known.class_names) == 175
