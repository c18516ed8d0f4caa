"""The comparison and the selective paper's figures, on a shrunken config."""

import csv
import json

import numpy as np
import pytest
from PIL import Image

from experiments import compare, szsc, szsc_figures
from experiments.configs import custom
from experiments.harness import repeats
from experiments.studies.comparison import read_confidences
from tests.synthetic import make_dataset
from zsl_jax import InputError, ZslWarning, selective
from zsl_jax.data import save

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("compare"), make_dataset(per_class=20, noise=2)
    save(data.replace(train=data.train & (np.arange(len(data)) % 4 > 0)), folder / "data", "tables")
    return folder


def shrunken(folder, *methods):
    config = custom.get_config()
    config.data.path, config.methods = str(folder / "data"), methods
    config.compare.resamples, config.compare.reserve = 50, 0.3
    config.figures.residual_sizes = (10,)  # The number of attributes: one size, one compilation.
    config.grid.lad.update(latent_size=(8,), iterations=(5,), space=("latent",))
    config.grid.lad.update(latent_weight=(0.1,), label_weight=(0.01,), attribute_ridge=(0.1,))
    for name in ("szsc_minus", "szsc"):
        config.grid[name].update(residual_size=(10,), residual_label_weight=(0.1,))
    config.grid.szsc.update(criterion=("printed",), redundancy_weight=(1.0,))
    return config


@pytest.fixture(scope="module")
def figures(folder):
    config = shrunken(folder, "sae", "lad", "szsc_minus", "szsc")
    return szsc_figures.run(config, folder / "figures")


@pytest.fixture(scope="module")
def comparison(folder, figures):
    workdir = folder / "figures" / "comparison"
    return workdir, json.loads((workdir / "results.json").read_text())


def test_the_records_follow_from_the_predictions(comparison):
    workdir, results = comparison
    for name, record in results["methods"].items():
        with (workdir / "predictions" / f"{name}.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))
        correct = [row["true_class"] == row["predicted_class"] for row in rows]
        assert record["accuracy"] == np.mean(correct) > 0.4
        assert record["aurcc"] == selective.aurcc([float(r["confidence"]) for r in rows], correct)
        kept = read_confidences(workdir, name)
        for kind, area in record["aurcc_by_confidence"].items():
            assert selective.aurcc(kept[kind], correct) == area
        assert record["aurcc"] == record["aurcc_by_confidence"]["own"]
        assert 0 < record["generalised"]["harmonic_mean"] < 1
        assert record["generalised"]["unseen"] <= record["per_class_accuracy"]
        assert ("mixed" in kept) == (name in ("sae", "lad"))
    for name in ("table", "differences", "generalised"):
        assert len((workdir / f"{name}.csv").read_text().splitlines()) == 5
        latex = (workdir / f"{name}.tex").read_text()
        assert "SZSC$^-$ &" in latex and (r"\textbf" in latex) == (name != "differences")


def test_the_kept_curves_have_the_reported_areas(comparison):
    for record in comparison[1]["methods"].values():
        areas = record["aurcc_by_confidence"] | {"seen_unseen": record["seen_unseen_area"]}
        assert record["curves"].keys() == {"own", "margin", "learned", "seen_unseen"}
        for kind, curve in record["curves"].items():
            assert np.trapezoid(curve, dx=0.01) == pytest.approx(areas[kind], abs=0.01)


def test_differences_are_paired_and_taken_from_the_best_validated(comparison):
    records, reference = comparison[1]["methods"], comparison[1]["reference"]
    validation = {name: each["validation"]["per_class_accuracy"] for name, each in records.items()}
    assert validation[reference] == max(validation.values())
    assert not np.any(list(records[reference]["differences"].values()))
    lad, same_predictions = (records[name]["differences"] for name in ("lad", "szsc"))
    assert lad["per_class_accuracy"] == same_predictions["per_class_accuracy"]
    for value, low, high in records["sae"]["intervals"].values():
        assert low < value < high


def test_the_figures_show_the_comparisons_numbers(folder, figures):
    for number in range(2, 7):
        with Image.open(folder / "figures" / f"figure{number}.png") as picture:
            assert np.asarray(picture).std() > 10
    areas = {(row["figure"], row["curve"]): row["AURCC"] for row in figures["curves"]}
    by = {name: record["aurcc_by_confidence"] for name, record in figures["methods"].items()}
    assert areas["figure3", "λ = 0"] == areas["figure2", "LAD"] == by["lad"]["own"]
    assert areas["figure3", "λ = 1"] == by["szsc"]["residual"]
    assert areas["figure6", "SAE + conf_r"] == by["sae"]["mixed"]
    assert figures["figure4"]["AURCC"]["SZSC"] == [pytest.approx(areas["figure5", "SZSC"])]


def test_the_figures_refuse_another_runs_comparison(folder, comparison, tmp_path):
    config = shrunken(folder)
    config.figures.comparison, config.seed = str(comparison[0]), 1
    with pytest.raises(InputError, match="with this data, seed and tuning"):
        szsc_figures.run(config, tmp_path)
    config.figures.comparison = str(tmp_path)
    with pytest.raises(InputError, match="missing or damaged"):
        szsc_figures.run(config, tmp_path)


def test_the_figures_of_several_splits_are_averaged(folder, tmp_path):
    config = shrunken(folder, "lad", "szsc_minus", "szsc")
    config.splits = 2
    repeats.repeat(compare.run, "compare", config, tmp_path / "comparison")
    config.figures.comparison = str(tmp_path / "comparison")
    szsc_figures.prepare(config)
    repeats.repeat(szsc_figures.run, "szsc_figures", config, tmp_path, szsc_figures.report)
    tables = [
        np.genfromtxt(tmp_path / part / "table.csv", delimiter=",", skip_header=1)[:, 2:4]
        for part in ("", "split-0", "split-1")
    ]
    np.testing.assert_allclose(tables[0], np.mean(tables[1:], axis=0))
    assert tables[1][0, 0] != tables[2][0, 0] and (tmp_path / "figure5.png").exists()


def test_small_classes_keep_the_area_and_learn_which_reserve_works(folder, tmp_path):
    config = shrunken(folder, "sae")
    config.compare.reserve = 0.01
    with pytest.warns(ZslWarning, match=r"Give --config.compare.reserve=0.07"):
        record = compare.run(config, tmp_path)["methods"]["sae"]
    assert record["generalised"] is None and 0 < record["seen_unseen_area"] < 1


def test_files_of_validation_classes_make_the_folds(folder, tmp_path):
    config = shrunken(folder, "sae")
    names = compare.prepare(config)[1].training_set().class_names
    config.tuning.validation_classes = str(tmp_path / "val*.txt")
    with pytest.raises(InputError, match="matches no file"):
        compare.prepare(config)
    (tmp_path / "val1.txt").write_text("\n".join(names[:4]) + "\n\n")
    record = compare.run(config, tmp_path / "out")["methods"]["sae"]
    assert record["num_fits"] == 18 and record["generalised"]


def test_several_seeds_are_summarised(folder, tmp_path):
    config = shrunken(folder, "sae")
    config.seeds = 2
    repeats.repeat(compare.run, "compare", config, tmp_path)
    record = json.loads((tmp_path / "results.json").read_text())["methods"]["sae"]
    first, second = record["seeds"]
    assert first["validation"] != second["validation"]
    mean = float((tmp_path / "summary.csv").read_text().splitlines()[1].split(",")[1])
    assert mean == pytest.approx((first["per_class_accuracy"] + second["per_class_accuracy"]) / 2)


@pytest.mark.parametrize("launcher", [compare, szsc])
def test_transductive_results_are_marked(folder, tmp_path, launcher):
    config = shrunken(folder, "prototypes")
    config.transductive = "adapt"
    record = launcher.run(config, tmp_path)["methods"]["prototypes"]
    assert (record["transductive"], record["hyperparameters"]["transduction"]) == ("adapt", "adapt")
    assert record["aurcc"] == record["aurcc_by_confidence"]["own"]
    assert "prototypes (adapt)" in (tmp_path / "table.csv").read_text()
    config.transductive = "yes"
    with pytest.raises(InputError, match="transductive must be one of"):
        launcher.run(config, tmp_path)
