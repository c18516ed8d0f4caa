"""Sharing work among a process's devices, and among processes."""

from collections.abc import Sequence
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import AxisType, Mesh

T = TypeVar("T")

AXIS = "devices"


def local_mesh() -> Mesh:
    """This process's devices in a line. Processes share out jobs, so they need no joint mesh."""
    return Mesh(np.array(jax.local_devices()), (AXIS,), axis_types=(AxisType.Auto,))


def own_share(jobs: Sequence[T]) -> Sequence[T]:
    """The jobs that fall to this process."""
    return jobs[jax.process_index() :: jax.process_count()]


def sum_over_processes(arrays: T) -> T:
    """Adds up a pytree that every process holds. All of them must call this."""
    if jax.process_count() == 1:
        return arrays

    def total(array: Any) -> np.ndarray:
        array = np.ascontiguousarray(array)  # Sent as bytes, or JAX would round float64.
        parts = multihost_utils.process_allgather(array.view(np.uint8))
        return np.asarray(parts).view(array.dtype).sum(axis=0)

    return jax.tree.map(total, arrays)
