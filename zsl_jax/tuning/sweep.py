"""Tuning a method by staged, class-wise cross-validation."""

import dataclasses
import warnings
from typing import Any, NamedTuple

import jax
import numpy as np

from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.files import PathLike
from zsl_jax.interface.fitted import Fitted
from zsl_jax.interface.method import Grid, Info, Method, Params
from zsl_jax.tuning import grids
from zsl_jax.tuning.checkpoint import Checkpoint
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.stage import StageRunner, Trial
from zsl_jax.tuning.tasks import Classification, Task


@dataclasses.dataclass(frozen=True)
class Sweep:
    """The result of `sweep`.

    Attributes:
        fitted: the winner, refitted on the whole training set.
        info: how that fit went.
        trials: every grid point of every stage.
        validation: the winner's metrics, averaged over the folds.
        out_of_fold: the winner's predictions for the held-out classes.
        fold_fits: the winner as fitted on each fold.
        num_fits: the grid points that needed a fit, times the folds.
        edges: the settings whose best value lies on the edge of its grid.
        folds: what it was tuned on. Their cached work lives as long as this result.
    """

    fitted: Fitted
    info: Info
    trials: tuple[Trial, ...]
    validation: dict[str, float]
    out_of_fold: Any
    fold_fits: tuple[Fitted, ...]
    num_fits: int
    edges: tuple[str, ...]
    folds: Folds

    @property
    def method(self) -> Method:
        """The method with the winning settings."""
        return self.fitted.method


def sweep(
    method: Method,
    folds: Folds,
    grid: Grid | None = None,
    *,
    task: Task | None = None,
    checkpoint: PathLike | None = None,
    chunk_size: int | None = None,
    progress: bool = True,
) -> Sweep:
    """Tunes `method` on `folds`, stage by stage, and refits the winner.

    Leaves are vmapped in chunks, and chunks are shared among all devices and processes. A grid
    point whose fit or scores are not finite is masked, and the rest go on.

    Args:
        method: gives the settings that the grid leaves alone.
        folds: the training set.
        grid: values to try, by setting. It is the whole grid, whereas `fit`'s replaces single
            axes. By default `method.default_grid()`, whose axes override the method's values.
        task: None to tune for classification, or a `Retrieval` to tune for search.
        checkpoint: a folder that keeps finished chunks, so that an interrupted sweep resumes.
        chunk_size: at most this many points are fitted at once; by default, what memory allows.
        progress: whether to show a progress bar.
    """
    task = task or Classification()
    grid = grids.checked(method, method.default_grid() if grid is None else grid)
    if chunk_size is not None and chunk_size < 1:
        raise InputError(f"chunk_size must be positive, not {chunk_size}.")
    identity = {} if checkpoint is None else _identity(method, grid, task, folds)
    runner = StageRunner(folds, task, Checkpoint(checkpoint, identity), chunk_size, progress)
    tuned = _tune(method, grid, runner)
    failures = sum(trial.failed for trial in tuned.trials)
    edges, best = grids.on_edge(grid, tuned.method.settings()), tuned.method.settings()
    if failures:
        _warn(method, f"{failures} of {len(tuned.trials)} grid points failed and were left out.")
    if edges:
        values = ", ".join(f"{name} = {best[name]:g}" for name in edges)
        _warn(method, f"the winner lies on the grid's edge ({values}). A wider grid may do better.")

    def fitted(params: Params, fold: int | None) -> Fitted:
        preprocessing = folds.problem(tuned.method.preparation, fold).preprocessing
        return Fitted(method=tuned.method, params=params, preprocessing=preprocessing)

    return Sweep(
        fitted(tuned.params, None).unrotated(),
        tuned.info,
        tuned.trials,
        tuned.validation,
        task.collect(tuned.fold_outputs, folds),
        tuple(fitted(params, fold) for fold, params in enumerate(tuned.fold_params)),
        tuned.num_fits,
        tuple(edges),
        folds,
    )


class _Tuned(NamedTuple):
    method: Method
    params: Params
    info: Info
    trials: tuple[Trial, ...]
    validation: dict[str, float]
    fold_params: list[Params]
    fold_outputs: list[Any]
    num_fits: int


def _tune(method: Method, grid: Grid, runner: StageRunner) -> _Tuned:
    key: Any = "tuned", type(method), repr(method), repr(grid), runner.task
    return runner.folds.cached(key, lambda: _run_stages(method, grid, runner))


def _run_stages(method: Method, grid: Grid, runner: StageRunner) -> _Tuned:
    folds, base = runner.folds, method.base()
    inherited = {name: values for name, values in grid.items() if base and name in base.settings()}
    stages = grids.plan(method, {name: grid[name] for name in grid if name not in inherited})
    if unmeasured := {stage.metric for stage in stages} - {None, *runner.task.metrics}:
        raise InputError(f"{_label(method)} is tuned by {unmeasured.pop()}, which this task lacks.")
    before = base and _tune(base, inherited, runner)
    starts = before.fold_params if before else [None] * len(folds)
    trials, num_fits = (before.trials, before.num_fits) if before else ((), 0)
    method = method.with_base(before.method) if before else method
    winner = None
    for number, stage in enumerate(stages, 1):
        label = _label(method) + (f"-{number}" if len(stages) > 1 else "")
        fitted = None if winner is None or stage.grid else winner.fold_params
        tried, winner = runner.run(label, method, stage, starts, fitted)
        method, trials = method.replace(**winner.trial.settings), (*trials, *tried)
        if fitted is None:
            last_fit = winner
            num_fits += len(folds) * len(grids.points(stage.grid)) * (bool(stage.grid) or not base)
    assert winner is not None
    whole = folds.problem(method.preparation)
    group = last_fit.group
    # A shorter chunk compiles again. Screening does so anyway, and training on batches costs more.
    if folds.max_rank is not None or method.preparation.reads == "samples":
        group.size = group.mesh.size
    chunk = group.fit([last_fit.point], whole, before.params if before else None)
    params, info = jax.tree.map(lambda array: np.array(np.asarray(array)[0]), chunk)
    if not info.finite:
        raise InputError(f"{_label(method)} validated well, but failed on the whole training set.")
    return _Tuned(
        method,
        params,
        info,
        trials,
        winner.trial.metrics,
        winner.fold_params,
        winner.fold_outputs,
        num_fits,
    )


def _identity(method: Method, grid: Grid, task: Task, folds: Folds) -> dict[str, Any]:
    """What a checkpoint must match. The order of a grid's axes numbers its points, so it counts."""
    return {
        "method": _labels(method),
        "settings": dict(sorted(method.settings().items())),
        "grid": grid,
        "task": task.identity(),
        **folds.identity(),
    }


def _labels(method: Method) -> list[str]:
    """Of the method, and of those that it builds on."""
    base = method.base()
    return [_label(method), *(_labels(base) if base else ())]


def _label(method: Method) -> str:
    own = vars(type(method))
    return own.get("name") or own.get("wrapper_name") or type(method).__name__


def _warn(method: Method, message: str) -> None:
    warnings.warn(f"{_label(method)}: {message}", ZslWarning, stacklevel=3)
