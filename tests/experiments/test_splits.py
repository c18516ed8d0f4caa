"""Runs on several class splits, their tables, and tuning past a grid."""

import copy
import csv
import dataclasses
import json
from unittest import mock

import numpy as np
import pytest
from scipy import stats

from experiments import compare, summary
from experiments.configs import custom
from experiments.harness import repeats, summaries
from experiments.harness.climbing import climb
from experiments.harness.splits import resplit
from experiments.harness.tables import Spread, Table
from experiments.harness.workdir import check_free, clear, output
from tests.synthetic import make_dataset
from zsl_jax import Folds, InputError, get_method, sweep
from zsl_jax.data import save
from zsl_jax.tuning.rounds import NoFiniteFitError

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")

DATA = make_dataset(per_class=20, noise=2)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, config = tmp_path_factory.mktemp("splits"), custom.get_config()
    save(DATA, folder / "data", "tables")
    config.data.path, config.methods = str(folder / "data"), ("sae", "eszsl")
    config.splits, config.data.seen_test, config.compare.resamples = 2, 0.25, 10
    repeats.repeat(compare.run, "compare", config, folder / "out")
    return config, folder / "out", json.loads((folder / "out/results.json").read_text())


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["method"]: row for row in csv.DictReader(file)}


def test_a_split_has_the_datas_own_sizes():
    data, config = (
        DATA.replace(train=DATA.train & (np.arange(len(DATA)) % 4 > 0)),
        custom.get_config(),
    )
    assert resplit(data, config) is data
    found = []
    for config.data.class_split in (0, 1, 0):
        found.append(split := resplit(data, config))
        assert split.seen.sum() == data.seen.sum()
        assert split.train.sum() / split.seen[split.labels].sum() == pytest.approx(0.75, abs=0.02)
        assert split.seen[split.labels[split.train]].all()
    assert (found[0].train == found[2].train).all() and (found[0].seen != found[1].seen).any()


def test_the_tables_follow_from_each_splits_own_results(run):
    _, workdir, results = run
    own = [json.loads((workdir / f"split-{n}/results.json").read_text()) for n in range(2)]
    assert own[0]["hashes"] != own[1]["hashes"]
    accuracies = {}
    for name, row in rows_of(workdir / "summary.csv").items():
        assert results["methods"][name]["splits"] == [each["methods"][name] for each in own]
        found = accuracies[name] = np.array([e["methods"][name]["per_class_accuracy"] for e in own])
        assert float(row["per-class accuracy"]) == found.mean()
        assert results["methods"][name]["per_class_accuracy"] == found.mean()
        assert float(row["per-class accuracy, deviation"]) == found.std(ddof=1)
        assert 0 < float(row["harmonic mean"]) < 1
    ((name, row),) = rows_of(workdir / "paired.csv").items()
    difference = accuracies.pop(name) - accuracies.popitem()[1]
    assert float(row["per-class accuracy difference, deviation"]) == difference.std(ddof=1)
    for kind in ("own", "margin", "learned", "seen_unseen"):
        curves = [each["methods"]["sae"]["curves"][kind] for each in own]
        np.testing.assert_allclose(results["methods"]["sae"]["curves"][kind], np.mean(curves, 0))
    for figure in ("summary.pdf", "risk_coverage.pdf", "seen_unseen.pdf", "split-0/intervals.pdf"):
        assert (workdir / figure).read_bytes().startswith(b"%PDF")


def test_runs_are_joined(run, tmp_path):
    workdir = run[1]
    table = summary.summarise([f"a_b={workdir}", str(workdir / "split-0")], tmp_path)
    assert {"a_b: per-class accuracy", "split-0: harmonic mean"} <= table.columns.keys()
    assert r"a\_b: per-class accuracy" in (tmp_path / "joined.tex").read_text()
    with pytest.raises(InputError, match="cannot be summarised"):
        summary.summarise([str(tmp_path)], tmp_path)


def test_results_from_before_the_curves_are_still_summarised(run, tmp_path):
    results = copy.deepcopy(run[2])
    for record in results["methods"].values():
        for each in (record, *record["splits"]):
            del each["curves"], each["seen_unseen_area"]
    summaries.report(results, tmp_path)
    (tmp_path / "results.json").write_text(json.dumps(results))
    row = summary.summarise([str(tmp_path)], tmp_path / "joined").records()[0]
    assert row["per-class accuracy"].mean == results["methods"][row["method"]]["per_class_accuracy"]


def test_finished_splits_are_kept_until_the_run_is_cleared(run):
    config, workdir, results = run
    repeats.repeat(mock.Mock(side_effect=AssertionError), "compare", config, workdir)
    with pytest.raises(InputError, match="another run"):
        repeats.repeat(compare.run, "szsc", config, workdir)
    other = DATA.replace(features=2 * DATA.features)
    with (
        mock.patch("experiments.harness.tuning.load", return_value=other),
        pytest.raises(InputError, match="other data"),
    ):
        repeats.repeat(compare.run, "compare", config, workdir)
    assert json.loads((workdir / "results.json").read_text()) == results
    clear(workdir)
    assert not list(workdir.iterdir())


def test_the_best_cell_is_bold(tmp_path):
    rows = [("a|b", Spread(0.5, 0.01), 0.3), ("c", Spread(0.6, 0.02), None), ("d", 0.1, 0.2)]
    table = Table({"method": "", "up": ".1%", "down": ".2f"}, rows, {"up": max, "down": min})
    table.write(tmp_path, "table")
    text = (tmp_path / "table.tex").read_text()
    assert text.count("textbf") == 2
    assert r"\textbf{60.0 $\pm$ 2.0\%}" in text and r"\textbf{0.20}" in text
    assert r"a\|b" in table.markdown() and "**0.20**" in table.markdown()


def test_a_negative_number_of_splits_is_refused():
    config = custom.get_config()
    config.splits = -1
    with pytest.raises(InputError, match="splits"):
        repeats.check(config)


def test_a_run_from_before_splits_is_not_taken_for_one_with_them(tmp_path):
    config = custom.get_config()
    earlier = {"launcher": "compare", "config": {"seed": 0, "data": {"path": None}}}
    output(tmp_path, "results.json").write_text(json.dumps(earlier))
    check_free(tmp_path, "compare", config, overwrite=False)
    config.splits = 2
    with pytest.raises(InputError, match="another run"):
        check_free(tmp_path, "compare", config, overwrite=False)


def climbed(name, **grid):
    method, folds = get_method(name), Folds(DATA)
    grid = {setting: (value,) for setting, value in method.settings().items()} | grid
    found = climb(method, grid, lambda method, grid: sweep(method, folds, grid, progress=False))
    start = sweep(method, folds, grid, progress=False)
    accuracies = [trial.metrics["per_class_accuracy"] for trial in found.trials]
    assert found.validation["per_class_accuracy"] >= max(accuracies) - 0.002
    assert found.validation["per_class_accuracy"] > start.validation["per_class_accuracy"]
    return found.method, lambda setting: {trial.settings[setting] for trial in found.trials}


def test_climbing_leaves_a_grid_that_is_far_off_and_tries_every_scaling():
    method, tried = climbed("eszsl", attribute_ridge=(10.0, 100.0))
    assert min(tried("attribute_ridge")) < method.attribute_ridge < max(tried("attribute_ridge"))
    assert len(tried("feature_scaling")) == 4 and len(tried("attribute_scaling")) == 3


def test_climbing_trains_for_longer_while_that_helps():
    method, tried = climbed("ale", steps=(2,), batch_size=(8,))
    assert 2 < method.steps == max(tried("steps")) / 4


def climbed_on_paper(accuracy):
    """ALE's climb, where validation depends on the number of steps alone."""
    method = get_method("ale", steps=1)

    def run(method, grid):
        method = method.replace(steps=grid["steps"][0])
        if method.steps not in accuracy:
            raise NoFiniteFitError
        validation = {"per_class_accuracy": accuracy[method.steps]}
        return dataclasses.replace(
            start, fitted=start.fitted.replace(method=method), validation=validation
        )

    start = sweep(get_method("nov"), Folds(DATA), {"feature_ridge": (1.0,)}, progress=False)
    return climb(method, {name: (value,) for name, value in method.settings().items()}, run)


@pytest.mark.parametrize(
    ("accuracy", "steps", "edges"),
    [
        ({1: 0.5, 4: 0.505, 16: 0.9}, 4, ("steps",)),
        ({1: 0.5, 4: 0.6, 16: 0.601}, 4, ()),
        ({1: 0.5}, 1, ()),
    ],
    ids=["a small gain", "no gain", "a failure"],
)
def test_longer_training_ends_at(accuracy, steps, edges):
    found = climbed_on_paper(accuracy)
    assert (found.method.steps, found.edges) == (steps, edges)


def test_climbing_scales_the_features_of_a_base_too():
    grid = {"latent_size": (8,), "residual_size": (4,), "iterations": (2,)}
    method, folds = get_method("szsc_minus"), Folds(DATA)
    grid = {setting: (value,) for setting, value in method.settings().items()} | grid
    found = climb(method, grid, lambda method, grid: sweep(method, folds, grid, progress=False))
    of_lad = [trial for trial in found.trials if trial.stage == "lad"]
    assert {trial.settings["feature_scaling"] for trial in of_lad} == {"unit", "centred"}
    assert found.method.preparation.features == found.method.feature_scaling


def test_seeds_share_each_split_and_give_paired_intervals(run, tmp_path):
    config = copy.deepcopy(run[0])
    config.seeds = 2
    repeats.repeat(compare.run, "compare", config, tmp_path)
    paths = [[tmp_path / f"split-{n}-seed-{s}/results.json" for s in range(2)] for n in range(2)]
    own = [[json.loads(path.read_text()) for path in row] for row in paths]
    assert own[0][0]["hashes"] == own[0][1]["hashes"] != own[1][0]["hashes"]
    assert own[0][0]["methods"]["sae"]["validation"] != own[0][1]["methods"]["sae"]["validation"]
    with (tmp_path / "intervals.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["metric"] == "own AURCC"]
    theirs, row = sorted(rows, key=lambda row: bool(row["difference"]))
    areas, others = (
        np.array([[r["methods"][each["method"]]["aurcc"] for r in seeds] for seeds in own])
        for each in (row, theirs)
    )
    wanted = stats.ttest_rel(areas.mean(axis=1), others.mean(axis=1)).confidence_interval()
    assert (float(row["from"]), float(row["to"])) == pytest.approx(wanted)
    assert float(row["deviation by seed"]) ** 2 == pytest.approx(areas.var(axis=1, ddof=1).mean())


def test_a_config_refuses_a_misspelt_option_and_takes_an_array_as_an_axis():
    config = custom.get_config()
    with pytest.raises(AttributeError, match="flods"):
        config.tuning.flods = 2
    config.grid.lad.latent_weight = np.logspace(-2, 0, 3)
    assert copy.deepcopy(config).grid.szsc.latent_weight == (0.01, 0.1, 1.0)
