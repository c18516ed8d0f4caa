"""The automatic choice of a method beside two fixed ones, on named and on random class splits.

python -m experiments.sensors --config=tennessee_eastman --config.data.path=DIR --workdir=OUT
"""

import functools
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from experiments.harness import tuning
from experiments.harness.launch import launch
from experiments.harness.results import write_results
from experiments.harness.splits import draw_unseen, with_unseen
from experiments.harness.tables import Table
from zsl_jax import Candidates, Dataset, InputError, ZslWarning, get_method, sweep
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data.rows import Matrix
from zsl_jax.errors import suggestion
from zsl_jax.selective import per_class_accuracy
from zsl_jax.tuning.auto import choose

METHODS = ("auto", "fdat", "prototypes")


def prepare(config: ConfigDict) -> tuple[Dataset, dict[str, list[Dataset]]]:
    """Reads and checks the inputs. Returns the data, and its named and its random splits."""
    if config.sensors.splits < 0:
        raise InputError(f"sensors.splits must be 0 or more, not {config.sensors.splits}.")
    data = tuning.load_data(config)
    tuning.make_folds(config, data)
    named = [with_unseen(data, _numbers(data, names)) for names in config.sensors.named]
    drawn = draw_unseen(data, config.sensors.splits, config.seed)
    return data, {"named": named or [data], "random": drawn}


def run(config: ConfigDict, workdir: Path) -> dict[str, Any]:
    """Prints the tables, writes the outputs, and returns the contents of `results.json`."""
    data, groups = prepare(config)
    rows, summary = [], []
    for group, splits in groups.items():
        for name in METHODS if splits else ():
            found = [_measure(name, split, config) for split in splits]
            rows += [[group, name, *each] for each in found]
            accuracies = [each[-1] for each in found]
            deviation = np.std(accuracies, ddof=1) if len(found) > 1 else None
            summary.append([group, name, len(found), np.mean(accuracies), deviation])
    first = {"splits": "", "method": ""}
    tables = {
        "splits": Table(first | {"unseen": "", "chosen": "", "per-class accuracy": ".1%"}, rows),
        "summary": Table(first | {"count": "d", "mean": ".1%", "deviation": ".1%"}, summary),
    }
    for title, table in tables.items():
        table.write(workdir, title)
        print(f"{table}\n")
    records = {title: table.records() for title, table in tables.items()}
    return write_results(workdir, "sensors", config, data, tables=records)


def _fit(name: str, data: Dataset, config: ConfigDict) -> tuple[Callable[[Matrix], Any], str]:
    """A function from raw features to rows of `data.attributes`, and what was chosen."""
    make_folds = functools.partial(tuning.make_folds, config)
    if name == "auto":
        tuned, scaling, *_ = choose(data, make_folds, progress=False)
    else:
        scaling = FeatureScaling.learn("none", data)
        tuned = sweep(get_method(name), make_folds(scaling.dataset(data)), progress=False)
    classes = np.flatnonzero(~data.seen)
    candidates = Candidates.of(data.attributes[classes], dtype=tuned.folds.dtype)

    def predict(features: Matrix) -> np.ndarray:
        return classes[tuned.fitted.decide(scaling(features), candidates).predicted]

    return predict, f"{tuned.method.name}, {scaling.kind}"


def _measure(name: str, data: Dataset, config: ConfigDict) -> tuple[str, str, float]:
    """The unseen classes, what was chosen, and the per-class accuracy."""
    with warnings.catch_warnings(action="ignore", category=ZslWarning):  # Once for every split.
        predict, chosen = _fit(name, data, config)
    test = data.test_set()
    names = [data.class_names[each] for each in np.unique(test.labels)]
    shown = ", ".join(names) if len(names) <= 5 else f"{len(names)} classes"
    return shown, chosen, per_class_accuracy(test.labels, predict(test.features))


def _numbers(data: Dataset, names: tuple[str, ...]) -> np.ndarray:
    if isinstance(names, str) or len(set(names)) < 2:
        raise InputError(f"Each of sensors.named must list two classes or more, not {names!r}.")
    for name in names:
        if name not in data.class_names:
            near = suggestion(str(name), data.class_names)
            raise InputError(f"sensors.named has {name!r}, which is no class of the data.{near}")
    numbers = np.array([data.class_names.index(name) for name in names])
    if not np.isin(numbers, data.labels).any():
        raise InputError(f"sensors.named has {names!r}, which have no samples to test on.")
    return numbers


if __name__ == "__main__":
    launch(run, "sensors", prepare)
