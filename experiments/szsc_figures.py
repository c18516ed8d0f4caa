"""Redraws Fig. 2 to 6 of the selective paper on any dataset.

python -m experiments.szsc_figures --config=cub --config.data.path=DIR --workdir=OUT

It first compares the paper's methods, unless `--config.figures.comparison` names the workdir of
a comparison to reuse. With `--config.splits`, the curves are averaged over the splits.
"""

import copy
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
from experiments.harness.curves import risk_by_coverage
from experiments.harness.launch import launch
from experiments.harness.names import printed
from experiments.harness.plots.curves import plot_curves
from experiments.harness.plots.trends import plot_trends
from experiments.harness.repeats import mean
from experiments.harness.results import draw, write_results
from experiments.harness.summaries import Results, mean_and_interval
from experiments.harness.tables import Table
from experiments.harness.workdir import output
from experiments.studies.comparison import Records, read_confidences
from zsl_jax import Dataset, InputError, get_method, selective
from zsl_jax.data.dataset import fingerprint
from zsl_jax.plots.figures import plot_risk_coverage

NAMES = {name: printed(name) for name in ("sse", "sync", "score", "sae", "lad", "szsc")}
VARIANTS = {name: printed(name) for name in ("szsc_minus", "szsc")}
_MIXES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)
_SIZE = "Residual attributes, K_r"
_COLUMNS = {"figure": "", "curve": "", "AURCC": ".3f"}
_COLUMNS |= dict.fromkeys(("difference", "from", "to"), "+.3f")

Curves = dict[str, tuple[np.ndarray, np.ndarray]]


def prepare(config: ConfigDict) -> Dataset:
    """Reads and checks the inputs, a comparison to reuse among them."""
    if config.methods and not set(config.methods) >= {"lad", *VARIANTS}:
        raise InputError("The figures need lad, szsc_minus and szsc among the methods.")
    for size in config.figures.residual_sizes:
        get_method("szsc", residual_size=size)  # Raises on a size that is none.
    if config.splits:  # The first stands for all.
        config = copy.deepcopy(config)
        config.splits, config.data.class_split = 0, 0
    _, data = compare.prepare(config, tuple(NAMES | VARIANTS))
    if config.figures.comparison:
        _read_records(_comparison(config), data, config)
    return data


def run(config: ConfigDict, workdir: Path) -> dict[str, Any]:
    """Writes figure2.png to figure6.png and their numbers, and returns `results.json`."""
    data = prepare(config)
    source = _comparison(config) if config.figures.comparison else output(workdir, "comparison")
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
    rows, risks = [], {}
    for name, groups in figures.items():
        if curves := {label: pair for group in groups for label, pair in group.items()}:
            draw(workdir, name, plot_risk_coverage, curves)
            risks[name] = {label: risk_by_coverage(*pair) for label, pair in curves.items()}
        rows += [(name, *row) for group in groups for row in _areas(group, data, config)]
    draw(workdir, "figure4", plot_trends, _SIZE, sizes, trends)
    table = Table(_COLUMNS, rows)
    table.write(workdir, "table")
    figure4 = {"residual_size": sizes, **trends}
    sections = {"methods": records, "curves": table.records(), "figure4": figure4, "risks": risks}
    results = write_results(workdir, "szsc_figures", config, data, **sections)
    print(f"{table}\n\nThe figures are in {workdir}")
    return results


def report(results: Results, workdir: Path) -> None:
    """Writes the figures and their table as means over the splits, with Student's intervals."""
    splits, rows = results["splits"], []
    for name, curves in mean([split["risks"] for split in splits]).items():
        draw(workdir, name, plot_curves, "Coverage", "Risk", {"": curves})
    trends, sizes = mean([split["figure4"] for split in splits]), splits[0]["figure4"]
    del trends["residual_size"]
    draw(workdir, "figure4", plot_trends, _SIZE, sizes["residual_size"], trends)
    for same in zip(*(split["curves"] for split in splits), strict=True):
        apart = [row["difference"] for row in same]
        paired = (None,) * 3 if None in apart else mean_and_interval(np.array(apart))
        area = np.mean([row["AURCC"] for row in same])
        rows.append((same[0]["figure"], same[0]["curve"], area, *paired))
    table = Table(_COLUMNS, rows)
    table.write(workdir, "table")
    print(f"{table}\n\nThese are means over {len(splits)} splits. The figures are in {workdir}")


def _comparison(config: ConfigDict) -> Path:
    """The workdir to reuse, or its subfolder for this split."""
    whole = Path(config.figures.comparison)
    part = whole / f"split-{config.data.class_split}"
    return part if part.is_dir() else whole


def _read_records(source: Path, data: Dataset, config: ConfigDict) -> Records:
    """The methods of a comparison on this data and these folds."""
    path = source / "results.json"
    try:
        results = json.loads(path.read_bytes())
        theirs, records = results["config"], results["methods"]
        same = results["launcher"] == "compare" and records.keys() >= {"lad", *VARIANTS}
        same &= results["hashes"] == dataclasses.asdict(fingerprint(data))
        same &= (theirs["seed"], theirs["transductive"]) == (config.seed, "none")
        added = {"search": "grid", "validation_classes": None}  # Since the first release.
        same &= added | theirs["tuning"] == config.tuning.to_dict()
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
    launch(run, "szsc_figures", prepare, report)
