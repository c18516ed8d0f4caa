"""Selective zero-shot classification: tunes, fits and evaluates LAD, SZSC⁻ and SZSC.

python -m experiments.szsc --config=cub --config.data.path=DIR --workdir=OUT
"""

from pathlib import Path
from typing import Any

import jax
from ml_collections import ConfigDict

from experiments.harness import tuning
from experiments.harness.classification import chosen_classifiers, evaluate, label
from experiments.harness.launch import launch
from experiments.harness.names import printed
from experiments.harness.results import draw, write_results
from experiments.harness.tables import Table
from experiments.harness.workdir import output
from zsl_jax import Dataset, Folds, Method
from zsl_jax.plots.figures import plot_risk_coverage

METHODS = ("lad", "szsc_minus", "szsc")


def prepare(config: ConfigDict) -> tuple[dict[str, Method], Dataset, Folds]:
    """Reads and checks the inputs."""
    methods, data = chosen_classifiers(config, METHODS), tuning.load_data(config)
    return methods, data, tuning.make_folds(config, data)


def run(config: ConfigDict, workdir: Path) -> dict[str, Any]:
    """Prints the table, writes the outputs, and returns the contents of `results.json`."""
    methods, data, folds = prepare(config)
    records, predictions = {}, {}
    for name, method in methods.items():
        _, predictions[name], records[name] = evaluate(name, method, data, folds, config, workdir)
    if jax.process_index() != 0:
        return {"methods": records}

    for name, found in predictions.items():
        found.write(output(workdir, f"predictions/{name}.csv"))
    shown = {name: printed(label(name, config)) for name in predictions}
    curves = {shown[n]: (each.confidences["own"], each.correct) for n, each in predictions.items()}
    curves[f"{shown[name]}, margin"] = found.confidences["margin"], found.correct
    draw(workdir, "risk_coverage", plot_risk_coverage, curves)
    table = _table(records, config)
    table.write(workdir, "table")
    results = write_results(workdir, "szsc", config, data, methods=records)
    print(f"{data}\n\n{table}\n\n* marks the best. Results and risk_coverage.png are in {workdir}")
    return results


def _table(records: dict[str, Any], config: ConfigDict) -> Table:
    shares = "accuracy", "per-class accuracy"
    areas = "own AURCC", "by conf_d", "by conf_r", "by margin"
    columns = {"method": ""} | dict.fromkeys(shares, ".1%") | dict.fromkeys(areas, ".3f")
    rows = []
    for name, record in records.items():
        by = record["aurcc_by_confidence"]
        defined = by.get("defined", record["aurcc"] if name == "lad" else None)
        headline = record["accuracy"], record["per_class_accuracy"], record["aurcc"]
        costs = record["num_fits"], record["seconds"]
        others = defined, by.get("residual"), by["margin"]
        rows.append((label(name, config), *headline, *others, *costs))
    best = dict.fromkeys(shares, max) | dict.fromkeys(areas, min)
    return Table(columns | {"fits": "d", "seconds": ".1f"}, rows, best)


if __name__ == "__main__":
    launch(run, "szsc", prepare)
