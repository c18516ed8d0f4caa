"""Whole commands, from the process's start to its end, against release 1."""

import statistics
import tempfile
from collections.abc import Callable

import numpy as np

from benchmarks.measure import Measurement, real_data, real_path
from benchmarks.releases import Release, Spent, both_releases

_RUNS = 3


def run() -> list[Measurement]:
    """Each figure is the median of three runs, for which the releases take turns."""
    rows = np.asarray(real_data("cub-dinov2").test_set().features[:10])
    with both_releases() as releases:

        def closed(release: Release) -> Spent:  # Release 1 has no other world.
            return _fit(
                release, "model.zsl", *(["--world=closed"] if release is releases[0] else [])
            )

        measurements = _medians("fit on cub-dinov2, empty cache", closed, releases)
        open_world = [_fit(releases[0], "open.zsl") for _ in range(_RUNS)]
        seconds = statistics.median(each.seconds for each in open_world)
        measurements.append(Measurement(measurements[0].workload, "zsl_jax, open world", seconds))
        for release in releases:
            np.save(release.scratch / "rows.npy", rows)
            _predict(release)
        measurements += _medians("predict 10 rows, second run", _predict, releases)
        return measurements + _medians("compare ESZSL, empty cache", _compare, releases)


def _medians(
    workload: str, command: Callable[[Release], Spent], releases: tuple[Release, ...]
) -> list[Measurement]:
    runs = [[command(release).seconds for release in releases] for _ in range(_RUNS)]
    return [
        Measurement(workload, release.name, statistics.median(seconds))
        for release, seconds in zip(releases, zip(*runs, strict=True), strict=True)
    ]


def _fit(release: Release, out: str, *flags: str) -> Spent:
    words = "fit", real_path("cub-dinov2"), f"--out={out}", *flags
    return release.command("zsl_jax.cli", *words, cold=True)


def _predict(release: Release) -> Spent:
    return release.command("zsl_jax.cli", "predict", "model.zsl", "rows.npy", "--out=rows.csv")


def _compare(release: Release) -> Spent:
    flags = (
        *("--config=cub", f"--config.data.path={real_path('cub-resnet')}"),
        *("--config.methods=('eszsl',)", f"--workdir={tempfile.mkdtemp(dir=release.scratch)}"),
    )
    return release.command("experiments.compare", *flags, cold=True)
