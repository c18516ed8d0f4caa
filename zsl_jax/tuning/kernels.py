"""The compiled work of a sweep: fitting a chunk of grid points, and validating it.

A chunk is one method, and an array for each leaf that varies. So vmap batches only the work that
depends on a swept value.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import Mesh, PartitionSpec

from zsl_jax.compiling import jit
from zsl_jax.core.method import Info, Method, Params
from zsl_jax.core.problem import Problem
from zsl_jax.struct import Struct, static
from zsl_jax.tuning import devices
from zsl_jax.tuning.grids import Axes, Point, points
from zsl_jax.tuning.tasks import Task


class Chunk(Struct):
    """Grid points of one static structure."""

    method: Method
    swept: dict[str, np.ndarray]
    slots: np.ndarray  # 0..size − 1, which gives vmap an axis when nothing is swept

    @classmethod
    def of(cls, method: Method, points: list[Point], swept: list[str], dtype: np.dtype) -> "Chunk":
        return cls(
            method=jax.tree.map(dtype.type, method.replace(**points[0])),
            swept={name: np.array([point[name] for point in points], dtype) for name in swept},
            slots=np.arange(len(points), dtype=np.int32),
        )


class Scorings(Struct):
    """Score-time settings: each static combination with every combination of the leaves."""

    leaves: tuple[np.ndarray, ...]
    names: tuple[str, ...] = static(default=())
    fixed: tuple[tuple[tuple[str, Any], ...], ...] = static(default=((),))

    @classmethod
    def of(cls, axes: Axes, dtype: np.dtype) -> "Scorings":
        return cls(
            leaves=tuple(np.array(values, dtype) for values in axes.leaves.values()),
            names=tuple(axes.leaves),
            fixed=tuple(tuple(point.items()) for point in points(axes.static)),
        )


@jit(static_argnames="mesh")
def fit_chunk(
    chunk: Chunk, key: Array, problem: Problem, start: Params | None, mesh: Mesh
) -> tuple[Params, Info]:
    """Fits every point, from the base method's params if there are any."""

    def fit(point: Any, shared: Any) -> tuple[Params, Info]:
        method, key, problem, start = shared
        method = method.replace(**point[0])
        return method.fit(key, problem) if start is None else method.refine(key, problem, start)

    shared = chunk.method, key, problem, start
    return _sharded(jax.vmap(fit, (0, None)), mesh)((chunk.swept, chunk.slots), shared)


@jit(static_argnames=("task", "mesh"))
def validate_chunk(
    chunk: Chunk, params: Params, scorings: Scorings, inputs: Any, task: Task, mesh: Mesh
) -> Any:
    """The task's outputs, each with the leading axes [points, scorings]."""

    def each_point(points: Any, shared: Any) -> Any:
        method, scorings, inputs = shared

        def validate(point: Any) -> Any:
            fitted, params = method.replace(**point[0]), point[1]
            return _each_scoring(lambda one: task.outputs(one, params, inputs), fitted, scorings)

        # One point's scores are already a large product, so a loop costs nothing and bounds memory.
        return jax.lax.map(validate, points)

    return _sharded(each_point, mesh)((chunk.swept, params), (chunk.method, scorings, inputs))


def _each_scoring(function: Callable[[Method], Any], method: Method, scorings: Scorings) -> Any:
    """A vmap for each axis, so that no work is repeated along one that it does not depend on."""

    def nested(method: Method, axis: int) -> Any:
        if axis == len(scorings.names):
            return jax.tree.map(lambda output: jnp.asarray(output)[None], function(method))
        outputs = jax.vmap(
            lambda value: nested(method.replace(**{scorings.names[axis]: value}), axis + 1)
        )(scorings.leaves[axis])
        return jax.tree.map(lambda output: jax.lax.collapse(output, 0, 2), outputs)

    groups = [nested(method.replace(**dict(fixed)), 0) for fixed in scorings.fixed]
    return jax.tree.map(lambda *outputs: jnp.concatenate(outputs), *groups)


def _sharded(function: Callable[[Any, Any], Any], mesh: Mesh) -> Callable[[Any, Any], Any]:
    """Splits the first argument's leading axis over the devices, and copies the second to each."""
    if mesh.size == 1:
        return function
    by_point = PartitionSpec(devices.AXIS)
    # The varying-axis check rejects scans whose carry starts out the same on every device.
    return jax.shard_map(
        function,
        mesh=mesh,
        in_specs=(by_point, PartitionSpec()),
        out_specs=by_point,
        check_vma=False,
    )
