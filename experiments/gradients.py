"""Tuning by gradient beside tuning on the grid: what each costs, and what it reaches.

python -m experiments.gradients --config=cub --config.data.path=DIR --workdir=OUT
"""

import copy
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.harness import tuning
from experiments.harness.classification import Scored
from experiments.harness.launch import launch
from experiments.harness.results import write_results
from experiments.harness.tables import Table
from zsl_jax import Candidates, Dataset, Folds, Method, Params, Sweep, selective
from zsl_jax.compiling import jit
from zsl_jax.tuning.tasks import held_out

METHODS = ("prototypes", "lad")


def prepare(config: ConfigDict) -> tuple[dict[str, Method], Dataset, Folds]:
    """Reads and checks the inputs."""
    methods, data = tuning.chosen_methods(config, METHODS), tuning.load_data(config)
    return methods, data, tuning.make_folds(config, data)


def run(config: ConfigDict, workdir: Path) -> dict[str, Any]:
    """Prints the table, writes the outputs, and returns the contents of `results.json`."""
    (methods, data, folds), own, rows = prepare(config), copy.deepcopy(config), []
    for name, method in methods.items():
        folds.problems(method.preparation)  # Both searches share this work.
        for search in ("grid", "gradient"):
            own.tuning.search, start = search, time.process_time()
            grid = tuning.grid_of(config, name)
            tuned = tuning.tune(f"{name}-{search}", method, grid, folds, own, workdir)
            costs = tuned.num_fits, time.process_time() - start
            validation = validation_loss(tuned), tuned.validation["per_class_accuracy"]
            test = Scored.of(tuned.fitted, data).record()["per_class_accuracy"]
            rows.append((name, search, *costs, *validation, test))
    columns = {"method": "", "search": "", "fits": "d", "CPU seconds": ".0f"}
    table = Table(columns | {"validation loss": ".4f", "validation": ".1%", "test": ".1%"}, rows)
    table.write(workdir, "table")
    print(table)
    return write_results(workdir, "gradients", config, data, table=table.records())


def validation_loss(tuned: Sweep) -> float:
    """The winner's cross-entropy on the held-out classes, averaged over the folds."""
    losses = []
    for fold, fitted in enumerate(tuned.fold_fits):
        features, candidates, labels = held_out(tuned.folds, fold, tuned.method.preparation)
        scores = _score(tuned.method, fitted.params, features, candidates)
        losses.append(selective.cross_entropy(scores, labels))
    return float(np.mean(losses))


@jit
def _score(
    method: Method, params: Params, features: jax.Array, candidates: Candidates
) -> jax.Array:
    return method.score(params, features, candidates)


if __name__ == "__main__":
    launch(run, "gradients", prepare)
