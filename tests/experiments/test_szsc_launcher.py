"""The launcher as users run it. Overrides are read from sys.argv, hence the subprocesses."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from experiments.configs import custom
from experiments.harness.tables import Table
from experiments.harness.workdir import locked
from tests.synthetic import make_dataset
from zsl_jax import selective
from zsl_jax.data import save
from zsl_jax.files import write_text

HOSTILE = ("=1+1", "<b>x</b>", "a_b $5 & 50%")
SMALL = (
    "--config.methods=('lad','szsc')",
    "--config.grid.lad.latent_size=(8,)",
    "--config.grid.lad.latent_weight=(0.1,1.0)",
    "--config.grid.lad.label_weight=0.01",
    "--config.grid.lad.attribute_ridge=(0.1,)",
    "--config.grid.szsc.residual_size=(6,)",
    "--config.grid.szsc.residual_label_weight=(0.1,)",
    "--config.grid.szsc.criterion=('printed',)",
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("launcher"), make_dataset(noise=2)
    save(data.replace(class_names=data.class_names[:-3] + HOSTILE), folder / "data", "tables")
    return folder


def launch(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "experiments.szsc", f"--workdir={folder / 'out'}", *arguments],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"XDG_CACHE_HOME": str(folder / "cache")},
        capture_output=True,
        encoding="utf-8",
    )


def read_rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_run_writes_outputs_that_agree_and_guards_its_workdir(folder):
    arguments = f"--config.data.path={folder / 'data'}", "--config=custom", *SMALL
    done, out = launch(folder, *arguments), folder / "out"
    assert done.returncode == 0, done.stderr
    assert "by margin" in done.stdout
    results = json.loads((out / "results.json").read_text())
    assert {"config", "hashes", "audit", "versions", "device"} <= results.keys()
    assert [record["num_fits"] for record in results["methods"].values()] == [10, 25]
    for name, record in results["methods"].items():
        rows = read_rows(out / "predictions" / f"{name}.csv")
        assert list(rows[0]) == ["id", "true_class", "predicted_class", "confidence"]
        assert {"'=1+1", *HOSTILE[1:]} <= {row["true_class"] for row in rows}
        correct = [row["true_class"] == row["predicted_class"] for row in rows]
        assert record["accuracy"] == np.mean(correct) > 0.4
        assert record["aurcc"] == selective.aurcc([float(r["confidence"]) for r in rows], correct)
        assert record["hyperparameters"]["latent_size"] == 8
        assert {row["failed"] for row in read_rows(out / "sweep" / f"{name}.csv")} == {"False"}
    assert (out / "risk_coverage.png").read_bytes().startswith(b"\x89PNG")
    assert [row["method"] for row in read_rows(out / "table.csv")] == ["lad", "szsc"]
    assert r"SZSC & \textbf" in (out / "table.tex").read_text()

    refused = launch(folder, *arguments, "--config.seed=1")
    assert refused.returncode and "--overwrite" in refused.stderr
    assert json.loads((out / "results.json").read_text()) == results

    own = [out / "predictions/mine.csv", out / "checkpoints/lad/notes.txt"]
    for path in own:
        write_text(path, "mine")
    before = set(out.rglob("*"))
    mistyped = launch(folder, "--config.data.path=nowhere", *arguments[1:], "--overwrite")
    assert mistyped.returncode and set(out.rglob("*")) == before

    fewer = [word.replace("'lad','szsc'", "'lad',") for word in arguments]
    again = launch(folder, *fewer, "--overwrite")
    assert again.returncode == 0, again.stderr
    assert all(path.exists() for path in own)
    assert not list(out.rglob("*szsc*"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--config=cub"], "--config.data.path"),
        (["--config=cubb"], "packaged configs"),
        (["--config.data.pth=x"], "pth"),
        (["--config.grid.lad.alpha=(1,)"], "alpha"),
        (["--config.seed=one"], "seed"),
        (["--config.methods=('szcs',)"], "Did you mean 'szsc'"),
        (["--config.grid.lad.space=('latnet',)"], "must be one of"),
        (["--config.data.path=nowhere"], "nowhere"),
        (["--num_processes=2"], "together"),
        (["--config.supervision=words"], "experiments.retrieval"),
        (["--config.sensors.splits=3"], "experiments.sensors"),
    ],
)
def test_bad_input_names_its_cause_without_a_traceback(tmp_path, arguments, cause):
    done = launch(tmp_path, *arguments)
    assert done.returncode and cause in done.stderr
    assert "Traceback" not in done.stderr and len(done.stderr) < 600


def test_a_second_launcher_in_one_workdir_is_refused(tmp_path):
    with locked(tmp_path / "out", 0):
        done = launch(tmp_path)
    assert done.returncode and "in use by another run" in done.stderr


def test_szsc_follows_lads_grid_until_it_is_set_apart():
    grid = custom.get_config().grid
    grid.lad.latent_weight = (7.0,)
    assert grid.szsc.latent_weight == (7.0,)
    grid.szsc.latent_weight = (8.0,)
    assert grid.lad.latent_weight == grid.szsc_minus.latent_weight == (7.0,)


def test_names_stay_text_in_latex(tmp_path):
    Table({"name": "", "rate": ".0%"}, [(name, 0.5) for name in HOSTILE]).write(tmp_path, "t")
    latex = (tmp_path / "t.tex").read_text()
    assert r"a\_b \$5 \& 50\% & 50\% \\" in latex
    assert r"\textless{}b\textgreater{}x" in latex
