import json

import numpy as np
import pytest

from experiments import abstention
from experiments.configs import custom
from experiments.studies.abstention import Trials, thresholds
from tests.methods.linear import linear
from tests.synthetic import make_dataset
from zsl_jax import Dataset, InputError
from zsl_jax.data import save


@pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
def test_a_shrunken_run_makes_every_table_and_the_plot(tmp_path):
    save(make_dataset(noise=2), tmp_path / "data", "tables")
    config = custom.get_config()
    config.data.path = str(tmp_path / "data")
    for axis in config.grid.prototypes:
        config.grid.prototypes[axis] = (0.5,)
    config.abstention.update(halves=4, draws=1, batch_sizes=(10,), risks=(0.01, 0.6))
    abstention.run(config, tmp_path)

    record = json.loads((tmp_path / "results.json").read_text())["methods"]["prototypes"]
    tables = record["tables"]
    assert all((tmp_path / f"prototypes-{title}.csv").exists() for title in tables)
    assert (tmp_path / "prototypes-reliability.png").read_bytes().startswith(b"\x89PNG")
    assert [row["candidates"] for row in tables["calibration"]] == [2, 5]
    assert tables["calibration"][-1]["accuracy"] == record["accuracy"] > 0.4
    assert tables["transduction"][0]["balanced"] == record["balanced"]["accuracy"]
    assert tables["thresholds"][0]["certified"] == 0


def test_a_top_score_that_tells_outsiders_perfectly():
    labels = np.arange(50) % 5
    data = Dataset(np.eye(5)[labels], labels, np.eye(5), np.arange(5) == 0)
    rows = Trials(data, seed=0, draws=2).outsiders(linear(5)).rows
    assert rows[-1] == ("top score", 1, 0, 0)


def test_thresholds_are_judged_on_the_other_half():
    # The confident 60% are right and the rest wrong, but the folds promised no errors at all.
    correct = np.arange(1000) < 600
    unseen, held_out = (correct.astype(float), correct), (np.zeros(10), np.ones(10, bool))
    (row,) = thresholds(held_out, unseen, [0.1], halves=20, seed=0).rows
    assert row == pytest.approx((0.1, 1, 0, 0.6, 0, 1, 0.4), abs=0.02)


@pytest.mark.parametrize("options", [{"halves": 0}, {"batch_sizes": (2.5,)}, {"risks": (10,)}])
def test_bad_options_are_refused_before_any_work(options, tmp_path):
    config = custom.get_config()
    config.abstention.update(options)
    with pytest.raises(InputError, match=r"abstention\."):
        abstention.run(config, tmp_path)
