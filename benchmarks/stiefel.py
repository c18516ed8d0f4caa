"""LIAD's V-step, 4,500 × 100: Cayley steps against pymanopt's solvers."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from benchmarks.measure import Measurement, timed, timed_warm
from zsl_jax.linalg import stiefel

_ROWS, _COLUMNS = 4500, 100
_WORKLOAD = f"Stiefel V-step, {_ROWS:,} × {_COLUMNS}"
_GAP = 1e-5  # Every solver runs until its objective is within this share of the optimum.
_MOST_STEPS = 200


@jax.jit
def _solve(start: Array, target: Array, steps: int) -> stiefel.Solution:
    return stiefel.minimise(lambda point: -jnp.sum(point * target), start, steps, tolerance=0.0)


def run() -> list[Measurement]:
    """Our solver's number of steps is found first, and then a run of that length is timed."""
    random = np.random.default_rng(0)
    start = np.linalg.qr(random.normal(size=(_ROWS, _COLUMNS)))[0]
    target = random.normal(size=start.shape) * np.geomspace(1, 0.2, _COLUMNS) / _ROWS**0.5
    optimum = np.linalg.svd(target, compute_uv=False).sum()

    def gap(point: Any) -> float:
        return 1 - np.sum(np.asarray(point, float) * target) / optimum

    def quality(point: Any, steps: int) -> str:
        return f"within {abs(gap(point)):.0e} of the optimum in {steps} steps"

    solve = functools.partial(_solve, *jax.device_put((start.astype("f"), target.astype("f"))))
    compiling = timed_warm(lambda: solve(1))[2]
    steps = next((n for n in range(2, _MOST_STEPS, 2) if gap(solve(n).point) < _GAP), _MOST_STEPS)
    found, seconds = timed(lambda: solve(steps))
    ours = quality(found.point, steps)
    measurements = [Measurement(_WORKLOAD, "zsl_jax, float32", seconds, ours, compiling)]
    for name in ("ConjugateGradient", "SteepestDescent", "TrustRegions"):
        point, steps, seconds = _pymanopt(name, start, target, -optimum * (1 - _GAP))
        label = f"pymanopt {name}, float64"
        measurements.append(Measurement(_WORKLOAD, label, seconds, quality(point, steps)))
    return measurements


class _Reached(Exception):
    """Stops pymanopt, which has no target value of its own."""


def _pymanopt(
    name: str, start: np.ndarray, target: np.ndarray, goal: float
) -> tuple[np.ndarray, int, float]:
    """With exact derivatives, up to the first evaluation that meets the goal."""
    import pymanopt

    manifold = pymanopt.manifolds.Stiefel(*start.shape)
    declare = pymanopt.function.numpy(manifold)
    downhill, flat, steps = -target, np.zeros_like(target), 0

    def cost(point: np.ndarray) -> float:
        if (value := float(np.vdot(point, downhill))) < goal:
            raise _Reached(point)
        return value

    def gradient(point: np.ndarray) -> np.ndarray:
        nonlocal steps
        steps += 1
        return downhill

    def solve() -> np.ndarray:
        problem = pymanopt.Problem(
            manifold,
            declare(cost),
            euclidean_gradient=declare(gradient),
            euclidean_hessian=declare(lambda point, direction: flat),
        )
        optimiser = getattr(pymanopt.optimizers, name)(verbosity=0, max_iterations=_MOST_STEPS)
        try:
            return optimiser.run(problem, initial_point=start).point
        except _Reached as reached:
            return reached.args[0]

    point, seconds = timed(solve)
    return point, steps, seconds
