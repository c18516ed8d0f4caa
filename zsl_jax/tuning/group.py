"""The grid points that share one compilation, in chunks that fit in memory."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from zsl_jax.interface.method import Grid, Info, Method, Params
from zsl_jax.interface.problem import Problem
from zsl_jax.tuning import devices, grids
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.kernels import Chunk, Scorings, fit_chunk, validate_chunk
from zsl_jax.tuning.tasks import Task, fold_inputs

# Points a device fits at once. A CPU gains nothing from more, an accelerator does.
_CPU_POINTS, _ACCELERATOR_POINTS = 8, 128
_CPU_BYTES = 1 << 30


@dataclasses.dataclass
class Group:
    """A method with its static settings chosen, and the leaf settings to try with them."""

    method: Method
    grid: Grid
    folds: Folds
    starts: Sequence[Params | None]  # the base method's params on each fold

    def __post_init__(self) -> None:
        self.points, self.mesh = grids.points(self.grid), devices.local_mesh()
        self.key = jax.random.key(self.folds.seed)
        self.size = self.mesh.size  # of a chunk

    def compile(self, most: int | None = None) -> None:
        """Compiles the fit, with chunks as large as memory and `most` allow."""
        on_cpu = jax.default_backend() == "cpu"
        most = most or self.mesh.size * (_CPU_POINTS if on_cpu else _ACCELERATOR_POINTS)
        budget = _budget()
        problem = self.folds.problem(self.method.preparation, 0)
        while True:
            size = -(-len(self.points) // -(-len(self.points) // most))
            self.size = size + -size % self.mesh.size
            arguments = self._chunk([0]), self.key, problem, self.starts[0], self.mesh
            memory = fit_chunk.lower(*arguments).compile().memory_analysis()
            # A chunk's params on all folds are kept until it is known whether it holds the winner.
            needed = memory and (
                memory.temp_size_in_bytes + len(self.folds) * memory.output_size_in_bytes
            )
            if not needed or needed <= budget or self.size == self.mesh.size:
                return
            most = self.mesh.size * max(1, self.size // self.mesh.size * budget // needed)

    def chunks(self) -> list[range]:
        """The points' indices, a chunk at a time."""
        indices = range(len(self.points))
        return [indices[start : start + self.size] for start in indices[:: self.size]]

    def fit(
        self, indices: Sequence[int], problem: Problem, start: Params | None
    ) -> tuple[Params, Info]:
        """Params and info with a leading axis of length `size`."""
        return fit_chunk(self._chunk(indices), self.key, problem, start, self.mesh)

    def validate(
        self, indices: Sequence[int], params: Params, scoring: Grid, task: Task, fold: int
    ) -> Any:
        """The task's outputs on the host, with the leading axes [size, scorings]."""
        fixed, leaves = grids.split(self.method, scoring)
        scorings = Scorings(
            leaves=tuple(np.array(values, self.folds.dtype) for values in leaves.values()),
            names=tuple(leaves),
            fixed=tuple(tuple(point.items()) for point in grids.points(fixed)),
        )
        inputs = fold_inputs(task, self.folds, fold, self.method.preparation)
        chunk = self._chunk(indices)
        return jax.device_get(validate_chunk(chunk, params, scorings, inputs, task, self.mesh))

    def _chunk(self, indices: Sequence[int]) -> Chunk:
        """Repeats points to fill the chunk, since a shorter one would compile again."""
        points = [self.points[index] for index in np.resize(indices, self.size)]
        swept = {
            name: np.array([point[name] for point in points], self.folds.dtype)
            for name, values in self.grid.items()
            if len(values) > 1
        }
        method = jax.tree.map(self.folds.dtype.type, self.method.replace(**points[0]))
        return Chunk(method=method, swept=swept, slots=np.arange(self.size, dtype=np.int32))


def _budget() -> int:
    """The bytes that a chunk may take on one device."""
    statistics = jax.local_devices()[0].memory_stats() or {}
    return statistics["bytes_limit"] // 4 if "bytes_limit" in statistics else _CPU_BYTES
