"""Redraws Fig. 2 to 6 of the selective paper on any dataset.

python -m experiments.szsc_figures --config=cub --config.data.path=DIR --workdir=OUT

It first compares the paper's methods, unless `--config.figures.comparison` names the workdir of
a comparison to reuse.
"""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from experiments import compare
from experiments.harness import tuning
from experiments.harness.bootstrap import interval, paired_bootstrap
from experiments.harness.classification import Scored
from experiments.harness.launch import launch
from experiments.harness.plots.trends import plot_trends
from experiments.harness.results import draw, write_results
from experiments.harness.tables import Table
from experiments.harness.workdir import output
from experiments.studies.comparison import Records, read_confidences
from zsl_jax import Dataset, InputError, get_method, selective
from zsl_jax.data.dataset import fingerprint
from zsl_jax.plots.figures import plot_risk_coverage

NAMES = {"sse": "SSE", "sync": "SynC", "score": "SCoRe", "sae": "SAE", "lad": "LAD", "szsc": "SZSC"}
VARIANTS = {"szsc_minus": "SZSC⁻", "szsc": "SZSC"}
_MIXES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)

Curves = dict[str, tuple[np.ndarray, np.ndarray]]


def prepare(config: ConfigDict) -> Dataset:
    """Reads and checks the inputs, a comparison to reuse among them."""
    if config.methods and not set(config.methods) >= {"lad", *VARIANTS}:
        raise InputError("The figures need lad, szsc_minus and szsc among the methods.")
    for size in config.figures.residual_sizes:
        get_method("szsc", residual_size=size)  # Raises on a size that is none.
    _, data = compare.prepare(config, tuple(NAMES | VARIANTS))
    if config.figures.comparison:
        _read_records(Path(config.figures.comparison), data, config)
    return data


def run(config: ConfigDict, workdir: Path) -> dict[str, Any]:
    """Writes figure2.png to figure6.png and their numbers, and returns `results.json`."""
    data = prepare(config)
    source = Path(config.figures.comparison or output(workdir, "comparison"))
    if not config.figures.comparison:
        compare.run(config, source, tuple(NAMES | VARIANTS))
    records = _read_records(source, data, config)
    found = {name: read_confidences(source, name) for name in NAMES if name in records}
    defined = len(data.attribute_names)
    sizes = sorted({*config.figures.residual_sizes, defined})
    resized, trends = _vary_size(sizes, records, data, config, workdir)

    def curve(name: str, confidence: str = "own") -> tuple[np.ndarray, np.ndarray]:
        return found[name][confidence], found[name]["correct"]

    by_defined, by_residual = found["szsc"]["defined"], found["szsc"]["residual"]
    # Each figure's curves, in groups whose first member the others are compared with.
    figures: dict[str, list[Curves]] = {
        "figure2": [{"LAD": curve("lad"), **resized[defined]}],
        "figure3": [
            {
                f"λ = {mix:g}": ((1 - mix) * by_defined + mix * by_residual, curve("szsc")[1])
                for mix in _MIXES
            }
        ],
        "figure5": [{NAMES[name]: curve(name) for name in reversed(found)}],
        "figure6": [
            {NAMES[name]: curve(name), f"{NAMES[name]} + conf_r": curve(name, "mixed")}
            for name in ("sae", "sse")
            if name in found
        ],
    }
    rows = []
    for name, groups in figures.items():
        if curves := {label: pair for group in groups for label, pair in group.items()}:
            draw(workdir, name, plot_risk_coverage, curves)
        rows += [(name, *row) for group in groups for row in _areas(group, data, config)]
    draw(workdir, "figure4", plot_trends, "Residual attributes, K_r", sizes, trends)
    columns = {"figure": "", "curve": "", "AURCC": ".3f"}
    table = Table(columns | dict.fromkeys(("difference", "from", "to"), "+.3f"), rows)
    table.write(workdir, "table")
    curves_by_row = table.records()
    figure4 = {"residual_size": sizes, **trends}
    results = write_results(
        workdir,
        "szsc_figures",
        config,
        data,
        methods=records,
        curves=curves_by_row,
        figure4=figure4,
    )
    print(f"{table}\n\nThe figures are in {workdir}")
    return results


def _read_records(source: Path, data: Dataset, config: ConfigDict) -> Records:
    """The methods of a comparison on this data and these folds."""
    path = source / "results.json"
    try:
        results = json.loads(path.read_bytes())
        theirs, records = results["config"], results["methods"]
        same = results["launcher"] == "compare" and records.keys() >= {"lad", *VARIANTS}
        same &= results["hashes"] == dataclasses.asdict(fingerprint(data))
        same &= (theirs["seed"], theirs["transductive"]) == (config.seed, "none")
        same &= {"search": "grid"} | theirs["tuning"] == config.tuning.to_dict()
        same &= theirs["compare"]["reserve"] == config.compare.reserve
        same &= theirs["data"]["sample_attributes"] == config.data.sample_attributes
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path}: is missing or damaged. Give the workdir of a comparison."
        ) from error
    if not same:
        raise InputError(
            f"{source}: must hold an inductive comparison of lad, szsc_minus and szsc, with this "
            "data, seed and tuning. Run one, or leave out --config.figures.comparison."
        )
    return records


def _vary_size(
    sizes: list[int], records: Records, data: Dataset, config: ConfigDict, workdir: Path
) -> tuple[dict[int, Curves], dict[str, dict[str, list[float]]]]:
    """Refits both variants at each K_r. Only γ and λ are tuned again."""
    folds = compare.make_folds(config, data)
    curves: dict[int, Curves] = {size: {} for size in sizes}
    areas: dict[str, list[float]] = {shown: [] for shown in VARIANTS.values()}
    mixes: dict[str, list[float]] = {shown: [] for shown in VARIANTS.values()}
    for name, shown in VARIANTS.items():
        grid = dict(tuning.grid_of(config, name))
        for setting, value in records[name]["hyperparameters"].items():
            if setting not in ("similarity_ridge", "residual_mix"):
                grid[setting] = (value,)
        for size in sizes:
            sized = grid | {"residual_size": (size,)}
            tuned = tuning.tune(f"{name}-{size}", get_method(name), sized, folds, config, workdir)
            predictions = Scored.of(tuned.fitted, data)
            curves[size][shown] = predictions.confidences["confidence"], predictions.correct
            areas[shown].append(selective.aurcc(*curves[size][shown]))
            mixes[shown].append(tuned.method.settings()["residual_mix"])
    return curves, {"AURCC": areas, "Cross-validated λ": mixes}


def _areas(curves: Curves, data: Dataset, config: ConfigDict) -> list[tuple]:
    """Each curve's AURCC, and its paired difference from the first curve's."""
    labels, first = data.test_set().labels, next(iter(curves))
    draws = paired_bootstrap(labels, curves, config.compare.resamples, config.seed)
    areas = {label: selective.aurcc(*pair) for label, pair in curves.items()}
    return [(first, areas[first], None, None, None)] + [
        (label, area, area - areas[first], *interval(draws[label].aurcc - draws[first].aurcc))
        for label, area in areas.items()
        if label != first
    ]


if __name__ == "__main__":
    launch(run, "szsc_figures", prepare)
