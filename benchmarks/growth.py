"""An open world's fit, update and predict, at ten times the samples and ten times the classes."""

import tracemalloc

import numpy as np

import zsl_jax
from benchmarks.measure import Measurement, isolated, timed_compiling

_WIDTH, _ATTRIBUTES = 384, 312
_SIZES = (3000, 100), (30_000, 100), (30_000, 1000)


def run() -> list[Measurement]:
    """A quarter of the classes are unseen, and their samples are what is taught and predicted."""
    measurements = []
    for samples, classes in _SIZES:
        (timings, held), peak = isolated(_steps, samples, classes)
        size = f"{samples:,} samples, {classes:,} classes"
        for step, (seconds, compiling) in timings.items():
            memory = {"fit": f"peak {peak}", "predict": f"allocates at most {held / 1e6:.0f} MB"}
            measurements.append(Measurement(step, size, seconds, memory.get(step, ""), compiling))
    return sorted(measurements, key=lambda each: each.workload)


def _steps(samples: int, classes: int) -> tuple[dict[str, tuple[float, float]], int]:
    random = np.random.default_rng(0)
    attributes, labels = random.random((classes, _ATTRIBUTES)), np.arange(samples) % classes
    means = 0.05 * (attributes - 0.5) @ random.normal(size=(_ATTRIBUTES, _WIDTH))
    features = (means[labels] + random.normal(size=(samples, _WIDTH))).astype("f4")
    data = zsl_jax.Dataset(features, labels, attributes, np.arange(classes) % 4 > 0)
    test = data.test_set()
    model, *fitting = timed_compiling(lambda: zsl_jax.fit(data, progress=False))
    timings = {
        "fit": (fitting[0], fitting[1]),
        "update": timed_compiling(lambda: model.update(test))[1:],
        "predict": timed_compiling(lambda: model.predict(test))[1:],
    }
    tracemalloc.start()
    model.predict(test)
    return timings, tracemalloc.get_traced_memory()[1]
