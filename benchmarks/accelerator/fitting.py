"""A default fit and a LAD sweep, on generated data of the shapes of CUB's features."""

import functools
import itertools
from typing import NamedTuple

import jax
import numpy as np
import threadpoolctl

from benchmarks import reference
from benchmarks.measure import Measurement, timed, timed_compiling
from benchmarks.szsc import ITERATIONS, LAD, TOLERANCE, PaperFold, our_objective
from zsl_jax import Dataset, Folds, Sweep, fit, sweep
from zsl_jax.compiling import precise

_ATTRIBUTES, _FIT_WIDTH = 312, 384
_PORTED_FITS = 3


class Size(NamedTuple):
    """The data's shape, and how many values of each of LAD's three weights are swept."""

    samples: int
    classes: int
    sweep_width: int
    values: tuple[int, int, int]


FULL, SMALL = Size(6033, 200, 4096, (5, 8, 5)), Size(1500, 100, 512, (2, 2, 1))


def cold_fit() -> list[Measurement]:
    """Times a default `fit` with nothing compiled, and tells whether a second one is equal."""
    data = _generated(_size(), _FIT_WIDTH)
    model, seconds, compiling = timed_compiling(lambda: fit(data, progress=False))
    models = model, fit(data, progress=False)
    quality = _verdict(*(each.predict(data.test_set()).probabilities for each in models))
    return [Measurement(f"cold fit, {len(data):,} samples", "zsl_jax", seconds, quality, compiling)]


def lad_sweep() -> list[Measurement]:
    """Times the second of two sweeps without its set-up, and a few fits of the plain port."""
    size = _size()
    data = _generated(size, size.sweep_width)
    ends = {"latent_weight": (0.01, 10), "label_weight": (0.001, 1), "attribute_ridge": (0.1, 1)}
    grid = {
        name: tuple(np.geomspace(*ends[name], count).tolist())
        for name, count in zip(ends, size.values, strict=True)
    }
    (first, _, cold), (second, setting_up, seconds) = (_swept(data, grid) for _ in range(2))
    results = (
        [[list(trial.metrics.values()) for trial in each.trials], each.fitted.params]
        for each in (first, second)
    )
    quality = f"{_verdict(*results)}; set-up {setting_up:.1f} s"
    workload = f"LAD sweep, {second.num_fits:,} fits"
    ours = Measurement(workload, "zsl_jax", seconds, quality, max(cold - seconds, 0))
    # The port's solves are small, and BLAS's threads would spin against XLA's.
    with threadpoolctl.threadpool_limits(1, "blas"):
        return [ours, _ported(second, grid, workload)]


def _size() -> Size:
    return SMALL if jax.default_backend() == "cpu" else FULL


def _generated(size: Size, width: int) -> Dataset:
    """A quarter of the classes are unseen."""
    random, classes = np.random.default_rng(0), np.arange(size.classes)
    attributes = random.random((size.classes, _ATTRIBUTES))
    labels = np.resize(classes, size.samples)
    means = 0.1 * (attributes - 0.5) @ random.normal(size=(_ATTRIBUTES, width))
    features = (means[labels] + random.normal(size=(size.samples, width))).astype("f4")
    return Dataset(features, labels, attributes, classes % 4 > 0)


def _swept(data: Dataset, grid: dict[str, tuple[float, ...]]) -> tuple[Sweep, float, float]:
    """A sweep on new folds, which remember no fits; the seconds of their set-up; and its own."""
    folds = Folds(data)
    _, setting_up = timed(lambda: folds.problems(LAD.preparation))
    tuned, seconds = timed(lambda: sweep(LAD, folds, grid, progress=False))
    return tuned, setting_up, seconds


def _verdict(first: object, second: object) -> str:
    pairs = zip(jax.tree.leaves(first), jax.tree.leaves(second), strict=True)
    is_equal = all(np.array_equal(*pair, equal_nan=True) for pair in pairs)
    return "a rerun is equal" if is_equal else "a rerun DIFFERS"


def _ported(tuned: Sweep, grid: dict[str, tuple[float, ...]], workload: str) -> Measurement:
    """The paper's equations, one fit at a time, with the products over samples on the device."""
    fold = PaperFold(tuned.folds)
    X, D, H, held_X = (jax.device_put(np.float32(x)) for x in (fold.X, fold.D, fold.H, fold.held_X))
    start, held_A = fold.start.astype("f4"), fold.held_A.astype("f4")

    @precise
    def fit_and_validate(alpha: float, beta: float, ridge: float) -> reference.Latent:
        found = reference.fit_lad(X, D, H, start, alpha, beta, ridge, ITERATIONS, TOLERANCE)
        reference.lad_scores(found, held_X, held_A, LAD.code_ridge).argmax(axis=1)
        return found

    points = list(itertools.product(*grid.values()))
    first = fit_and_validate(*points[0])  # It compiles the products, so it is not timed.
    theirs = precise(reference.lad_objective)(X, D, H, first, *points[0][:2])
    method = LAD.replace(**dict(zip(grid, points[0], strict=True)))
    gap = abs(float(our_objective(method, fold.key, fold.problem)) / theirs - 1)
    sample = points[:: len(points) // _PORTED_FITS][:_PORTED_FITS]
    each = np.mean([timed(functools.partial(fit_and_validate, *point))[1] for point in sample])
    name, quality = f"plain port, from {len(sample)} fits", f"objective within {gap:.0e} of ours"
    return Measurement(workload, name, float(each) * tuned.num_fits, quality)
