"""From a config to data, folds and a tuned method."""

import itertools
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
from ml_collections import ConfigDict

from experiments.harness.climbing import climb
from experiments.harness.splits import resplit
from experiments.harness.workdir import output
from zsl_jax import Dataset, Folds, InputError, Method, Sweep, ZslWarning, get_method, load, sweep
from zsl_jax.core.method import Grid
from zsl_jax.data import ClassTable
from zsl_jax.data.class_sets import with_table, without_attributes
from zsl_jax.files import expanded, write_csv
from zsl_jax.tuning import grids
from zsl_jax.tuning.sweep import check_plan
from zsl_jax.tuning.tasks import Classification, Task
from zsl_jax.words.sources import Sources, checked_use


def chosen_methods(
    config: ConfigDict, default: Sequence[str], task: Task | None = None
) -> dict[str, Method]:
    """The config's methods, or else the launcher's. Their grids are checked before any work."""
    methods = {str(name): get_method(str(name)) for name in config.methods or default}
    for name, method in methods.items():
        grid = grids.checked(method, grid_of(config, name))
        check_plan(method, grid, task or Classification(), config.tuning.search)
    return methods


def grid_of(config: ConfigDict, name: str) -> Grid:
    """A method's axes, in an order that does not depend on how the config was written."""
    grid = dict(sorted(config.grid[name].items()))
    return grid | {"subject": (config.data.subject,)} if grid.get("subject") == ("",) else grid


def grid_for(config: ConfigDict, name: str, method: Method) -> Grid:
    """The config's axes, and after them the default ones that a transductive wrapper adds."""
    grid = dict(grid_of(config, name))
    added = method.default_grid() if method.transductive else {}
    return grid | {axis: values for axis, values in added.items() if axis not in grid}


def load_data(config: ConfigDict) -> Dataset:
    """The dataset, with the vectors of any texts that are used as part of its signatures."""
    data, use = load_table(config), checked_use(config.data.use)
    if use == ("attributes",):
        return data
    table = ClassTable.of(data)
    table = table if "attributes" in use else without_attributes(table)
    sources = Sources.of(table, use, config.data.subject, data.backbone, None)
    return with_table(data, sources.extend(table))


def load_table(config: ConfigDict) -> Dataset:
    """The dataset in the config's split, which must have something to test on."""
    if not config.data.path:
        raise InputError("This config needs data: add --config.data.path=DIR.")
    data = load(config.data.path, split=config.data.split)
    if not len(data.test_set()):
        raise InputError(f"{config.data.path}: has no labelled test samples of unseen classes.")
    return resplit(data, config)


def make_folds(config: ConfigDict, data: Dataset, **options: Any) -> Folds:
    """The folds that the config asks for; `options` override arguments of `Folds`."""
    if config.tuning.dtype not in ("float32", "float64"):
        raise InputError(f"tuning.dtype must be float32 or float64, not {config.tuning.dtype!r}.")
    if (size := config.tuning.chunk_size) is not None and size < 1:
        raise InputError(f"tuning.chunk_size must be positive, not {size}.")
    asked = {
        "seed": config.seed,
        "sample_attributes": config.data.sample_attributes,
        "max_rank": config.tuning.max_rank,
        "max_validation": config.tuning.max_validation,
        "dtype": config.tuning.dtype,
    }
    if pattern := config.tuning.validation_classes:
        asked["validation_classes"] = _read_class_lists(expanded(pattern))
    return Folds(data, config.tuning.folds, **asked | options)


def _read_class_lists(pattern: Path) -> list[list[str]]:
    """The names in each file that matches, one a line."""
    if not (paths := sorted(pattern.parent.glob(pattern.name))):
        raise InputError(f"{pattern}: matches no file of validation classes.")
    try:
        files = [path.read_text(encoding="utf-8-sig").splitlines() for path in paths]
    except (OSError, UnicodeError) as error:
        raise InputError(f"{pattern}: must match text files of class names ({error}).") from error
    return [[line.strip() for line in lines if line.strip()] for lines in files]


def tune(
    name: str,
    method: Method,
    grid: Grid,
    folds: Folds,
    config: ConfigDict,
    workdir: Path,
    task: Task | None = None,
) -> Sweep:
    """Sweeps with a checkpoint in the workdir, and writes `sweep/NAME.csv`."""
    first = jax.process_index() == 0

    def run(method: Method, grid: Grid, folder: str = name) -> Sweep:
        checkpoint, size = output(workdir, f"checkpoints/{folder}"), config.tuning.chunk_size
        options = {"task": task, "search": config.tuning.search, "chunk_size": size}
        return sweep(method, folds, grid, checkpoint=checkpoint, progress=first, **options)

    if config.climb:
        folders = (f"{name}-{number}" for number in itertools.count(1))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*(grid's edge|grid overrides)", ZslWarning)
            tuned = climb(method, grid, lambda own, axes: run(own, axes, next(folders)))
    else:
        tuned = run(method, grid)
    axes = list(dict.fromkeys(axis for trial in tuned.trials for axis in trial.settings))
    rows = (
        [trial.stage, *map(trial.settings.get, axes), *trial.metrics.values(), trial.failed]
        + [value for by_seed in trial.fold_metrics.values() for value in by_seed[0]]
        for trial in tuned.trials
    )
    if first:
        header = ["stage", *axes, *tuned.validation, "failed"]
        header += [f"{metric}, fold {n}" for metric in tuned.validation for n in range(len(folds))]
        write_csv(output(workdir, f"sweep/{name}.csv"), header, rows)
    return tuned
