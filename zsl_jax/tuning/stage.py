"""One stage of tuning: every grid point on every fold."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from tqdm import tqdm

from zsl_jax.errors import InputError
from zsl_jax.interface.method import Grid, Method, Params, Stage
from zsl_jax.threads import run_all
from zsl_jax.tuning import devices, grids
from zsl_jax.tuning.checkpoint import Checkpoint
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.group import Group
from zsl_jax.tuning.tasks import MINIMISED, Task


class Trial(NamedTuple):
    """A grid point's metrics, averaged over the folds. They are NaN if it failed on any."""

    stage: str
    settings: grids.Point
    metrics: dict[str, float]

    @property
    def failed(self) -> bool:
        return bool(np.isnan(list(self.metrics.values())).any())


class Winner(NamedTuple):
    """A stage's best grid point."""

    trial: Trial
    group: Group
    point: int  # in the group
    fold_params: list[Params]
    fold_outputs: list[Any]


class _Result(NamedTuple):
    """A chunk on a fold."""

    metrics: np.ndarray  # [points, scorings, metrics]
    params: Params
    outputs: Any


@dataclasses.dataclass(frozen=True)
class StageRunner:
    """What all stages of a sweep share."""

    folds: Folds
    task: Task
    checkpoint: Checkpoint
    chunk_size: int | None
    progress: bool

    def run(
        self,
        label: str,
        method: Method,
        stage: Stage,
        starts: Sequence[Params | None],
        fitted: Sequence[Params] | None = None,
    ) -> tuple[list[Trial], Winner]:
        """Fits from `starts`, or only scores if the folds' params are already `fitted`."""
        fixed, leaves = grids.split(method, stage.grid)
        groups = [
            Group(method.replace(**point), leaves, self.folds, starts)
            for point in grids.points(fixed)
        ]
        for group in groups:
            self.folds.problems(group.method.preparation)
        if fitted is None:
            list(run_all(lambda group: group.compile(self.chunk_size), groups))
        values, kept = self._measure(label, groups, stage, fitted)
        settings = grids.points({**fixed, **leaves, **stage.scoring})
        trials = [
            Trial(label, point, dict(zip(self.task.metrics, row.tolist(), strict=True)))
            for point, row in zip(settings, values.reshape(len(settings), -1), strict=True)
        ]
        if np.isnan(values).all():
            raise InputError(
                f"Every grid point of {label} failed, giving values that are not finite. "
                "Try positive ridges and weights, and see that the features and attributes vary."
            )
        best, scoring = np.unravel_index(self._losses(values, stage).argmin(), values.shape[:2])
        group, point = groups[best // len(groups[0].points)], int(best % len(groups[0].points))
        if best not in kept:  # It came from the checkpoint or from another process.
            jobs = [(group, [point], fold) for fold in range(len(self.folds))]
            results = run_all(lambda job: self._job(*job, stage.scoring, fitted), jobs)
            kept = {int(best): [_member(result, 0) for result in results]}
        return trials, Winner(
            trials[best * values.shape[1] + scoring],
            group,
            point,
            [params for params, _ in kept[int(best)]],
            [jax.tree.map(lambda x: x[scoring], outputs) for _, outputs in kept[int(best)]],
        )

    def _measure(
        self, label: str, groups: list[Group], stage: Stage, fitted: Sequence[Params] | None
    ) -> tuple[np.ndarray, dict[int, list[Any]]]:
        """Metrics [points, scorings, metrics], and the best computed point's fits and outputs."""
        folds, each = range(len(self.folds)), len(groups[0].points)
        chunks = [
            (group, chunk, [number * each + index for index in chunk])
            for number, group in enumerate(groups)
            for chunk in group.chunks()
        ]
        shape = len(grids.points(stage.scoring)), len(self.task.metrics)
        mine, done = devices.own_share(chunks), self.checkpoint.load(label, shape)
        todo = [chunk for chunk in mine if not done.keys() >= set(chunk[2])]
        jobs = [(group, chunk, fold) for group, chunk, _ in todo for fold in folds]
        results = run_all(lambda job: self._job(*job, stage.scoring, fitted), jobs)
        kept: dict[int, list[Any]] = {}
        least = np.inf
        total = len(folds) * sum(len(chunk) for _, chunk, _ in todo)
        with tqdm(total=total, desc=label, unit="fit", disable=not self.progress) as bar:
            for _, _, numbers in todo:
                per_fold = []
                for result in itertools.islice(results, len(folds)):
                    per_fold.append(result)
                    bar.update(len(numbers))
                mean = np.mean([result.metrics for result in per_fold], axis=0)
                finished = dict(zip(numbers, mean, strict=True))
                self.checkpoint.save(label, finished)
                done |= finished
                if (losses := self._losses(mean, stage).min(axis=1)).min() < least:
                    least, slot = losses.min(), int(losses.argmin())
                    kept = {numbers[slot]: [_member(result, slot) for result in per_fold]}
        results.close()
        values = np.zeros((len(groups) * each, *shape))
        for _, _, numbers in mine:
            values[numbers] = [done[number] for number in numbers]
        return devices.sum_over_processes(values), kept

    def _job(
        self,
        group: Group,
        chunk: Sequence[int],
        fold: int,
        scoring: Grid,
        fitted: Sequence[Params] | None,
    ) -> _Result:
        if fitted is None:
            problem = self.folds.problem(group.method.preparation, fold)
            params, info = group.fit(chunk, problem, group.starts[fold])
            finite = np.asarray(info.finite)
        else:
            params = jax.tree.map(
                lambda x: np.broadcast_to(x, (group.size, *x.shape)), fitted[fold]
            )
            finite = np.ones(group.size, bool)
        outputs = group.validate(chunk, params, scoring, self.task, fold)
        scorings = len(grids.points(scoring))
        metrics = np.full((len(chunk), scorings, len(self.task.metrics)), np.nan)
        arrays, structure = jax.tree.flatten(outputs)
        for where in np.ndindex(len(chunk), scorings):
            own = [array[where] for array in arrays]
            if finite[where[0]] and all(np.isfinite(array).all() for array in own):
                metrics[where] = self.task.measure(
                    jax.tree.unflatten(structure, own), self.folds, fold
                )
        return _Result(metrics, params, outputs)

    def _losses(self, values: np.ndarray, stage: Stage) -> np.ndarray:
        """The stage's metric, signed so that less is better, and infinite for a failure."""
        metric = stage.metric or self.task.metrics[0]
        signed = values[..., self.task.metrics.index(metric)] * (1 if metric in MINIMISED else -1)
        return np.where(np.isnan(values).any(axis=-1), np.inf, signed)


def _member(result: _Result, slot: int) -> tuple[Params, Any]:
    """One point's params and outputs, copied so that the chunk's can be freed."""
    return jax.tree.map(lambda x: np.array(np.asarray(x)[slot]), (result.params, result.outputs))
