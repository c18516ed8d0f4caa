"""LIAD: a sweep against sample-level NumPy, and a round of Algorithm 1 at two sample sizes."""

import functools
import itertools
import warnings

import jax
import numpy as np
import scipy.linalg

from benchmarks.measure import Measurement, timed, timed_compiling, timed_warm
from zsl_jax import Dataset, Folds, ZslWarning, get_method, sweep

_CLASSES, _FEATURES, _ATTRIBUTES, _SIZE, _FOLDS = 100, 512, 128, 40, 3
_SAMPLES, _ROUNDS = 4500, 20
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
        with warnings.catch_warnings(action="ignore", category=ZslWarning):
            tuned = sweep(method, Folds(data, _FOLDS), _GRID, progress=False)
        return tuned.validation["per_class_accuracy"]

    accuracy, seconds, compiling = timed_compiling(ours)
    theirs, their_seconds = timed(lambda: _numpy_sweep(Folds(data, _FOLDS)))
    workload = f"LIAD sweep, 8 settings on {_FOLDS} folds, {_SAMPLES:,} × {_FEATURES}"
    return [
        Measurement(workload, "zsl_jax, spectral", seconds, f"best {accuracy:.1%}", compiling),
        Measurement(workload, "NumPy float64, 20 rounds", their_seconds, f"best {theirs:.1%}"),
    ]


def _numpy_sweep(folds: Folds) -> float:
    """Algorithm 1 on the samples, with each ridge solver made once and an exact V-step."""
    features = _unit(np.asarray(folds.data.features, float))
    signatures, labels = _unit(folds.data.attributes), folds.data.labels
    accuracies = []
    for fold in range(len(folds)):
        classes = folds.held_out_classes(fold)
        held = np.isin(labels, classes)
        x = features - features[~held].mean(axis=0)
        a = signatures - np.delete(signatures, classes, axis=0).mean(axis=0)
        visual, semantic = x[~held], a[labels[~held]]
        to_p1 = [_ridge_solver(visual, ridge) for ridge in _GRID["feature_ridge"]]
        to_p2 = [_ridge_solver(semantic, ridge) for ridge in _GRID["attribute_ridge"]]
        start = np.linalg.qr(np.random.default_rng(0).normal(size=(len(visual), _SIZE)))[0]
        for gamma, first, second in itertools.product(_GRID["attribute_weight"], to_p1, to_p2):
            latent = start
            for _ in range(_ROUNDS):
                target = visual @ (first @ latent) + gamma * semantic @ (second @ latent)
                values, vectors = np.linalg.eigh(target.T @ target)
                latent = target @ (vectors / np.sqrt(values) @ vectors.T)
            scores = x[held] @ (first @ latent) @ _unit(a[classes] @ (second @ latent)).T
            accuracies.append(np.mean(classes[scores.argmax(axis=1)] == labels[held]))
    return float(np.reshape(accuracies, (len(folds), -1)).mean(axis=0).max())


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
