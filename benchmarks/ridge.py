"""ESZSL's 7 × 7 ridges on five folds of cub-resnet, from raw features to the refitted winner.

RidgeCV searches one ridge, so it is told the best attribute ridge and tries only 7 settings.
"""

import functools
import itertools

import numpy as np
from sklearn.linear_model import RidgeCV

from benchmarks.arrays import Centred, unit, unseen_accuracy
from benchmarks.measure import Measurement, real_data, timed, timed_warm
from zsl_jax import Dataset, Folds, get_method, sweep
from zsl_jax.selective import per_class_accuracy

WORKLOAD = "ridge grid"
GRID = {n: v for n, v in get_method("eszsl").default_grid().items() if n.endswith("_ridge")}


def run() -> list[Measurement]:
    data = real_data("cub-resnet")
    folds = Folds(data)
    held_out = [folds.held_out_classes(fold) for fold in range(len(folds))]

    def quality(weights: np.ndarray) -> str:
        return f"unseen accuracy {unseen_accuracy(data, weights):.2%}"

    tuned, seconds, compiling = timed_warm(
        lambda: sweep(get_method("eszsl"), Folds(data), GRID, progress=False)
    )
    method, params = tuned.method, tuned.fitted.params
    identity = np.eye(data.features.shape[1], dtype=np.float32)
    weights = np.asarray(method.embed_samples(params, identity)) @ params["attribute_basis"].T  # type: ignore[arg-type]
    found = [Measurement(WORKLOAD, "zsl_jax", seconds, quality(weights), compiling)]
    ridge_cv = functools.partial(_ridge_cv, folds.data, method.settings()["attribute_ridge"])
    peers = {
        "NumPy, one eigh a fold": lambda: _numpy(folds.data, held_out),
        "RidgeCV, same folds, 7 settings": lambda: ridge_cv(held_out),
        "RidgeCV, leave one sample out, 7 settings": lambda: ridge_cv(None),
    }
    for name, peer in peers.items():
        weights, seconds = timed(peer)
        found.append(Measurement(WORKLOAD, name, seconds, quality(weights)))
    return found


def _numpy(training: Dataset, held_out: list[np.ndarray]) -> np.ndarray:
    """Gathers each fold's moments once, and reuses two eigendecompositions for all 49 settings."""
    features, labels, signatures = Centred.of(training)
    members = labels == np.arange(len(signatures))[:, None]
    sums, counts = members.astype(np.float32) @ features, members.sum(axis=1)
    rows = [np.isin(labels, classes) for classes in held_out]
    grams = [part.T @ part for part in (features[mask] for mask in rows)]
    total = sum(grams[1:], grams[0])

    def decompose(gram: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, ...]:
        size = np.float32(counts[kept].sum())
        mean, typical = sums[kept].sum(axis=0) / size, signatures[kept].mean(axis=0)
        values, basis = np.linalg.eigh(gram - size * np.outer(mean, mean))
        seen = signatures[kept] - typical
        spectrum, vectors = np.linalg.eigh(seen.T @ seen)
        centred = sums[kept] - np.outer(counts[kept].astype(np.float32), mean)
        cross = (centred @ basis).T @ (seen @ vectors)
        return mean, typical, values, basis, spectrum, vectors, cross

    scores = dict.fromkeys(itertools.product(*GRID.values()), 0.0)
    for classes, mask, gram in zip(held_out, rows, grams, strict=True):
        kept = ~np.isin(np.arange(len(signatures)), classes)
        mean, typical, values, basis, spectrum, vectors, cross = decompose(total - gram, kept)
        rotated, candidates = (
            (features[mask] - mean) @ basis,
            (signatures[classes] - typical) @ vectors,
        )
        for gamma in GRID["feature_ridge"]:
            embedded = rotated @ (cross / (values + gamma * values.mean())[:, None])
            for ridge in GRID["attribute_ridge"]:
                best = (embedded @ (candidates / (spectrum + ridge * spectrum.mean())).T).argmax(1)
                scores[gamma, ridge] += per_class_accuracy(labels[mask], classes[best])
    gamma, ridge = max(scores, key=scores.__getitem__)
    _, _, values, basis, spectrum, vectors, cross = decompose(total, counts > 0)
    shrunk = cross / np.outer(values + gamma * values.mean(), spectrum + ridge * spectrum.mean())
    return basis @ shrunk @ vectors.T


def _ridge_cv(training: Dataset, ridge: float, held_out: list[np.ndarray] | None) -> np.ndarray:
    features, labels, signatures = Centred.of(training)
    gram = signatures.T @ signatures
    gram[np.diag_indices_from(gram)] += ridge * gram.diagonal().mean()
    targets = np.linalg.solve(gram, signatures.T).T
    alphas = np.array(GRID["feature_ridge"]) * np.sum(features**2) / features.shape[1]

    def accuracy(model: RidgeCV, samples: np.ndarray, wanted: np.ndarray) -> float:
        true = (unit(wanted) @ unit(targets).T).argmax(axis=1)
        classes = np.unique(true)
        best = (model.predict(samples) @ signatures[classes].T).argmax(axis=1)
        return per_class_accuracy(true, classes[best])

    masks = [np.isin(labels, classes) for classes in held_out or ()]
    splits = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]
    options = {"cv": splits, "scoring": accuracy} if splits else {}
    return RidgeCV(alphas, fit_intercept=False, **options).fit(features, targets[labels]).coef_.T
