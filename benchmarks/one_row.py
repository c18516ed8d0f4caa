"""One warm prediction from Python, against release 1 and scikit-learn."""

import statistics
import timeit
from collections.abc import Callable

import numpy as np

import zsl_jax
from benchmarks.measure import Measurement, real_data
from benchmarks.releases import both_releases

_WORKLOAD = "1,000 calls with one row of cub-dinov2"


def run() -> list[Measurement]:
    """So the seconds are the milliseconds of a call."""
    from sklearn.linear_model import LogisticRegression

    with both_releases() as (ours, first):
        timings = {
            ours.name: ours.call(_predict, {"world": "closed"}, False)[0],
            "zsl_jax, reading the explanation": ours.call(_predict, {"world": "closed"}, True)[0],
            "zsl_jax, open world": ours.call(_predict, {}, False)[0],
            first.name: first.call(_predict, {}, False)[0],
        }
    test = real_data("cub-dinov2").test_set()
    features = np.asarray(test.features)
    peer = LogisticRegression(max_iter=1000).fit(features, test.labels)
    timings["LogisticRegression.predict_proba"] = _median(lambda: peer.predict_proba(features[:1]))
    return [Measurement(_WORKLOAD, name, 1000 * seconds) for name, seconds in timings.items()]


def _predict(options: dict, explained: bool) -> float:
    data = real_data("cub-dinov2")
    model, row = zsl_jax.fit(data, progress=False, **options), data.test_set().features[:1]
    if explained:
        return _median(lambda: model.predict(row).deciding_attributes)
    return _median(lambda: model.predict(row))


def _median(call: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(call, number=1, repeat=200))
