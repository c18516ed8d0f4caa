"""Sharing work among a process's threads and devices, and among processes."""

import collections
import concurrent.futures
import os
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

import jax
import numpy as np
import threadpoolctl
from jax.experimental import multihost_utils
from jax.sharding import AxisType, Mesh

T = TypeVar("T")
R = TypeVar("R")

AXIS = "devices"
_MAX_THREADS = 4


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


def num_threads() -> int:
    """How many jobs run at once."""
    if jax.default_backend() != "cpu" or jax.local_device_count() > 1:
        return 1
    return min(_cores(), _MAX_THREADS)


def _cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_all(function: Callable[[T], R], jobs: Sequence[T]) -> Generator[R, None, None]:
    """Yields `function(job)` in order, running several jobs at once on the CPU.

    Small factorisations and compilation use one core, so one job leaves the others idle.
    """
    threads = min(num_threads(), len(jobs))
    if threads <= 1:
        yield from map(function, jobs)
        return
    x64 = jax.enable_x64.value

    def run(job: T) -> R:
        with jax.enable_x64(x64):  # The caller may have set it for its own thread only.
            return jax.block_until_ready(function(job))

    # LAPACK's own threads would spin against XLA's.
    with threadpoolctl.threadpool_limits(max(1, _cores() // threads), "blas"):
        pool = concurrent.futures.ThreadPoolExecutor(threads)
        started: collections.deque[concurrent.futures.Future[R]] = collections.deque()
        try:
            for job in jobs:
                started.append(pool.submit(run, job))
                if len(started) > 2 * threads:  # Results are large, so few may wait.
                    yield started.popleft().result()
            while started:
                yield started.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
