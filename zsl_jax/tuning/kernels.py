"""The compiled work of a sweep: fitting a chunk of grid points, and validating it.

A chunk is one method, and an array for each leaf that varies. So vmap batches only the work that
depends on a swept value.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import PartitionSpec

from zsl_jax.compiling import UNOPTIMISED, jit
from zsl_jax.core.method import Info, Method, Params
from zsl_jax.core.problem import Problem
from zsl_jax.tuning import devices
from zsl_jax.tuning.tasks import Task

Axes = dict[str, Any]  # An array of values for each of some leaves.


def fit_point(
    method: Method, seed: Any, problem: Problem, start: Params | None
) -> tuple[Params, Info]:
    """Fits the method, from its base's params if there are any."""
    key = jax.random.key(seed)
    return method.fit(key, problem) if start is None else method.refine(key, problem, start)


@jit(static_argnames="size")
def fit_chunk(
    method: Method, swept: Axes, size: int, seed: Any, problem: Problem, start: Params | None
) -> tuple[Params, Info]:
    """Fits all `size` points."""

    def fit(point: dict[str, Array]) -> tuple[Params, Info]:
        return fit_point(method.replace(**point), seed, problem, start)

    return _sharded(jax.vmap(fit, axis_size=size // jax.local_device_count()), swept)


@jit(static_argnames="task")
def validate_chunk(
    methods: list[Method], swept: Axes, params: Params, scoring: list[Axes], inputs: Any, task: Task
) -> Any:
    """The task's outputs, each with the leading axes [points, scorings].

    The scorings are each of `methods`, which differ in static settings, with every combination of
    the axes of `scoring`.
    """

    def scored(method: Method, own: Params, axes: list[Axes]) -> Any:
        """A vmap for each axis, so that no work is repeated along one that it does not need."""
        if not axes:
            outputs = task.outputs(method, own, inputs)
            return jax.tree.map(lambda output: jnp.asarray(output)[None], outputs)
        outputs = jax.vmap(lambda value: scored(method.replace(**value), own, axes[1:]))(axes[0])
        return jax.tree.map(lambda output: jax.lax.collapse(output, 0, 2), outputs)

    def validate(point: tuple[Axes, Params]) -> Any:
        groups = [scored(method.replace(**point[0]), point[1], scoring) for method in methods]
        return jax.tree.map(lambda *outputs: jnp.concatenate(outputs), *groups)

    # One point's scores are already a large product, so a loop costs nothing and bounds memory.
    return _sharded(lambda points: jax.lax.map(validate, points), (swept, params))


@jit(compiler_options=UNOPTIMISED)
def slice_chunk(arrays: Any, slot: Array) -> Any:
    """One point's share of a chunk's arrays. The slot is traced, so one compilation serves all."""
    return jax.tree.map(lambda array: array[slot], arrays)


def _sharded(function: Callable[[Any], Any], points: Any) -> Any:
    """`function(points)`, with their leading axis split over this process's devices."""
    mesh, split = devices.local_mesh(), PartitionSpec(devices.AXIS)
    if mesh.size == 1:
        return function(points)
    # The varying-axis check rejects scans whose carry starts out the same on every device.
    each = jax.shard_map(function, mesh=mesh, in_specs=split, out_specs=split, check_vma=False)
    return each(points)
