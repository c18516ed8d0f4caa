"""Tuning a method by staged, class-wise cross-validation."""

import dataclasses
import functools
import warnings
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import jax
import numpy as np

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.fitted import Fitted, checked_unrotated
from zsl_jax.core.method import Grid, Info, Method, Params, changed_settings, label, lineage
from zsl_jax.data import frames
from zsl_jax.data.dataset import Dataset
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.files import PathLike
from zsl_jax.methods.registry import as_method
from zsl_jax.notebooks import html_table
from zsl_jax.tuning import gradient, grids
from zsl_jax.tuning.checkpoint import Checkpoint
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.kernels import fit_chunk
from zsl_jax.tuning.problems import TrainingSet
from zsl_jax.tuning.rounds import Outcome, Round, Setup, Trial, member
from zsl_jax.tuning.tasks import Classification, Task

_PROBES = 16  # Samples and classes on which the finished fit is checked.


@dataclasses.dataclass(frozen=True)
class Sweep:
    """The result of `sweep`.

    Attributes:
        fitted: the winner, refitted on the whole training set.
        info: how that fit went.
        trials: every grid point of every stage.
        validation: the winner's metrics, averaged over the folds and the seeds.
        out_of_fold: the winner's predictions for the held-out classes.
        fold_fits: the winner as fitted on each fold. These two are of the first seed.
        seed_fits: the winner, refitted on the whole training set from each seed.
        num_fits: how many fits the search took, without those refits.
        edges: the settings whose best value lies on the edge of its grid.
        folds: what it was tuned on. Their cached work lives as long as this result.
    """

    fitted: Fitted
    info: Info
    trials: tuple[Trial, ...]
    validation: dict[str, float]
    out_of_fold: Any
    fold_fits: tuple[Fitted, ...]
    seed_fits: tuple[Fitted, ...]
    num_fits: int
    edges: tuple[str, ...]
    folds: Folds

    @property
    def method(self) -> Method:
        """The method with the winning settings."""
        return self.fitted.method

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each trial: its stage, settings and metrics."""
        rows = [{"stage": trial.stage, **trial.settings, **trial.metrics} for trial in self.trials]
        return frames.pandas().DataFrame(rows)

    def _repr_html_(self) -> str:
        rows = [*self.method.settings().items(), *self.validation.items()]
        title = f"{label(self.method)}: the best of {len(self.trials):,} trials"
        return html_table(title, ("setting or metric", "value"), rows)


def sweep(
    method: Method | str,
    folds: Folds | Dataset,
    grid: Grid | None = None,
    *,
    task: Task | None = None,
    search: Literal["grid", "gradient"] = "grid",
    seeds: int = 1,
    checkpoint: PathLike | None = None,
    chunk_size: int | None = None,
    progress: bool = True,
) -> Sweep:
    """Tunes `method` on `folds`, stage by stage, and refits the winner.

    Leaves are vmapped in chunks, and chunks are shared among all devices and processes. A grid
    point whose fit or scores are not finite is masked, and the rest go on.

    Args:
        method: a name, or a method, which gives the settings that the grid leaves alone.
        folds: the training set. A dataset gets the default `Folds`.
        grid: values to try, by setting. It is the whole grid, whereas `fit`'s replaces single
            axes. By default `method.default_grid()`. An axis overrides the method's own value,
            with a warning if that is not the default.
        task: None to tune for classification, or a `Retrieval` to tune for search.
        search: `grid` tries every point. `gradient` moves each continuous setting between the ends
            of its axis, by gradient steps on the held-out classes' loss. It suits classification.
        seeds: every point is fitted from this many random starts, and judged by their mean.
        checkpoint: a folder that keeps finished chunks, so that an interrupted sweep resumes.
        chunk_size: at most this many points are fitted at once; by default, what memory allows.
        progress: whether to show a progress bar.

    Returns:
        The winner, with every trial and the folds' predictions.
    """
    method = as_method(method)
    folds = Folds(folds) if isinstance(folds, Dataset) else folds
    if not isinstance(folds, Folds):
        raise InputError(f"folds must be a Dataset or its Folds, not a {type(folds).__name__}.")
    task = task or Classification()
    grid = grids.checked(method, method.default_grid() if grid is None else grid)
    if chunk_size is not None and chunk_size < 1:
        raise InputError(f"chunk_size must be positive, not {chunk_size}.")
    if not isinstance(seeds, int | np.integer) or seeds < 1:
        raise InputError(f"seeds must be a whole number of at least 1, not {seeds!r}.")
    check_plan(method, grid, task, search)
    for name, value in changed_settings(method).items():
        if grid.get(name, (value,)) != (value,):
            mend = f"To keep it, give the grid {name!r}: {value!r}."
            _warn(method, f"the grid overrides the setting {name} = {value!r}. {mend}")
    store = Checkpoint(checkpoint, method, grid, task, folds, seeds=int(seeds), search=search)
    tuned = _tune(method, grid, Setup(folds, task, store, chunk_size, progress, seeds, search))
    trials = tuple(trial for outcome in tuned.outcomes for trial in outcome.trials)
    last, best = tuned.outcomes[-1], tuned.method.settings()
    if failures := sum(trial.failed for trial in trials):
        _warn(method, f"{failures} of {len(trials)} grid points failed and were left out.")
    edges = grids.on_edge(grid, best)
    if rising := [name for name in edges if any(name in each.rising for each in tuned.outcomes)]:
        values = ", ".join(f"{name} = {best[name]:g}" for name in rising)
        wider = ",".join(f"{value:g}" for value in grids.widened(grid[rising[0]], best[rising[0]]))
        _warn(
            method,
            f"validation still improves at the grid's edge ({values}). A wider grid may do "
            f"better, such as {rising[0]}={wider} (--grid, or a launcher's --config.grid).",
        )

    def fitted(params: Params, fold: int | None) -> Fitted:
        preprocessing = folds.problem(tuned.method.preparation, fold).preprocessing
        return Fitted(method=tuned.method, params=params, preprocessing=preprocessing)

    samples = np.asarray(folds.data.features[folds.held_out_rows(0)[:_PROBES]], folds.dtype)
    classes = Candidates.of(folds.data.attributes[:_PROBES], dtype=folds.dtype)
    refits = tuple(checked_unrotated(fitted(own, None), samples, classes) for own in tuned.params)
    return Sweep(
        refits[0],
        tuned.info,
        trials,
        last.winner.metrics,
        task.collect(last.fold_outputs[: len(folds)], folds),
        tuple(fitted(last.fold_params[fold], fold) for fold in range(len(folds))),
        refits,
        tuned.num_fits,
        tuple(edges),
        folds,
    )


def fit_untuned(method: Method, dataset: Dataset) -> Fitted:
    """Fits the method with the settings that it has. It needs no folds, so any classes will do."""
    problem, size = TrainingSet(dataset).problem(method.preparation), jax.local_device_count()
    params, _ = member(fit_chunk(method, {}, size, np.uint32(0), problem, None), 0)
    return Fitted(method=method, params=params, preprocessing=problem.preprocessing).unrotated()


def check_plan(method: Method, grid: Grid, task: Task, search: str = "grid") -> None:
    """Refuses, before any work, a stage that is too large or that the task cannot judge."""
    if search not in ("grid", "gradient"):
        raise InputError(f"The search must be grid or gradient, not {search!r}.")
    if search == "gradient" and not isinstance(task, Classification):
        raise InputError("Only classification has a loss to search by gradient. Use the grid.")
    for each in lineage(method):
        for stage in grids.plan(each, grid).values():
            if stage.metric not in (None, *task.metrics):
                raise InputError(
                    f"{label(each)} is tuned by {stage.metric}, which this task lacks."
                )
        grid = grids.inherited(each, grid)


class _Tuned(NamedTuple):
    method: Method
    params: list[Params]  # for each seed
    info: Info
    outcomes: list[Outcome]  # its base's first
    num_fits: int


def _tune(method: Method, grid: Grid, setup: Setup) -> _Tuned:
    """Once for these folds, so that methods share their base. Each checkpoint gets a copy."""
    options = setup.task, setup.seeds, setup.search
    key = tuple(map(type, lineage(method))), repr(method), repr(grid), options
    tuned = setup.folds.once(key, _run_rounds, method, grid, setup)
    for outcome in tuned.outcomes:
        setup.checkpoint.complete(outcome.winner.stage, outcome.table)
    return tuned


def _run_rounds(method: Method, grid: Grid, setup: Setup) -> _Tuned:
    starts: Sequence[Params | None] = [None] * len(setup.cases)
    wholes: Sequence[Params | None] = [None] * setup.seeds
    outcomes, num_fits = [], 0
    if base := method.base():
        before = _tune(base, grids.inherited(method, grid), setup)
        method, wholes = method.with_base(before.method), before.params
        outcomes, num_fits = list(before.outcomes), before.num_fits
        starts = outcomes[-1].fold_params
    stages, descends = grids.plan(method, grid), setup.search == "gradient"
    for index, (name, stage) in enumerate(
        (grids.merge_stages(stages) if descends else stages).items()
    ):
        if descends:
            stage, steps = gradient.descend(setup, name, stage, method, starts)
            num_fits += steps
        fitted = None if index == 0 or stage.grid else outcomes[-1].fold_params
        round_ = Round(setup, name, stage, method, starts, fitted)
        outcomes.append(outcome := round_.run())
        method = method.replace(**outcome.winner.settings)
        if fitted is None:
            refit = functools.partial(round_.refit, outcome.winner)
        if stage.grid or (index == 0 and not base):
            num_fits += len(setup.cases) * len(round_.points)
    params, infos = zip(*(refit(seed, start) for seed, start in enumerate(wholes)), strict=True)
    if not all(info.finite for info in infos):
        raise InputError(f"{label(method)} validated well, but failed on the whole training set.")
    info = infos[0].after(before.info) if base else infos[0]
    return _Tuned(method, list(params), info, outcomes, num_fits)


def _warn(method: Method, message: str) -> None:
    warnings.warn(f"{label(method)}: {message}", ZslWarning, stacklevel=3)
