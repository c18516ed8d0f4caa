"""Fitting and validating a round's grid points, in chunks that fit in memory."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from zsl_jax.core.method import Info, Method, Params
from zsl_jax.sizes import even_size, round_up
from zsl_jax.threads import run_all
from zsl_jax.tuning import devices
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.grids import Round, points
from zsl_jax.tuning.kernels import Chunk, Scorings, fit_chunk, validate_chunk
from zsl_jax.tuning.tasks import Task, fold_inputs

# Points a device fits at once. A CPU gains nothing from more, an accelerator does.
_CPU_POINTS, _ACCELERATOR_POINTS = 8, 128
_CPU_BYTES = 1 << 30


class Measured(NamedTuple):
    """Some points on one fold. Each array's first axis runs over the points."""

    metrics: np.ndarray  # [points, scorings, metrics], NaN for a failure
    params: Params
    outputs: Any  # the task's, whose second axis runs over the scorings


class Fitter:
    """Runs one round's points, which are known by their numbers.

    Args:
        starts: each fold's params of the method's base, if it has one.
        fitted: each fold's finished params, if the round only tries score-time settings.
        most: at most this many points are fitted at once.
    """

    def __init__(
        self,
        method: Method,
        round_: Round,
        folds: Folds,
        task: Task,
        starts: Sequence[Params | None],
        fitted: Sequence[Params] | None,
        most: int | None,
    ) -> None:
        self.round, self.folds, self.task = round_, folds, task
        self.points = points(round_.fit.grid)
        self._method, self._starts, self._fitted = method, starts, fitted
        self._mesh, self._key = devices.local_mesh(), jax.random.key(folds.seed)
        self._alike = len(points(round_.fit.leaves))  # Points that share their static settings.
        self._firsts = range(0, len(self.points), self._alike)
        self.size = 1 if fitted else self._agreed_size(most)

    def chunks(self) -> list[range]:
        """The points' numbers, a chunk at a time. They are the same in every process."""
        runs = [range(first, first + self._alike) for first in self._firsts]
        starts = range(0, self._alike, self.size)
        return [run[start : start + self.size] for run in runs for start in starts]

    def measure(self, numbers: Sequence[int], fold: int) -> Measured:
        """Fits a chunk on a fold, and validates it with every scoring."""
        chunk = self._chunk(numbers, self.size)
        if self._fitted:
            slots = len(chunk.slots)
            params = jax.tree.map(
                lambda x: np.broadcast_to(x, (slots, *x.shape)), self._fitted[fold]
            )
            finite = np.ones(slots, bool)
        else:
            params, info = fit_chunk(*self._arguments(chunk, fold, self._starts[fold]))
            finite = np.asarray(info.finite)
        scorings = Scorings.of(self.round.scoring, self.folds.dtype)
        inputs = fold_inputs(self.task, self.folds, fold, chunk.method.preparation)
        outputs = validate_chunk(chunk, params, scorings, inputs, self.task, self._mesh)
        outputs = jax.device_get(outputs)
        return Measured(self._metrics(outputs, finite[: len(numbers)], fold), params, outputs)

    def refit(self, number: int, start: Params | None) -> tuple[Params, Info]:
        """Fits one point on the whole training set."""
        reads = self._chunk([number], 1).method.preparation.reads
        # A shorter chunk compiles again. Screening does anyway, and batch training costs more.
        alone = self.folds.max_rank is not None or reads == "samples"
        chunk = self._chunk([number], 1 if alone else self.size)
        return member(fit_chunk(*self._arguments(chunk, None, start)), 0)

    def _metrics(self, outputs: Any, finite: np.ndarray, fold: int) -> np.ndarray:
        arrays, structure = jax.tree.flatten(outputs)
        shape = len(finite), arrays[0].shape[1]
        metrics = np.full((*shape, len(self.task.metrics)), np.nan)
        for where in np.ndindex(shape):
            own = [array[where] for array in arrays]
            if finite[where[0]] and all(np.isfinite(array).all() for array in own):
                single = jax.tree.unflatten(structure, own)
                metrics[where] = self.task.measure(single, self.folds, fold)
        return metrics

    def _agreed_size(self, most: int | None) -> int:
        """The largest chunk that every process has memory for. Finding it compiles the fit."""
        on_cpu = jax.default_backend() == "cpu"
        most = most or self._mesh.size * (_CPU_POINTS if on_cpu else _ACCELERATOR_POINTS)
        for first in self._firsts:
            self.folds.problems(self._chunk([first], 1).method.preparation)
        sizes = run_all(lambda first: self._largest_size(first, most), self._firsts)
        return devices.least_of_processes(min(sizes))

    def _largest_size(self, first: int, most: int) -> int:
        size = even_size(self._alike, most)
        arguments = self._arguments(self._chunk([first], size), 0, self._starts[0])
        memory = fit_chunk.trace(*arguments).lower().compile().memory_analysis()
        if memory is None or size <= self._mesh.size:
            return size
        # A chunk's params on all folds are kept until it is known whether it holds the winner.
        needed = memory.temp_size_in_bytes + len(self.folds) * memory.output_size_in_bytes
        if needed <= _budget():
            return size
        each_device = max(1, size // self._mesh.size * _budget() // needed)
        return self._largest_size(first, each_device * self._mesh.size)

    def _chunk(self, numbers: Sequence[int], size: int) -> Chunk:
        """Repeats points to fill the chunk, since a shorter one would compile again."""
        padded = np.resize(numbers, round_up(size, self._mesh.size))
        swept = [name for name, values in self.round.fit.leaves.items() if len(values) > 1]
        return Chunk.of(self._method, [self.points[n] for n in padded], swept, self.folds.dtype)

    def _arguments(self, chunk: Chunk, fold: int | None, start: Params | None) -> tuple[Any, ...]:
        problem = self.folds.problem(chunk.method.preparation, fold)
        return chunk, self._key, problem, start, self._mesh


def member(arrays: Any, slot: int) -> Any:
    """One entry of a pytree's first axis, copied so that the rest can be freed."""
    return jax.tree.map(lambda array: np.array(np.asarray(array)[slot]), arrays)


def _budget() -> int:
    """The bytes that a chunk may take on one device."""
    statistics = jax.local_devices()[0].memory_stats() or {}
    return statistics["bytes_limit"] // 4 if "bytes_limit" in statistics else _CPU_BYTES
