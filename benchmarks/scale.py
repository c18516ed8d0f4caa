"""Tuning SZSC and `prototypes` on generated, memory-mapped features of growing size."""

import dataclasses
from pathlib import Path

import numpy as np

from benchmarks.measure import Measurement, timed_compiling
from benchmarks.releases import both_releases
from zsl_jax import Candidates, Dataset, Folds, get_method, sweep

WIDTH, ATTRIBUTES, UNSEEN, BLOCK = 1024, 85, 20, 10_000
SIZES = ((10**4, 100), (10**5, 100), (10**6, 100), (10**5, 1000))  # samples, seen classes
SZSC_GRID = {"latent_weight": (0.1, 1.0), "redundancy_weight": (0.1, 1.0), "residual_mix": (0, 0.5)}
METHODS = {
    "szsc": (get_method("szsc", latent_size=64, residual_size=64), SZSC_GRID),
    "prototypes": (get_method("prototypes"), None),
}


def run() -> list[Measurement]:
    """Each row has a process of its own, so it pays for its pass over the data."""
    measurements = []
    for samples, classes in SIZES:
        with both_releases() as releases:
            path = releases[0].scratch / "features.npy"
            labels, attributes = _generate(path, samples, classes)
            runs = [(releases[0], name) for name in METHODS]
            if (samples, classes) == SIZES[-1]:
                runs.append((releases[1], "prototypes"))
            for release, name in runs:
                found, peak = release.call(_tune, name, path, labels, attributes)
                changes: dict = {
                    "implementation": release.name,
                    "quality": f"{found.quality}; peak {peak}",
                }
                measurements.append(dataclasses.replace(found, **changes))
    return measurements


def _generate(path: Path, samples: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Writes the training rows and one block of unseen ones. Returns labels and signatures."""
    random = np.random.default_rng(0)
    attributes = random.random((classes + UNSEEN, ATTRIBUTES))
    means = (0.03 * attributes @ random.normal(size=(ATTRIBUTES, WIDTH))).astype("f")
    labels = np.r_[np.arange(samples) % classes, classes + np.arange(BLOCK) % UNSEEN]
    features = np.lib.format.open_memmap(path, "w+", "f4", (len(labels), WIDTH))
    for start in range(0, len(labels), BLOCK):
        noise = 3.5 * (random.random((BLOCK, WIDTH), "f") - 0.5)
        features[start : start + BLOCK] = means[labels[start : start + BLOCK]] + noise
    features.flush()
    return labels, attributes


def _tune(name: str, path: Path, labels: np.ndarray, attributes: np.ndarray) -> Measurement:
    method, grid = METHODS[name]
    classes = len(attributes) - UNSEEN
    data = Dataset(np.load(path, "r"), labels, attributes, np.arange(len(attributes)) < classes)
    folds, test = Folds(data), data.test_set()
    _, preparing, first = timed_compiling(lambda: folds.problems(method.preparation))
    tuned, seconds, compiling = timed_compiling(lambda: sweep(method, folds, grid, progress=False))
    decision = tuned.fitted.decide(test.features, Candidates.of(attributes[classes:]))
    accuracy = np.mean(classes + decision.predicted == test.labels)
    quality = f"moments {preparing:.1f} s; {tuned.num_fits} fits; accuracy {accuracy:.1%}"
    workload = f"{name}, N = {len(folds.data):,}, {classes:,} seen classes"
    return Measurement(workload, "zsl_jax", preparing + seconds, quality, first + compiling)
