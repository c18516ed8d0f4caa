"""SAE fitted at five values of λ on cub-resnet, from raw features, against scipy's solver."""

import jax
import numpy as np
from scipy.linalg import solve_sylvester

from benchmarks.arrays import Centred
from benchmarks.measure import Measurement, real_data, timed, timed_warm
from zsl_jax import Dataset, Folds, Problem, get_method

WORKLOAD = "SAE grid"
WEIGHTS = np.array([0.01, 0.1, 1, 10, 100], np.float32)


def run() -> list[Measurement]:
    data = real_data("cub-resnet").training_set()
    preparation = get_method("sae").preparation
    ours, seconds, compiling = timed_warm(lambda: _fit_all(Folds(data).problem(preparation)))
    theirs, their_seconds = timed(lambda: _scipy(data))
    return [
        Measurement(WORKLOAD, "zsl_jax", seconds, _quality(data, ours), compiling),
        Measurement(WORKLOAD, "scipy solve_sylvester", their_seconds, _quality(data, theirs)),
    ]


@jax.jit
def _fit_all(problem: Problem) -> jax.Array:
    def fit(weight: jax.Array) -> jax.Array:
        params, _ = get_method("sae", encoder_weight=weight).fit(jax.random.key(0), problem)
        return problem.preprocessing.basis @ params["projection"]  # type: ignore[operator]

    return jax.vmap(fit)(jax.numpy.asarray(WEIGHTS))


def _scipy(data: Dataset) -> list[np.ndarray]:
    features, labels, signatures = Centred.of(data)
    targets = signatures[labels]
    gram, other, cross = features.T @ features, targets.T @ targets, features.T @ targets
    return [solve_sylvester(weight * gram, other, (1 + weight) * cross) for weight in WEIGHTS]


def _quality(data: Dataset, solutions: list[np.ndarray]) -> str:
    features, labels, signatures = Centred.of(data)
    targets, total = signatures[labels], 0.0
    for weight, solution in zip(WEIGHTS, map(np.asarray, solutions), strict=True):
        total += np.sum((features - targets @ solution.T) ** 2, dtype=float)
        total += weight * np.sum((features @ solution - targets) ** 2, dtype=float)
    return f"summed objective {total / len(features):.5f}"
