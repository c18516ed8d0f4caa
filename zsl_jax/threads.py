"""Running several jobs at once, to keep a CPU's cores busy."""

import collections
import concurrent.futures
import contextvars
import os
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeVar

import threadpoolctl

T = TypeVar("T")
R = TypeVar("R")

_MAX_THREADS = 4


def num_threads() -> int:
    """How many jobs run at once."""
    import jax  # Embedding shares this module, and does without JAX.

    if jax.default_backend() != "cpu" or jax.local_device_count() > 1:
        return 1
    return min(cores(), _MAX_THREADS)


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_all(function: Callable[[T], R], jobs: Sequence[T]) -> Generator[R, None, None]:
    """Yields `function(job)` in order, running several jobs at once on the CPU.

    Small factorisations and compilation use one core, so one job leaves the others idle.
    """
    import jax

    threads = min(num_threads(), len(jobs))
    if threads <= 1:
        yield from map(function, jobs)
        return
    x64 = jax.enable_x64.value

    def run(job: T) -> R:
        with jax.enable_x64(x64):  # The caller may have set it for its own thread only.
            return jax.block_until_ready(function(job))

    # LAPACK's own threads would spin against XLA's.
    with threadpoolctl.threadpool_limits(max(1, cores() // threads), "blas"):
        yield from in_order(run, jobs, threads)


def run_both(first: Callable[[], T], second: Callable[[], R]) -> tuple[T, R]:
    """Runs two jobs as `run_all` does."""
    jobs: list[Callable[[], Any]] = [first, second]
    one, other = run_all(lambda job: job(), jobs)
    return one, other


def in_order(
    function: Callable[[T], R], jobs: Sequence[T], threads: int
) -> Generator[R, None, None]:
    """Yields `function(job)` in order. Results may be large, so few are made ahead."""
    if min(threads, len(jobs)) <= 1:
        yield from map(function, jobs)
        return
    pool = concurrent.futures.ThreadPoolExecutor(threads)
    started: collections.deque[concurrent.futures.Future[R]] = collections.deque()
    try:
        for job in jobs:
            started.append(pool.submit(contextvars.copy_context().run, function, job))
            if len(started) > 2 * threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
