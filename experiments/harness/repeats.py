"""A launcher's run on several random class splits, and from several seeds."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.harness import seeds, summaries, tuning
from experiments.harness.results import save_results
from experiments.harness.workdir import check_free, finished, output
from zsl_jax import InputError
from zsl_jax.data.dataset import fingerprint

Run = Callable[[ConfigDict, Path], Any]
Report = Callable[[summaries.Results, Path], Any]

_OF_ONE_RUN = "seeds", "hyperparameters", "intervals", "differences", "tables", "on_grid_edge"


def check(config: ConfigDict) -> None:
    """Refuses splits and seeds that cannot be run."""
    for name, least in {"splits": 0, "seeds": 1}.items():
        if config[name] < least:
            raise InputError(f"{name} must be {least} or more, not {config[name]}.")
    if config.splits and config.data.class_split is not None:
        raise InputError("Give --config.splits or --config.data.class_split, and not both.")


def repeat(
    run: Run, launcher: str, config: ConfigDict, workdir: Path, report: Report = summaries.report
) -> None:
    """Runs each split and seed in a folder of its own, and reports. A finished one is kept."""
    runs: list[list[dict[str, Any]]] = []
    for number in range(config.splits) or [None]:
        runs.append([])
        for seed, own in seeds.config_by_seed(config).items():
            own.splits, names = 0, []
            if number is not None:
                own.data.class_split, names = number, [f"split-{number}"]
            if config.seeds > 1:
                names.append(f"seed-{seed}")
            folder = output(workdir, "-".join(names))
            check_free(folder, launcher, own, overwrite=False)
            runs[-1].append(_kept(folder, own) or run(own, folder))
    if jax.process_index() == 0:
        results = _joined(runs, config)
        save_results(workdir, results)
        report(results, workdir)


def _kept(folder: Path, config: ConfigDict) -> dict[str, Any] | None:
    """The results of a finished split, unless its data has changed since."""
    if jax.process_count() > 1:  # They may not share a disk, and all must take part in a sweep.
        return None
    earlier = finished(folder)
    if earlier and earlier["hashes"] == dataclasses.asdict(fingerprint(tuning.load_data(config))):
        return earlier
    return None


def _joined(runs: list[list[dict[str, Any]]], config: ConfigDict) -> dict[str, Any]:
    """Of [splits][seeds] results."""
    methods = {}
    for name in runs[0][0]["methods"]:
        by_split = [[run["methods"][name] for run in by_seed] for by_seed in runs]
        records = [_over("seeds", each) if config.seeds > 1 else each[0] for each in by_split]
        methods[name] = _over("splits", records) if config.splits else records[0]
    shared = {key: runs[0][0][key] for key in ("format", "launcher", "versions", "device")}
    of_all = {*shared, "methods", "config"}
    splits = [{key: by_seed[0][key] for key in by_seed[0] if key not in of_all} for by_seed in runs]
    return shared | {"methods": methods, "splits": splits, "config": config.to_dict()}


def _over(axis: str, records: list[dict[str, Any]]) -> dict[str, Any]:
    """The records' mean, which holds them under the axis's name."""
    own = [{k: v for k, v in each.items() if k not in _OF_ONE_RUN} for each in records]
    return mean(own) | {axis: records}


def mean(values: list[Any]) -> Any:
    """Averages numbers at any depth. Anything else stays only if all splits agree on it."""
    if all(isinstance(value, dict) for value in values):
        return {key: mean([value.get(key) for value in values]) for key in values[0]}
    if all(type(value) in (int, float) for value in values):
        return float(np.mean(values))
    if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [mean(list(column)) for column in zip(*values, strict=True)]
    return values[0] if all(value == values[0] for value in values) else None
