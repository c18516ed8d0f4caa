"""Sharing photos among threads, each of which keeps one core busy."""

import contextlib
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import TypeVar

from zsl_jax.threads import cores, in_order

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 16  # Past this, they would wait for Python's lock.


def each_on_one_core(function: Callable[[T], R], jobs: Sequence[T]) -> Generator[R, None, None]:
    """Yields `function(job)` in order.

    PyTorch's own threads meet after every operation, and spin while they wait. Beside any other
    busy process that triples the cost, whereas whole jobs never wait for one another.
    """
    with _single_threaded_torch() as allowed:
        yield from in_order(function, jobs, min(allowed, _MOST_THREADS))


@contextlib.contextmanager
def _single_threaded_torch() -> Iterator[int]:
    """Yields how many threads PyTorch was allowed. New threads take on the setting as they start."""
    if (torch := sys.modules.get("torch")) is None:
        yield 1
        return
    allowed = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield min(allowed, cores())
    finally:
        torch.set_num_threads(allowed)
