"""A launcher's run on several random class splits."""

import copy
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments import summarising, tuning
from experiments.outputs import save_results
from experiments.workdir import check_free, finished, output
from zsl_jax import InputError
from zsl_jax.data.dataset import fingerprint

Run = Callable[[ConfigDict, Path], Any]

LAUNCHERS = "szsc", "compare", "retrieval", "abstention"
_OF_ONE_SPLIT = "hyperparameters", "intervals", "differences", "tables", "on_grid_edge"


def check(launcher: str, config: ConfigDict) -> None:
    """Refuses splits that cannot be run."""
    if config.splits < 0:
        raise InputError(f"splits must be 0 or more, not {config.splits}.")
    if config.splits and launcher not in LAUNCHERS:
        raise InputError(f"--config.splits applies to the launchers {', '.join(LAUNCHERS)}.")
    if config.splits and config.data.class_split is not None:
        raise InputError("Give --config.splits or --config.data.class_split, and not both.")


def repeat(run: Run, launcher: str, config: ConfigDict, workdir: Path) -> None:
    """Runs each split in a folder of its own, and summarises them. A finished one is kept."""
    runs = []
    for number in range(config.splits):
        own, folder = copy.deepcopy(config), output(workdir, f"split-{number}")
        own.splits, own.data.class_split = 0, number
        check_free(folder, launcher, own, overwrite=False)
        runs.append(_kept(folder, own) or run(own, folder))
    if jax.process_index() == 0:
        results = _joined(runs, config)
        save_results(workdir, results)
        summarising.report(results, workdir)


def _kept(folder: Path, config: ConfigDict) -> dict[str, Any] | None:
    """The results of a finished split, unless its data has changed since."""
    if jax.process_count() > 1:  # They may not share a disk, and all must take part in a sweep.
        return None
    earlier = finished(folder)
    if earlier and earlier["hashes"] == dataclasses.asdict(fingerprint(tuning.load_data(config))):
        return earlier
    return None


def _joined(runs: list[dict[str, Any]], config: ConfigDict) -> dict[str, Any]:
    methods = {}
    for name in runs[0]["methods"]:
        records = [run["methods"][name] for run in runs]
        own = [{k: v for k, v in each.items() if k not in _OF_ONE_SPLIT} for each in records]
        methods[name] = _mean(own) | {"splits": records}
    shared = {key: runs[0][key] for key in ("format", "launcher", "versions", "device")}
    splits = [{key: run[key] for key in ("hashes", "audit")} for run in runs]
    return shared | {"methods": methods, "splits": splits, "config": config.to_dict()}


def _mean(values: list[Any]) -> Any:
    """Of numbers at any depth. Anything else stays only if all splits agree on it."""
    if all(isinstance(value, dict) for value in values):
        return {key: _mean([value.get(key) for value in values]) for key in values[0]}
    if all(type(value) in (int, float) for value in values):
        return float(np.mean(values))
    return values[0] if all(value == values[0] for value in values) else None
