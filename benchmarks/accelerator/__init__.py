"""A cold fit, a LAD sweep and embedding on whatever device there is, in under eight minutes.

All data and weights are generated, so nothing is downloaded. A CPU gets a smaller size.
"""

import math
import os
import threading
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool

from benchmarks.accelerator.embedding import embedding
from benchmarks.accelerator.fitting import cold_fit, lad_sweep
from benchmarks.measure import Measurement, isolated

_Part = Callable[[], list[Measurement]]
_SECONDS_ALLOWED = {cold_fit: 80, lad_sweep: 200, embedding: 140}


def run() -> list[Measurement]:
    """Runs each part in a process of its own, so that it starts cold and has the whole device."""
    measurements = []
    for part, seconds in _SECONDS_ALLOWED.items():
        try:
            measurements += isolated(_within, seconds, part)[0]
        except BrokenProcessPool:
            why = f"not measured: it crashed, or was stopped at {seconds} s"
            measurements.append(Measurement(part.__name__, "", math.nan, why))
    return measurements


def _within(seconds: float, part: _Part) -> list[Measurement]:
    deadline = threading.Timer(seconds, os._exit, [1])  # Nothing gentler interrupts a compiler.
    deadline.start()
    try:
        return part()
    finally:
        deadline.cancel()
