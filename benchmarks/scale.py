"""Tuning SZSC and `prototypes` on generated, memory-mapped features of growing size."""

import functools
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import Measurement, timed_compiling
from zsl_jax import Candidates, Dataset, Folds, get_method, sweep

WIDTH, ATTRIBUTES, UNSEEN, BLOCK = 1024, 85, 20, 10_000
SIZES = ((10**4, 100), (10**5, 100), (10**6, 100), (10**5, 1000))  # samples, seen classes
SZSC_GRID = {"latent_weight": (0.1, 1.0), "redundancy_weight": (0.1, 1.0), "residual_mix": (0, 0.5)}


def run() -> list[Measurement]:
    measurements = []
    for samples, classes in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            data = _generate(Path(folder, "features.npy"), samples, classes)
            measurements += _tune(data, f"N = {samples:,}, {classes:,} seen classes")
    return measurements


def _generate(path: Path, samples: int, classes: int) -> Dataset:
    """`samples` training rows, and one block of unseen ones."""
    random = np.random.default_rng(0)
    attributes = random.random((classes + UNSEEN, ATTRIBUTES))
    means = (0.03 * attributes @ random.normal(size=(ATTRIBUTES, WIDTH))).astype("f")
    labels = np.r_[np.arange(samples) % classes, classes + np.arange(BLOCK) % UNSEEN]
    features = np.lib.format.open_memmap(path, "w+", "f4", (len(labels), WIDTH))
    for start in range(0, len(labels), BLOCK):
        noise = 3.5 * (random.random((BLOCK, WIDTH), "f") - 0.5)
        features[start : start + BLOCK] = means[labels[start : start + BLOCK]] + noise
    features.flush()
    return Dataset(np.load(path, "r"), labels, attributes, np.arange(len(attributes)) < classes)


def _tune(data: Dataset, size: str) -> list[Measurement]:
    test = data.test_set()
    unseen = np.flatnonzero(~data.seen)
    measurements = []
    for method, grid in (
        (get_method("szsc", latent_size=64, residual_size=64), SZSC_GRID),
        (get_method("prototypes"), None),
    ):
        folds = Folds(data)  # Each method pays for its own pass over the data.
        _, preparing, first = timed_compiling(functools.partial(folds.problems, method.preparation))
        tuned, seconds, compiling = timed_compiling(
            functools.partial(sweep, method, folds, grid, progress=False)
        )
        decision = tuned.fitted.decide(test.features, Candidates.of(data.attributes[unseen]))
        accuracy = np.mean(unseen[decision.predicted] == test.labels)
        quality = f"moments {preparing:.1f} s; {tuned.num_fits} fits; accuracy {accuracy:.1%}"
        workload = f"{method.name}, {size}"
        measurements.append(
            Measurement(workload, "zsl_jax", preparing + seconds, quality, first + compiling)
        )
    return measurements
