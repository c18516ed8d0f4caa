"""Runs each workload in a new process, so that it compiles afresh and has its own peak memory."""

import concurrent.futures
import importlib
import itertools
import multiprocessing
import re
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np

from benchmarks.measure import Measurement, timed
from experiments.tables import Table
from zsl_jax import InputError, ZslWarning
from zsl_jax.linalg.basics import precise

WORKLOADS = ("szsc", "liad", "ridge", "sae", "stiefel", "ale", "search", "scale")
_COLUMNS = {"workload": "", "implementation": "", "seconds": ".3f", "compiling": ".1f"}
_COLUMNS |= {"× ours": ".2f", "with compiling": ".2f", "of matmul rate": ".0%", "quality": ""}


def report(workloads: Sequence[str]) -> None:
    """Prints a table for each workload."""
    rate, device = _in_new_process(_matmul_rate)
    print(f"JAX {jax.__version__} on {device}; float32 matmul at {rate / 1e9:.0f} GFLOP/s")
    for name in workloads:
        try:
            measurements, peak = _in_new_process(_measure, name)
        except (InputError, ImportError) as error:
            print(f"\n{name}: not measured. {error}")
            continue
        memory = f"{peak / 1e9:.2f} GB" if peak else "not measured"
        heading = f"{name}: peak memory without file cache, peers included, {memory}"
        print("", name if name == "search" else heading, sep="\n")  # It reports its own memory.
        print(Table(_COLUMNS, _rows(measurements, rate)), flush=True)


def _rows(measurements: list[Measurement], rate: float) -> list[tuple[Any, ...]]:
    rows = []
    for _, group in itertools.groupby(measurements, lambda found: found.workload):
        ours, *_ = peers = list(group)
        for found in peers:
            ratios = found.seconds / ours.seconds, _total(found) / _total(ours)
            share = found.flops and found.flops / found.seconds / rate
            timing = (
                found.seconds,
                found.compile_seconds,
                *((None, None) if found is ours else ratios),
            )
            rows.append((found.workload, found.implementation, *timing, share, found.quality))
    return rows


def _total(found: Measurement) -> float:
    return found.seconds + (found.compile_seconds or 0)


def _in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _matmul_rate() -> tuple[float, str]:
    matrix = jax.device_put(np.ones((4096, 4096), np.float32))
    square = jax.jit(precise(lambda array: array @ array))
    seconds = min(timed(lambda: square(matrix))[1] for _ in range(4))
    return 2 * 4096**3 / seconds, f"{jax.device_count()} × {jax.devices()[0].device_kind}"


def _measure(name: str) -> tuple[list[Measurement], int]:
    jax.config.update("jax_enable_compilation_cache", False)
    warnings.simplefilter("ignore", ZslWarning)
    status, peak = Path("/proc/self/status"), 0

    def watch() -> None:
        nonlocal peak
        while status.exists() and (held := re.search(r"RssAnon:\s*(\d+)", status.read_text())):
            peak = max(peak, 1024 * int(held[1]))
            time.sleep(0.05)

    threading.Thread(target=watch, daemon=True).start()
    return importlib.import_module(f"benchmarks.{name}").run(), peak
