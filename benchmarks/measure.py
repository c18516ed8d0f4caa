"""What a workload reports, and how it is timed."""

import dataclasses
import multiprocessing
import os
import re
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import jax

from zsl_jax import Dataset, InputError, ZslWarning, load

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Measurement:
    """One implementation on one workload. Ours comes first, then its peers.

    Attributes:
        seconds: without compilation.
        quality: what shows that the implementations did equal work, such as an objective.
        compile_seconds: None for code that is not compiled at run time.
        flops: the matmul operations done in `seconds`, if counted.
    """

    workload: str
    implementation: str
    seconds: float
    quality: str = ""
    compile_seconds: float | None = None
    flops: float | None = None


def timed(function: Callable[[], T]) -> tuple[T, float]:
    """The result and the seconds of one call."""
    start = time.perf_counter()
    result = jax.block_until_ready(function())
    return result, time.perf_counter() - start


def timed_warm(function: Callable[[], T]) -> tuple[T, float, float]:
    """The result, the seconds of a second call, and what the first took beyond that."""
    _, first = timed(function)
    result, second = timed(function)
    return result, second, max(first - second, 0.0)


def timed_compiling(function: Callable[[], T]) -> tuple[T, float, float]:
    """The result of one call, its seconds while nothing compiled, and its other seconds."""
    spans: list[tuple[float, float]] = []

    def record(event: str, start_time: float, end_time: float, **_: str | int) -> None:
        if event.startswith("/jax/core/compile/"):
            spans.append((start_time, end_time))

    jax.monitoring.register_event_time_span_listener(record)
    try:
        result, seconds = timed(function)
    finally:
        jax.monitoring.unregister_event_time_span_listener(record)
    compiling = reached = 0.0
    for start, end in sorted(spans):  # They nest, and overlap between threads.
        compiling += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return result, seconds - compiling, compiling


def isolated(function: Callable[..., T], *arguments: Any) -> tuple[T, str]:
    """The result of a call in a new process with no compilation cache, and its peak memory.

    File cache is not counted, so a memory-mapped file is free.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_watched, function, *arguments).result()


def _watched(function: Callable[..., T], *arguments: Any) -> tuple[T, str]:
    jax.config.update("jax_enable_compilation_cache", False)
    warnings.simplefilter("ignore", ZslWarning)
    status, peak = Path("/proc/self/status"), 0

    def watch() -> None:
        nonlocal peak
        while status.exists() and (held := re.search(r"RssAnon:\s*(\d+)", status.read_text())):
            peak = max(peak, 1024 * int(held[1]))
            time.sleep(0.05)

    threading.Thread(target=watch, daemon=True).start()
    return function(*arguments), f"{peak / 1e9:.2f} GB" if peak else "not measured"


def real_path(name: str) -> Path:
    """A dataset's place in the folder that ZSL_JAX_DATA names."""
    if not (folder := os.environ.get("ZSL_JAX_DATA")):
        raise InputError(f"Set ZSL_JAX_DATA to a folder that holds {name}.")
    return Path(folder, name).resolve()


def real_data(name: str) -> Dataset:
    """That dataset."""
    return load(real_path(name))
