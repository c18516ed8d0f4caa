import json
import subprocess
import sys

import pytest
from PIL import Image

from experiments import retrieval, retrieval_figures, words
from experiments.configs import custom
from experiments.harness import tuning
from tests.retrieval.named import named_dataset
from zsl_jax import InputError

DATA = named_dataset()
RANKS = ["1", "5", "10", "20", "50"]

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


@pytest.fixture
def config(monkeypatch):
    monkeypatch.setattr(tuning, "load", lambda *_, **__: DATA)
    config = custom.get_config()
    config.data.path, config.tuning.folds, config.methods = "named", 2, ("liad",)
    config.grid.liad.update(latent_size=(8,), kept_share=(1.0,), feature_ridge=(0.1, 1.0))
    config.grid.liad.update(attribute_weight=(1.0,), attribute_ridge=(0.01,))
    return config


def test_the_outputs_of_a_run(config, tmp_path, capsys):
    config.supervision, config.methods = "class", ("liad", "eszsl")
    results = retrieval.run(config, tmp_path)
    assert results == json.loads((tmp_path / "results.json").read_text())
    for name, record in results["methods"].items():
        assert list(record["a2i"]) == list(record["i2a"]) == RANKS
        assert record["a2i"]["10"] > 2 * record["chance"]["10"]
        assert record["by_attributes"]["1"]["a2i"]["10"] < record["a2i"]["10"]
        assert record["generalised"]["a2i"]["10"] < record["a2i"]["10"]
        assert (tmp_path / "sweep" / f"{name}.csv").exists()
    assert list(results["methods"]["liad"]["euclidean"]["a2i"]) == RANKS
    cayley = results["methods"]["liad"]["cayley"]
    assert cayley["optimum"] - 1e-4 < cayley["objective"] < 1.2 * cayley["optimum"]
    assert "liad, cayley" in (tmp_path / "table.csv").read_text()
    assert results["gallery"] == {"size": len(DATA.test_set()), "generalised_size": len(DATA)}
    assert all((tmp_path / name).exists() for name in ("table.csv", "table.tex", "hit_rates.png"))
    assert "chance" in capsys.readouterr().out


def test_every_table_and_figure_of_the_paper(config, tmp_path):
    results = retrieval_figures.run(config, tmp_path)
    for name in ("1_words", "1_class", "2", "3"):
        assert r"\midrule" in (tmp_path / f"table{name}.tex").read_text()
    for name in ("2", "3a", "3b", "4", "5"):
        with Image.open(tmp_path / f"figure{name}.png") as image:
            assert image.convert("L").getextrema() == (0, 255)
    assert "binary attributes" in (tmp_path / "table3.tex").read_text()
    assert results["from_binary_attributes"] != results["from_class_attributes"]
    crowded = results["figures"]["figure3a"][0]["curves"]["augmented attributes"]
    assert crowded[0] == pytest.approx(100 * results["methods"]["liad"]["a2i"]["10"])
    assert crowded == sorted(crowded, reverse=True)


def test_true_attribute_words_give_a_table_like_the_true_one(config, tmp_path):
    config.methods, config.retrieval.max_attributes = (), 3
    results = words.run(config, tmp_path)
    assert results["correlations"]["attribute_words"] > 0.5
    told = results["methods"]["attribute_words"]
    assert told["a2i"]["10"] > 1.5 * told["chance"]["10"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"supervision": "none"}, "words, class or instance"),
        ({"retrieval.validation": "test"}, "classes or paper"),
        ({"retrieval.max_attributes": 0}, "positive whole numbers"),
        ({"retrieval.vectors": "absent.bin"}, "absent.bin"),
    ],
)
def test_a_bad_config_is_refused(config, tmp_path, change, message):
    config.update_from_flattened_dict(change)
    with pytest.raises(InputError, match=message):
        retrieval.run(config, tmp_path)


def test_data_without_sample_attributes_is_refused(config, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "load", lambda *_, **__: DATA.replace(sample_attributes=None))
    with pytest.raises(InputError, match="no per-sample attributes"):
        retrieval.run(config, tmp_path)


def test_the_command_finds_glyphs_from_words_alone(tmp_path):
    axes = {"attribute_weight": 1.0, "feature_ridge": 1.0, "attribute_ridge": 1e-4}
    flags = [f"--config.grid.liad.{name}=({value},)" for name, value in axes.items()]
    flags += ["--config.methods=('liad',)", "--config.tuning.folds=2", f"--workdir={tmp_path}"]
    flags += ["--config.tuning.max_validation=500", "--config.retrieval.shorter=()"]
    subprocess.run([sys.executable, "-m", "experiments.retrieval", *flags], check=True)
    record = json.loads((tmp_path / "results.json").read_text())["methods"]["liad"]
    assert record["num_fits"] == 2
    assert record["a2i"]["10"] > 10 * record["chance"]["10"]
