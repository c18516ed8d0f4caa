"""Whole commands, from the process's start to its end, against 0.2.0 with an open world."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.measure import Measurement, real_data, real_path
from benchmarks.releases import Release, Spent, both_releases
from experiments.studies import field
from zsl_jax.data import save
from zsl_jax.data.record import RECORD

_RUNS = 3


def run() -> list[Measurement]:
    """Each figure is the median of three runs, for which the releases take turns."""
    data, birds = real_data("cub-dinov2"), real_path("cub-dinov2")
    with both_releases() as releases:
        few, rows = releases[0].scratch / "few-birds", releases[0].scratch / "rows.npy"
        save(field.split(data, field.DOMAINS["few-birds"], seed=0).known, few)
        (few / RECORD).unlink()  # The earlier release cannot read its format, and needs none.
        np.save(rows, data.test_set().features[:10])
        measurements = _medians("fit on 20 of its classes, empty cache", _fit, few, releases)
        measurements[:0] = _medians("fit on cub-dinov2, empty cache", _fit, birds, releases)
        for release in releases:
            _predict(rows, release)
        return measurements + _medians("predict 10 rows, second run", _predict, rows, releases)


def _medians(
    workload: str,
    command: Callable[[Path, Release], Spent],
    path: Path,
    releases: tuple[Release, ...],
) -> list[Measurement]:
    runs = [list(map(functools.partial(command, path), releases)) for _ in range(_RUNS)]
    return [
        Measurement(workload, release.name, seconds, f"{cpu_seconds:.1f} s of CPU time")
        for release, (seconds, cpu_seconds) in zip(releases, np.median(runs, axis=0), strict=True)
    ]


def _fit(data: Path, release: Release) -> Spent:
    return release.command("zsl_jax.cli", "fit", data, "--world=open", "--out=model.zsl", cold=True)


def _predict(rows: Path, release: Release) -> Spent:
    return release.command("zsl_jax.cli", "predict", "model.zsl", rows, "--out=rows.csv")
