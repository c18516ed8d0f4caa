"""How far to trust a classifier: calibration, thresholds, outsiders and transduction.

python -m experiments.abstention --config=cub --config.data.path=DIR --workdir=OUT
"""

import time
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.harness import tuning
from experiments.harness.classification import Scored
from experiments.harness.launch import launch
from experiments.harness.results import draw, tuning_record, write_results
from experiments.harness.workdir import output
from experiments.studies import abstention as studies
from zsl_jax import (
    Dataset,
    Folds,
    InputError,
    Method,
    learn_confidence,
    out_of_fold_confidence,
    with_transduction,
)
from zsl_jax.core.wrappers.transductive import KINDS
from zsl_jax.plots.figures import plot_reliability

METHODS = ("prototypes",)


def prepare(config: ConfigDict) -> tuple[dict[str, Method], Dataset, Folds]:
    """Reads and checks the inputs."""
    _check(config)
    methods, data = tuning.chosen_methods(config, METHODS), tuning.load_data(config)
    return methods, data, tuning.make_folds(config, data)


def run(config: ConfigDict, workdir: Path) -> dict[str, Any]:
    """Prints the tables, writes the outputs, and returns the contents of `results.json`."""
    methods, data, folds = prepare(config)
    records = {
        name: _study(name, method, data, folds, config, workdir) for name, method in methods.items()
    }
    if jax.process_index() != 0:
        return {"methods": records}
    results = write_results(workdir, "abstention", config, data, methods=records)
    print(f"Tables and reliability plots are in {workdir}")
    return results


def _study(
    name: str, method: Method, data: Dataset, folds: Folds, config: ConfigDict, workdir: Path
) -> dict[str, Any]:
    sweeps, seconds = {}, {}
    for kind in KINDS:
        start, wrapped = time.perf_counter(), with_transduction(method, kind)
        grid = tuning.grid_for(config, name, wrapped)
        label = name if kind == "none" else f"{name}-{kind}"
        sweeps[kind] = tuning.tune(label, wrapped, grid, folds, config, workdir)
        seconds[kind] = time.perf_counter() - start
    models = {kind: learn_confidence(tuned) for kind, tuned in sweeps.items()}
    found = {kind: Scored.of(model, data) for kind, model in models.items()}
    held_out = out_of_fold_confidence(sweeps["none"])
    seen = held_out.confidences["confidence"], held_out.correct
    unseen = found["none"].confidences["confidence"], found["none"].correct
    options, trials = config.abstention, studies.Trials(data, config.seed, config.abstention.draws)
    tables = {
        "summary": studies.summary(found),
        "calibration": trials.calibration(models["none"]),
        "thresholds": studies.thresholds(seen, unseen, options.risks, options.halves, config.seed),
        "outsiders": trials.outsiders(models["none"]),
        "transduction": trials.transduction(
            {kind: tuned.fitted for kind, tuned in sweeps.items()}, options.batch_sizes
        ),
    }
    if jax.process_index() == 0:
        found["none"].write(output(workdir, f"predictions/{name}.csv"))
        curves = {"held-out seen classes": seen, "unseen classes": unseen}
        draw(workdir, f"{name}-reliability", plot_reliability, curves)
        for title, table in tables.items():
            table.write(workdir, f"{name}-{title}")
            print(f"{name}: {title}\n{table}\n")
    records = {k: found[k].record() | tuning_record(sweeps[k], seconds[k]) for k in KINDS}
    return records.pop("none") | records | {"tables": {t: v.records() for t, v in tables.items()}}


def _check(config: ConfigDict) -> None:
    options = config.abstention
    counts = np.array([options.halves, options.draws, *options.batch_sizes])
    if counts.dtype.kind != "i" or counts.min() < 1:
        raise InputError("abstention.halves, draws and batch_sizes must be whole numbers from 1.")
    if not all(isinstance(risk, float) and 0 < risk < 1 for risk in options.risks):
        raise InputError(f"abstention.risks must lie between 0 and 1, not {options.risks}.")


if __name__ == "__main__":
    launch(run, "abstention", prepare)
