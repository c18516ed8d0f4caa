"""LIAD: a sweep against both solvers in NumPy, and Algorithm 1 at two sample sizes."""

import functools
import itertools
from collections.abc import Callable, Iterator

import jax
import numpy as np
import scipy.linalg

from benchmarks.measure import Measurement, timed, timed_warm
from zsl_jax import Dataset, Folds, get_method, sweep

_CLASSES, _FEATURES, _ATTRIBUTES, _SIZE, _FOLDS = 100, 512, 128, 40, 3
_SAMPLES, _ROUNDS = 4500, 20
_Maps = Iterator[tuple[np.ndarray, np.ndarray]]  # P₁ and P₂ of each setting
_GRID = {
    "attribute_weight": (1.0, 30.0),
    "feature_ridge": (0.1, 10.0),
    "attribute_ridge": (0.01, 1.0),
}


def run() -> list[Measurement]:
    """On generated data."""
    return [*_sweeps(), *map(_round, (_SAMPLES, 10 * _SAMPLES))]


def _dataset(samples: int) -> Dataset:
    random = np.random.default_rng(0)
    signatures = random.beta(0.5, 0.5, (_CLASSES, _ATTRIBUTES))
    means = (signatures - 0.5) @ random.normal(size=(_ATTRIBUTES, _FEATURES))
    labels = np.arange(samples) % _CLASSES
    noise = 12 * random.standard_normal((samples, _FEATURES), np.float32)
    return Dataset(means.astype("f")[labels] + noise, labels, signatures, np.ones(_CLASSES, bool))


def _sweeps() -> list[Measurement]:
    data, method = _dataset(_SAMPLES), get_method("liad", latent_size=_SIZE)

    def ours() -> float:
        tuned = sweep(method, Folds(data, _FOLDS), _GRID, progress=False)
        return tuned.validation["per_class_accuracy"]

    accuracy, seconds, compiling = timed_warm(ours)
    workload = f"LIAD sweep, 8 settings on {_FOLDS} folds, {_SAMPLES:,} × {_FEATURES}"
    found = [Measurement(workload, "zsl_jax, spectral", seconds, f"best {accuracy:.1%}", compiling)]
    peers = {"float64, 20 rounds": (_alternated, "f8"), "float32, spectral": (_spectral, "f4")}
    for name, (solver, dtype) in peers.items():
        accuracy, seconds = timed(functools.partial(_numpy_sweep, data, solver, dtype))
        found.append(Measurement(workload, f"NumPy {name}", seconds, f"best {accuracy:.1%}"))
    return found


def _numpy_sweep(data: Dataset, solver: Callable[..., _Maps], dtype: str) -> float:
    """The best validation accuracy. Unlike ours, it leaves out the winner's refit."""
    folds, labels = Folds(data, _FOLDS), data.labels
    features, signatures = (_unit(np.asarray(x, dtype)) for x in (data.features, data.attributes))
    accuracies = []
    for fold in range(len(folds)):
        classes = folds.held_out_classes(fold)
        held = np.isin(labels, classes)
        x = features - features[~held].mean(axis=0)
        a = signatures - np.delete(signatures, classes, axis=0).mean(axis=0)
        for first, second in solver(x[~held], a[labels[~held]]):
            scores = x[held] @ first @ _unit(a[classes] @ second).T
            accuracies.append(np.mean(classes[scores.argmax(axis=1)] == labels[held]))
    return float(np.reshape(accuracies, (len(folds), -1)).mean(axis=0).max())


def _alternated(visual: np.ndarray, semantic: np.ndarray) -> _Maps:
    """Algorithm 1 on the samples, with each ridge solver made once and an exact V-step."""
    to_p1 = [_ridge_solver(visual, ridge) for ridge in _GRID["feature_ridge"]]
    to_p2 = [_ridge_solver(semantic, ridge) for ridge in _GRID["attribute_ridge"]]
    start = np.linalg.qr(np.random.default_rng(0).normal(size=(len(visual), _SIZE)))[0]
    for gamma, first, second in itertools.product(_GRID["attribute_weight"], to_p1, to_p2):
        latent = start
        for _ in range(_ROUNDS):
            target = visual @ (first @ latent) + gamma * semantic @ (second @ latent)
            values, vectors = np.linalg.eigh(target.T @ target)
            latent = target @ (vectors / np.sqrt(values) @ vectors.T)
        yield first @ latent, second @ latent


def _spectral(visual: np.ndarray, semantic: np.ndarray) -> _Maps:
    """The eigenproblem that our solver uses, from moments that are gathered once."""
    (xx, x_basis), (aa, a_basis) = (np.linalg.eigh(side.T @ side) for side in (visual, semantic))
    cross = x_basis.T @ (visual.T @ semantic) @ a_basis
    gram = np.block([[np.diag(xx), cross], [cross.T, np.diag(aa)]])
    for gamma, first, second in itertools.product(*_GRID.values()):
        scale = np.r_[1 / (xx + first * xx.mean()), gamma / (aa + second * aa.mean())] ** 0.5
        values, vectors = np.linalg.eigh(gram * np.outer(scale, scale))
        maps = scale[:, None] * vectors[:, -_SIZE:] * np.sqrt(values[-_SIZE:])
        yield x_basis @ maps[: len(xx)], a_basis @ maps[len(xx) :] / gamma


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _ridge_solver(rows: np.ndarray, strength: float) -> np.ndarray:
    gram = rows.T @ rows
    gram += strength * gram.diagonal().mean() * np.eye(len(gram))
    return scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram), rows.T)


def _round(samples: int) -> Measurement:
    """The moments are gathered beforehand. Three Cayley steps a round make the work equal."""
    rounds = 200
    method = get_method(
        "liad", latent_size=_SIZE, solver="cayley", iterations=rounds, inner_steps=3
    )
    problem = Folds(_dataset(samples)).problem(method.preparation)
    fit = functools.partial(jax.jit(method.fit), jax.random.key(0), jax.block_until_ready(problem))
    (_, info), seconds, compiling = timed_warm(fit)
    return Measurement(
        f"{rounds} rounds of LIAD's Algorithm 1",
        f"zsl_jax, {samples:,} samples",
        seconds,
        f"objective {info.objective[-1]:.2f}",
        compiling,
    )
