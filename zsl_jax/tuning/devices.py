"""Sharing work among a process's devices, and among processes."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import jax
import numpy as np
from jax._src import distributed  # JAX has no public barrier that is not a collective.
from jax.experimental import multihost_utils
from jax.sharding import AxisType, Mesh

from zsl_jax.errors import InputError

T = TypeVar("T")

AXIS = "devices"
_BARRIERS = itertools.count()
_YEAR_IN_MILLISECONDS = 365 * 24 * 60 * 60 * 1000


def local_mesh() -> Mesh:
    """This process's devices in a line. Processes share out jobs, so they need no joint mesh."""
    return Mesh(np.array(jax.local_devices()), (AXIS,), axis_types=(AxisType.Auto,))


def own_share(jobs: Sequence[T]) -> Sequence[T]:
    """The jobs that fall to this process."""
    return jobs[jax.process_index() :: jax.process_count()]


def wait_for_processes() -> None:
    """Returns once every process has called this, however long that takes, or fails if one dies.

    A collective cannot wait so: on CPUs, the first gives up after 30 s, and others after 30 min.
    """
    if (client := distributed.global_state.client) is not None:
        client.wait_at_barrier(f"zsl_jax-{next(_BARRIERS)}", _YEAR_IN_MILLISECONDS)


def sum_over_processes(arrays: T) -> T:
    """Adds up a pytree that every process holds. All of them must call this."""
    if jax.process_count() == 1:
        return arrays

    def total(array: Any) -> np.ndarray:
        array = np.ascontiguousarray(array)  # Sent as bytes, or JAX would round float64.
        return _gather(array.view(np.uint8)).view(array.dtype).sum(axis=0)

    return jax.tree.map(total, arrays)


def least_of_processes(number: int) -> int:
    """The least of the numbers that the processes hold. All of them must call this."""
    return int(_gather(np.array(number, np.int32)).min())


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


def _gather(array: np.ndarray) -> np.ndarray:
    """Stacks the processes' arrays, once the slowest has its own."""
    wait_for_processes()
    return np.asarray(multihost_utils.process_allgather(array))
