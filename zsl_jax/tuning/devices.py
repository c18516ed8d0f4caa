"""Sharing work among a process's devices, and among processes."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import AxisType, Mesh

from zsl_jax.errors import InputError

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


def least_of_processes(number: int) -> int:
    """The least of the numbers that the processes hold. All of them must call this."""
    return int(np.min(multihost_utils.process_allgather(np.int32(number))))


def join_rows(rows: Mapping[int, np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """One table from the numbered rows that each process holds. All of them must call this."""
    table, counts = np.zeros(shape), np.zeros(shape[0])
    for number, row in rows.items():
        table[number], counts[number] = row, 1
    table, counts = sum_over_processes((table, counts))
    if (wrong := np.flatnonzero(counts != 1)).size:
        raise InputError(
            f"The processes measured grid point {wrong[0]} {counts[wrong[0]]:.0f} times instead "
            "of once. Start each with the same data, config and release of zsl-jax."
        )
    return table
