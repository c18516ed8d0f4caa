"""Runs each workload in a new process, so that it compiles afresh and has its own peak memory."""

import importlib
import itertools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from benchmarks.measure import Measurement, isolated, timed
from experiments.harness.tables import Table
from zsl_jax import InputError
from zsl_jax.compiling import jit

# These start processes of their own, and report any memory row by row.
_OWN_MEMORY = ("one_row", "commands", "embed", "growth", "loop", "search", "scale", "accelerator")
WORKLOADS = (*_OWN_MEMORY, "index", "szsc", "liad", "ridge", "sae", "stiefel", "ale")
_COLUMNS = {"workload": "", "implementation": "", "seconds": ".3f", "compiling": ".1f"}
_COLUMNS |= {"× ours": ".2f", "with compiling": ".2f", "of matmul rate": ".0%", "quality": ""}


def report(workloads: Sequence[str]) -> None:
    """Prints a table for each workload."""
    (rate, device), _ = isolated(_matmul_rate)
    print(f"JAX {jax.__version__} on {device}; float32 matmul at {rate / 1e9:.0f} GFLOP/s")
    for name in workloads:
        try:
            measurements, peak = isolated(_measure, name)
        except (InputError, ImportError) as error:
            print(f"\n{name}: not measured. {error}")
            continue
        heading = f"{name}: peak memory without file cache, peers included, {peak}"
        print("", name if name in _OWN_MEMORY else heading, sep="\n")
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


def _matmul_rate() -> tuple[float, str]:
    matrix = jax.device_put(np.ones((4096, 4096), np.float32))
    square = jit(lambda array: array @ array)
    seconds = min(timed(lambda: square(matrix))[1] for _ in range(4))
    return 2 * 4096**3 / seconds, f"{jax.device_count()} × {jax.devices()[0].device_kind}"


def _measure(name: str) -> list[Measurement]:
    return importlib.import_module(f"benchmarks.{name}").run()
