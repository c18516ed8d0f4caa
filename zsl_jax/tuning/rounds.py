"""A round of a sweep: fitting one stage's grid points in chunks, and choosing the winner."""

import contextlib
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from tqdm import tqdm

from zsl_jax.core.method import Info, Method, Params, Stage
from zsl_jax.errors import InputError
from zsl_jax.sizes import even_size, round_up
from zsl_jax.threads import run_all
from zsl_jax.tuning import devices
from zsl_jax.tuning.checkpoint import Checkpoint
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.grids import Point, points, split
from zsl_jax.tuning.kernels import fit_chunk, slice_chunk, validate_chunk
from zsl_jax.tuning.tasks import MINIMISED, Task, fold_inputs

# Points a device fits at once. A CPU gains nothing from more, an accelerator does.
_CPU_POINTS, _ACCELERATOR_POINTS = 8, 128
_CPU_BYTES = 1 << 30
_WORTHWHILE = 0.005  # Half a point of accuracy, or as much of another metric.


class NoFiniteFitError(InputError):
    """Every grid point of a round failed."""


class Trial(NamedTuple):
    """A grid point's metrics, averaged over folds and seeds. They are NaN if it failed on any.

    Attributes:
        stage: the name of the stage that tried it.
        settings: the point's values, by setting.
        metrics: its validation results, by name.
        fold_metrics: the [seeds][folds] values behind each of those means.
    """

    stage: str
    settings: Point
    metrics: dict[str, float]
    fold_metrics: dict[str, list[list[float]]]

    @property
    def failed(self) -> bool:
        return bool(np.isnan(list(self.metrics.values())).any())


class Setup(NamedTuple):
    """What all rounds of a sweep share: the arguments of `sweep`."""

    folds: Folds
    task: Task
    checkpoint: Checkpoint
    chunk_size: int | None
    progress: bool
    seeds: int
    search: str

    @property
    def cases(self) -> range:
        """Every fit of a grid point. Case seed · folds + fold is that fold from that seed."""
        return range(self.seeds * len(self.folds))

    def seed(self, number: int) -> np.uint32:
        """They count up from that of the folds."""
        return np.uint32((self.folds.seed + number) % 2**32)


class Outcome(NamedTuple):
    """A finished round."""

    table: np.ndarray  # [points, the mean and then each case, scorings, metrics]
    trials: list[Trial]
    winner: Trial
    rising: set[str]  # the settings whose last step, up to the winner, gained enough to matter
    fold_params: list[Params]  # for each case, as are the outputs
    fold_outputs: list[Any]


class Round:
    """Runs one stage's points, which are known by their numbers.

    Args:
        starts: each case's params of the method's base, if it has one.
        fitted: each case's finished params, if the round only tries score-time settings.
    """

    def __init__(
        self,
        setup: Setup,
        label: str,
        stage: Stage,
        method: Method,
        starts: Sequence[Params | None],
        fitted: Sequence[Params] | None,
    ) -> None:
        self.label, self.points = label, points(stage.grid)
        self._setup, self._stage, self._method = setup, stage, method
        self._starts, self._fitted = starts, fitted
        self._metric = stage.metric or setup.task.metrics[0]
        leaves = split(method, stage.grid)[1]
        self._swept = [name for name, values in leaves.items() if len(values) > 1]
        # Each run of points shares its static settings.
        self._runs = _cut(range(len(self.points)), len(points(leaves)))
        self.size = 1 if fitted else self._agreed_size()

    def run(self) -> Outcome:
        """Measures this process's share of the chunks that the checkpoint lacks, and chooses."""
        checkpoint, cases = self._setup.checkpoint, self._setup.cases
        shape = 1 + len(cases), len(points(self._stage.scoring)), len(self._setup.task.metrics)
        mine = devices.own_share([chunk for run in self._runs for chunk in _cut(run, self.size)])
        done = checkpoint.load(self.label, shape)
        missing = [numbers for numbers in mine if not done.keys() >= set(numbers)]
        jobs = list(itertools.product(missing, cases))
        results = run_all(lambda job: self.measure(*job), jobs)
        total = sum(len(numbers) for numbers, _ in jobs)
        least, kept = np.inf, {}  # The best point's fits are kept, so that none is redone.
        bar = tqdm(total=total, desc=self.label, unit="fit", disable=not self._setup.progress)
        with bar, contextlib.closing(results):
            for numbers in missing:
                per_fold = []
                for result in itertools.islice(results, len(cases)):
                    per_fold.append(result)
                    bar.update(len(numbers))
                each = [metrics for metrics, _, _ in per_fold]
                table = np.stack([np.mean(each, axis=0), *each], axis=1)
                checkpoint.save(self.label, finished := dict(zip(numbers, table, strict=True)))
                done |= finished
                if (losses := self._losses(table[:, 0]).min(axis=1)).min() < least:
                    least, slot = losses.min(), int(losses.argmin())
                    kept = {numbers[slot]: member(per_fold, slot)}
        rows = {number: done[number] for numbers in mine for number in numbers}
        return self._choose(devices.join_rows(rows, (len(self.points), *shape)), kept)

    def measure(self, numbers: Sequence[int], case: int) -> tuple[np.ndarray, Params, Any]:
        """Fits a chunk on a case's fold, and validates it with every scoring.

        Returns:
            [points, scorings, metrics] with NaN for a failure, the params and the task's outputs.
        """
        folds, task = self._setup.folds, self._setup.task
        seed, fold = divmod(case, len(folds))
        arguments = self._arguments(numbers, self.size, seed, fold, self._starts[case])
        method, swept, size, *_ = arguments
        if self._fitted:
            params = jax.tree.map(lambda x: np.stack([x] * size), self._fitted[case])
            finite = np.ones(size, bool)
        else:
            params, info = fit_chunk(*arguments)
            finite = np.asarray(info.finite)
        static, leaves = split(method, self._stage.scoring)
        methods = [method.replace(**point) for point in points(static)]
        scoring = [{name: np.array(values, folds.dtype)} for name, values in leaves.items()]
        inputs = fold_inputs(task, folds, fold, method.preparation)
        outputs = jax.device_get(validate_chunk(methods, swept, params, scoring, inputs, task))
        arrays, structure = jax.tree.flatten(outputs)
        metrics = np.full((len(numbers), arrays[0].shape[1], len(task.metrics)), np.nan)
        for where in np.ndindex(metrics.shape[:2]):
            own = [array[where] for array in arrays]
            if finite[where[0]] and all(np.isfinite(array).all() for array in own):
                metrics[where] = task.measure(jax.tree.unflatten(structure, own), folds, fold)
        return metrics, params, outputs

    def refit(self, winner: Trial, seed: int, start: Params | None) -> tuple[Params, Info]:
        """Fits the winner on the whole training set."""
        number = self.points.index({name: winner.settings[name] for name in self._stage.grid})
        reads = self._method.replace(**winner.settings).preparation.reads
        # A shorter chunk compiles again. Screening does anyway, and batch training costs more.
        size = 1 if self._setup.folds.max_rank is not None or reads == "samples" else self.size
        return member(fit_chunk(*self._arguments([number], size, seed, None, start)), 0)

    def _choose(self, table: np.ndarray, kept: dict[int, Any]) -> Outcome:
        """Takes the metrics of all points, whoever measured them."""
        if np.isnan(table[:, 0]).all():
            raise NoFiniteFitError(
                f"Every grid point of {self.label} failed, giving values that are not finite. "
                "Try positive ridges and weights, and see that the features and attributes vary."
            )
        settings, losses = (
            points({**self._stage.grid, **self._stage.scoring}),
            self._losses(table[:, 0]),
        )
        names, trials = self._setup.task.metrics, []
        by_trial = table.transpose(0, 2, 3, 1).reshape(len(settings), len(names), -1)
        for point, rows in zip(settings, by_trial, strict=True):
            means, each = rows[:, 0], rows[:, 1:].reshape(len(names), self._setup.seeds, -1)
            named = (dict(zip(names, values.tolist(), strict=True)) for values in (means, each))
            trials.append(Trial(self.label, point, *named))
        best, rising = int(losses.argmin()), set()
        for name, value in settings[best].items():
            others = losses.ravel()[[point[name] != value for point in settings]]
            if _WORTHWHILE < others.min(initial=np.inf) - losses.min() < np.inf:
                rising.add(name)
        number, scoring = divmod(best, table.shape[2])
        if (per_fold := kept.get(number)) is None:  # From a checkpoint or another process.
            again = run_all(lambda case: self.measure([number], case), self._setup.cases)
            per_fold = member(list(again), 0)
        _, params, outputs = map(list, zip(*per_fold, strict=True))
        return Outcome(table, trials, trials[best], rising, params, member(outputs, scoring))

    def _losses(self, table: np.ndarray) -> np.ndarray:
        """The round's metric, signed so that less is better, and infinite for a failure."""
        values = table[..., self._setup.task.metrics.index(self._metric)]
        signed = values if self._metric in MINIMISED else -values
        return np.where(np.isnan(table).any(axis=-1), np.inf, signed)

    def _agreed_size(self) -> int:
        """The largest chunk that every process has memory for. Finding it compiles the fit."""
        each = _CPU_POINTS if jax.default_backend() == "cpu" else _ACCELERATOR_POINTS
        most = self._setup.chunk_size or each * jax.local_device_count()
        for run in self._runs:
            self._setup.folds.problems(self._method.replace(**self.points[run[0]]).preparation)
        sizes = run_all(lambda run: self._largest_size(run, most), self._runs)
        return devices.least_of_processes(min(sizes))

    def _largest_size(self, run: range, most: int) -> int:
        size, count = even_size(len(run), most), jax.local_device_count()
        traced = fit_chunk.trace(*self._arguments(run, size, 0, 0, self._starts[0]))
        memory = traced.lower().compile().memory_analysis()
        if memory is None or size <= count:
            return size
        # A chunk's params on all folds are kept until it is known whether it holds the winner.
        needed = memory.temp_size_in_bytes + len(self._setup.cases) * memory.output_size_in_bytes
        if needed <= _budget():
            return size
        return self._largest_size(run, max(1, size // count * _budget() // needed) * count)

    def _arguments(
        self, numbers: Sequence[int], size: int, seed: int, fold: int | None, start: Params | None
    ) -> tuple[Any, ...]:
        """Those of `fit_chunk`. Points repeat to fill it, since a shorter one compiles again."""
        folds, size = self._setup.folds, round_up(size, jax.local_device_count())
        chunk = [self.points[number] for number in np.resize(numbers, size)]
        method = jax.tree.map(folds.dtype.type, self._method.replace(**chunk[0]))
        swept = {n: np.array([point[n] for point in chunk], folds.dtype) for n in self._swept}
        problem = folds.problem(method.preparation, fold)
        return method, swept, size, self._setup.seed(seed), problem, start


def _cut(numbers: range, size: int) -> list[range]:
    return [numbers[start : start + size] for start in range(0, len(numbers), size)]


def member(arrays: Any, slot: int) -> Any:
    """One entry of a pytree's first axis, copied to the host so that the rest can be freed."""
    leaves, structure = jax.tree.flatten(arrays)
    on_device = {number: leaf for number, leaf in enumerate(leaves) if isinstance(leaf, jax.Array)}
    sliced = jax.device_get(slice_chunk(on_device, np.int32(slot))) if on_device else {}
    entries = (sliced[n] if n in sliced else leaf[slot] for n, leaf in enumerate(leaves))
    return jax.tree.unflatten(structure, map(np.array, entries))


def _budget() -> int:
    """The bytes that a chunk may take on one device."""
    statistics = jax.local_devices()[0].memory_stats() or {}
    return statistics["bytes_limit"] // 4 if "bytes_limit" in statistics else _CPU_BYTES
