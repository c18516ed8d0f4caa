"""The steps of reviewing an inbox, and of judging sensors in windows, on small and large inputs."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import zsl_jax
from benchmarks.measure import Measurement, isolated, timed

_WIDTH, _ATTRIBUTES, _CLASSES, _TRAINING = 512, 60, 80, 2400
_SENSORS, _FAULTS, _EVENT_ROWS = 50, 20, 200
_LABELS = 100

Steps = Iterator[tuple[str, Callable[[], Any]]]


def run() -> list[Measurement]:
    """Each size has a process of its own, so its first step includes compiling."""
    sizes = [(_review, 500), (_review, 50_000), (_windows, 10_000), (_windows, 1_000_000)]
    measurements = []
    for steps, size in sizes:
        timings, peak = isolated(_timings, steps, size)
        for step, seconds in timings.items():
            measurements.append(Measurement(f"{step}, {size:,} rows", "", seconds, f"peak {peak}"))
    return measurements


def _timings(steps: Callable[[int, Path], Steps], size: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        return {name: timed(step)[1] for name, step in steps(size, Path(folder))}


def _review(size: int, folder: Path) -> Steps:
    random = np.random.default_rng(1)
    attributes = random.random((_CLASSES, _ATTRIBUTES))
    means = 0.1 * (attributes - 0.5) @ random.normal(size=(_ATTRIBUTES, _WIDTH))
    seen = np.arange(_CLASSES) % 4 > 0
    labels, truth = np.resize(np.flatnonzero(seen), _TRAINING), random.integers(_CLASSES, size=size)
    training, inbox = (
        (means[own] + random.normal(size=(len(own), _WIDTH))).astype("f") for own in (labels, truth)
    )
    model = zsl_jax.fit(zsl_jax.Dataset(training, labels, attributes, seen), progress=False)
    names = [f"class_{label}" for label in truth]
    yield "review, first round", lambda: zsl_jax.review(model, inbox, folder)
    given = {str(row): names[row] for row in range(_LABELS)}
    yield "review, later round", lambda: zsl_jax.review(model, inbox, folder, labels=given)
    adapted = model.adapt(inbox)
    yield "ask", lambda: adapted.ask(inbox)
    yield "update of an adapted model", lambda: adapted.update(inbox, given)


def _windows(size: int, folder: Path) -> Steps:
    """Each attribute makes one sensor three times as noisy."""
    random = np.random.default_rng(1)
    attributes = (random.permutation(np.arange(1, 64))[: _FAULTS + 4, None] >> np.arange(6)) & 1
    labels, events = np.arange(size) * _FAULTS // size, np.arange(size) // _EVENT_ROWS
    readings = random.standard_normal((size, _SENSORS), "f")
    readings[:, :6] *= 1 + 2 * attributes[labels]
    seen, names = np.arange(len(attributes)) < _FAULTS, [f"s{n}" for n in range(_SENSORS)]
    data = zsl_jax.Dataset(readings, labels, attributes, seen, feature_names=names, events=events)
    yield "fit on sensors", lambda: zsl_jax.fit(data, progress=False).save(folder / "model")
    model = zsl_jax.Model.load(folder / "model")
    yield "predict on sensors", lambda: model.predict(readings, events=events)
