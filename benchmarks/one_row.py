"""One row through a loaded default model, against scikit-learn and 0.2.0."""

import statistics
import time
from pathlib import Path

import numpy as np

import zsl_jax
from benchmarks.measure import Measurement, real_data
from benchmarks.releases import both_releases

_WORKLOAD = "1,000 calls with one row of cub-dinov2"
_OURS, _PEER, _EXPLAINED = "zsl_jax", "LogisticRegression.predict_proba", "with the explanation"
_TURNS, _CALLS = 5, 40


def run() -> list[Measurement]:
    """So the seconds are the milliseconds of a call."""
    with both_releases() as releases:
        ours, earlier = (each.call(_medians, each.scratch / "model.zsl")[0] for each in releases)
    timings = ours | {releases[1].name: earlier[_OURS]}
    quality = {_PEER: f"ours takes {ours[_OURS] / ours[_PEER]:.1f} times as long"}
    return [Measurement(_WORKLOAD, n, 1000 * own, quality.get(n, "")) for n, own in timings.items()]


def _medians(path: Path) -> dict[str, float]:
    """The peer has as many features and classes. The calls take turns, since machines drift."""
    from sklearn.linear_model import LogisticRegression

    data = real_data("cub-dinov2")
    zsl_jax.fit(data, world="open", progress=False).save(path)
    model, features = zsl_jax.Model.load(path), np.array(data.features, np.float32)
    peer, row = LogisticRegression(tol=0.01).fit(features, data.labels), features[~data.train][:1]
    calls = {
        _OURS: lambda: model.predict(row).predicted,
        _PEER: lambda: peer.predict_proba(row),
        _EXPLAINED: lambda: model.predict(row).deciding_attributes,
    }
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for name, call in list(calls.items()) * _TURNS:
        for _ in range(2 if name == _EXPLAINED else _CALLS):
            start = time.perf_counter()
            call()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(own) for name, own in seconds.items()}
