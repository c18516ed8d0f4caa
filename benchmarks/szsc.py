"""Five-fold sweeps of LAD and of SZSC's second stage on cub-vgg, against the paper's equations.

Our figures are whole sweeps, final refit included. The baseline fits one grid point at a time, so
it is timed on a sample of its fits and scaled up.
"""

import dataclasses
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
import threadpoolctl

from benchmarks import reference
from benchmarks.measure import Measurement, real_data, timed, timed_compiling
from zsl_jax import Dataset, Folds, Sweep, get_method, sweep
from zsl_jax.compiling import jit
from zsl_jax.methods.szsc.equations import RESIDUAL_RIDGE
from zsl_jax.methods.szsc.residual import PROJECTION_RIDGE

SIZE, ITERATIONS, SCREENING_RANK = 150, 20, 512
TOLERANCE = 3e-3  # Of the baseline's dictionary step: the same as ours in float32.
LAD: Any = get_method("lad", latent_size=SIZE, iterations=ITERATIONS)
GRID = {
    "latent_weight": (0.01, 0.1, 1.0, 10.0),
    "label_weight": (0.001, 0.01, 0.1, 1.0),
    "attribute_ridge": (0.1, 1.0),
}
RESIDUAL_GRID = {"residual_label_weight": (0.01, 1.0), "redundancy_weight": (0.1, 1.0, 10.0)}
SAMPLE = ((0.1, 0.01, 0.1), (1.0, 0.1, 1.0))  # On the first fold.


def run() -> list[Measurement]:
    data = real_data("cub-vgg")
    folds, exact, ours = _our_sweep(data, None)
    fits = exact.num_fits + 1
    steady = [
        dataclasses.replace(ours[1], flops=flops, quality=f"counting {counted}")
        for counted, flops in _operations(folds, fits).items()
    ]

    jax.clear_caches()
    _, screened, (screening, _) = _our_sweep(data, SCREENING_RANK)
    (chosen,) = (t for t in exact.trials if screened.method == LAD.replace(**t.settings))
    quality = f"its winner's exact validation {chosen.metrics['per_class_accuracy']:.2%}"
    screening = dataclasses.replace(screening, quality=quality)

    fold = PaperFold(folds)
    baselines = [_baseline(fold, dtype, fits, screening.workload) for dtype in ("f8", "f4")]
    return [ours[0], screening, *baselines, *steady, *_residual_stage(folds, fold, exact)]


def _operations(folds: Folds, fits: int) -> dict[str, int]:
    """Lower bounds, which leave out factorisations, further Newton steps and padded fits."""
    (n, d), (c, k), size = folds.data.features.shape, folds.data.attributes.shape, SIZE
    large = d * size * (3 * size + 2 * c)
    small = size * (6 * size**2 + 5 * size * c + c**2 + 2 * c * k + 3 * k**2)
    validation = n * d * (d + fits // len(folds) * size)
    return {
        "every product that must run": 2 * (fits * ITERATIONS * (large + small) + validation),
        "only an iteration's five large products": 2 * fits * ITERATIONS * large,
    }


def _our_sweep(data: Dataset, rank: int | None) -> tuple[Folds, Sweep, list[Measurement]]:
    def set_up() -> Folds:
        folds = Folds(data, max_rank=rank)
        jax.block_until_ready(folds.problems(LAD.preparation))
        return folds

    folds, preparing, compiling_first = timed_compiling(set_up)
    tuned, fitting, compiling = timed_compiling(lambda: sweep(LAD, folds, GRID, progress=False))
    name = "zsl_jax" if rank is None else f"zsl_jax, screened at rank {rank}"
    quality = f"validation {tuned.validation['per_class_accuracy']:.2%}; set-up {preparing:.0f} s"
    whole = Measurement(
        "LAD sweep, 32 settings", name, preparing + fitting, quality, compiling_first + compiling
    )
    return folds, tuned, [whole, Measurement("LAD sweep, after set-up", name, fitting)]


class PaperFold:
    """The first fold as the paper has it: samples are columns."""

    def __init__(self, folds: Folds) -> None:
        self.problem, self.key = folds.problem(LAD.preparation, 0), jax.random.key(folds.seed)
        data, held = folds.data, folds.held_out_classes(0)
        train, seen = ~np.isin(data.labels, held), np.asarray(self.problem.classes.valid)
        X, A = reference.unit(np.asarray(data.features, float).T), reference.unit(data.attributes.T)
        X, A = X - X[:, train].mean(1, keepdims=True), A - A[:, seen].mean(1, keepdims=True)
        self.X, self.D = X[:, train], A[:, data.labels[train]]
        self.H = np.eye(len(seen))[data.labels[train]].T[seen]
        self.held_X, self.held_A, self.seen_A, self.seen = (
            X[:, ~train],
            A[:, held],
            A[:, seen],
            seen,
        )
        self.basis = np.asarray(self.problem.preprocessing.basis, float)
        self.start = self.basis @ np.asarray(self.problem.random_directions(self.key, SIZE))


def _baseline(fold: PaperFold, dtype: str, fits: int, workload: str) -> Measurement:
    arrays = fold.X, fold.D, fold.H, fold.start, fold.held_X, fold.held_A
    X, D, H, start, held_X, held_A = (np.ascontiguousarray(array, dtype) for array in arrays)

    def fit_and_validate(alpha: float, beta: float, ridge: float) -> reference.Latent:
        fit = reference.fit_lad(X, D, H, start, alpha, beta, ridge, ITERATIONS, TOLERANCE)
        reference.lad_scores(fit, held_X, held_A, LAD.code_ridge).argmax(axis=1)
        return fit

    # The baseline gets the faster of BLAS's own threads and a single-threaded fit on each core.
    _, threaded = timed(lambda: fit_and_validate(*SAMPLE[0]))
    with threadpoolctl.threadpool_limits(1), ThreadPoolExecutor(len(SAMPLE)) as pool:
        found, together = timed(
            lambda: list(pool.map(fit_and_validate, *zip(*SAMPLE, strict=True)))
        )
    gaps = []
    for settings, fit in zip(SAMPLE, found, strict=True):
        ours = our_objective(
            LAD.replace(**dict(zip(GRID, settings, strict=True))), fold.key, fold.problem
        )
        gaps.append(abs(float(ours) / reference.lad_objective(X, D, H, fit, *settings[:2]) - 1))
    name = f"NumPy {np.dtype(dtype)}, from {len(SAMPLE)} of {fits} fits"
    quality = f"objective within {max(gaps):.0e} of ours"
    return Measurement(workload, name, fits * min(threaded, together / len(SAMPLE)), quality)


@jit
def our_objective(method: Any, key: jax.Array, problem: Any) -> jax.Array:
    """The objective at the end of the library's fit."""
    return method.fit(key, problem)[1].objective[-1]


def _residual_stage(folds: Folds, fold: PaperFold, lad: Sweep) -> list[Measurement]:
    method = get_method("szsc", residual_size=SIZE).with_base(LAD)
    grid = GRID | RESIDUAL_GRID  # The first stage is kept from the LAD sweep.
    tuned, seconds, compiling = timed_compiling(lambda: sweep(method, folds, grid, progress=False))
    best: Any = tuned.method
    weights = best.latent_weight, best.label_weight, best.attribute_ridge
    latent = reference.fit_lad(fold.X, fold.D, fold.H, fold.start, *weights, ITERATIONS, TOLERANCE)
    Q_r, V, W = (np.asarray(part, float) for part in best.residual_start(fold.key, fold.problem))
    settings = best.residual_label_weight, best.redundancy_weight, best.criterion, ITERATIONS

    def baseline() -> np.ndarray:
        start = fold.basis @ Q_r, V[fold.seen], W
        ridges = RESIDUAL_RIDGE, PROJECTION_RIDGE
        atoms = reference.fit_residual(fold.X, fold.H, latent, start, *settings, ridges, TOLERANCE)
        seen, ridges = (fold.X, fold.H, fold.seen_A), (best.code_ridge, best.similarity_ridge)
        return reference.residual_confidence(latent, atoms, fold.held_X, seen, *ridges)

    wanted, spent = timed(baseline)
    found = tuned.out_of_fold
    ours = found.confidences["residual"][found.fold == 0][found.rows[found.fold == 0].argsort()]
    fits, workload = tuned.num_fits - lad.num_fits + 1, "SZSC second stage, 6 settings"
    quality = f"conf_r within {np.abs(ours - wanted).max():.0e} of ours"
    return [
        Measurement(workload, "zsl_jax", seconds, compile_seconds=compiling),
        Measurement(workload, f"NumPy float64, from 1 of {fits} fits", fits * spent, quality),
    ]
