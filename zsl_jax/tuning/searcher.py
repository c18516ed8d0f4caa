"""Fitting a `Searcher`, and calibrating it on held-out classes."""

from collections.abc import Callable

import numpy as np
import scipy

from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Problem
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.legend import mean_signature, ranks
from zsl_jax.data.rows import Rows, batches, unit_rows
from zsl_jax.retrieval.searcher import Searcher
from zsl_jax.tuning.folds import Folds

PREPARATION = Preparation(attributes="raw")  # The default method's, whose eigenbases it shares.
_RIDGES = 0.01, 0.1, 1.0, 10.0
_VALUES = 1 << 19  # that each fold validates on
_DIRECTIONS = 32
_SAMPLES_A_CLASS = 8  # A class's samples share its luck, so it counts as this many.


def fit_searcher(folds: Folds, table: Dataset) -> Searcher:
    """Ridge regression, from the samples' own attributes where `table` has them.

    Args:
        table: the folds' training set, with the attributes as the user's table has them.
    """
    to_shares = _Shares(table)
    shares = to_shares(table.attributes)
    usual = np.nan_to_num(mean_signature(shares))
    centred = np.nan_to_num(shares - usual).astype(np.float32)
    centred[:, np.abs(centred).max(axis=0) < 1e-6] = 0

    def targets(rows: np.ndarray) -> np.ndarray:
        of_class = centred[table.labels[rows]]
        if table.sample_attributes is None:
            return of_class
        own = (to_shares(table.sample_attributes[rows]) - usual).astype(np.float32)
        return np.where(np.isnan(own), of_class, own) * centred.any(axis=0)

    *problems, whole = folds.problems(PREPARATION)
    within = _within_classes(folds, table, centred, targets)
    predicted, truth = [], []
    for fold, problem in enumerate(problems):
        rows = folds.held_out_rows(fold)[: max(100, _VALUES // max(len(usual), 1))]
        samples = unit_rows(folds.data.features[rows]) - np.asarray(
            problem.preprocessing.features.shift
        )
        rotated = samples.astype(np.float32) @ np.asarray(problem.preprocessing.basis)
        others = [each for other, each in enumerate(within) if other != fold]
        solved, mean = _solutions(problem, centred, others)
        predicted.append(rotated @ solved + mean)
        truth.append(targets(rows))
    found, wanted = np.concatenate(predicted, axis=1), np.concatenate(truth)
    best = int(np.argmin(np.sum((found - wanted) ** 2, axis=(1, 2))))
    weight = _SAMPLES_A_CLASS * len(centred) / len(wanted)
    slope, offset = _logistic(found[best], np.clip(wanted + usual, 0, 1), usual, weight)
    # A measurement's rank is off by a logistic error of the folds' variance.
    error = np.sqrt(np.mean((found[best] - wanted) ** 2, axis=0)) + 0.01
    slope = np.where(to_shares.measured, np.pi / np.sqrt(3) / error, slope)
    offset = np.where(to_shares.measured, slope * (usual - 0.5), offset)
    solved, mean = _solutions(whole, centred, within)
    basis, variances = np.asarray(whole.preprocessing.basis), np.asarray(whole.gram) / len(table)
    return Searcher(
        np.asarray(whole.preprocessing.features.shift),
        (basis @ solved[best] * slope).astype(np.float32),
        offset + slope * mean,
        slope,
        basis[:, :_DIRECTIONS] * np.sqrt(np.maximum(variances[:_DIRECTIONS], 0)),
        np.array(variances[_DIRECTIONS:].sum() / len(variances)),
    )


class _Shares:
    """Takes attributes to 0..1: a measurement by its rank, and the rest by their common range."""

    def __init__(self, table: Dataset) -> None:
        sources = table.legend.spelled_out(table.attribute_names).sources
        self.measured = np.array([column.kind == "measurement" for column in sources], bool)
        self._seen = table.attributes
        plain = np.nan_to_num(table.attributes[:, ~self.measured])
        self._low, self._high = plain.min(initial=0), plain.max(initial=0)

    def __call__(self, attributes: np.ndarray) -> np.ndarray:
        shares = (attributes - self._low) / (self._high - self._low or 1)
        for index in np.flatnonzero(self.measured):
            shares[:, index] = ranks(attributes[:, index], among=self._seen[:, index])
        return shares


def _within_classes(
    folds: Folds, table: Dataset, centred: np.ndarray, targets: Callable[[np.ndarray], np.ndarray]
) -> list[np.ndarray]:
    """For each fold's classes, Xᵀ(the samples' attributes less their class's) over all samples."""
    if table.sample_attributes is None:
        return []
    crosses, whole = [], folds.problem(PREPARATION)
    mean = np.asarray(whole.preprocessing.features.shift)
    for fold in range(len(folds)):
        rows = np.flatnonzero(np.isin(table.labels, folds.held_out_classes(fold)))
        crosses.append(np.zeros((len(mean), centred.shape[1]), np.float32))
        for start, block in batches(Rows(folds.data.features, rows)):
            own = rows[start : start + len(block)]
            apart = targets(own) - centred[table.labels[own]]
            crosses[-1] += (unit_rows(block) - mean).astype(np.float32).T @ apart
    return crosses


def _solutions(
    problem: Problem, centred: np.ndarray, within: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """[ridges, d, k] in the eigenbasis, and [k] the mean target."""
    counts, gram = np.asarray(problem.counts), np.asarray(problem.gram)
    cross = np.asarray(problem.class_sums).T @ centred
    if within:
        cross += np.asarray(problem.preprocessing.basis).T @ sum(within)
    unit = float(np.asarray(problem.energy)) / len(gram) or 1
    solved = np.stack([cross / (gram + ridge * unit)[:, None] for ridge in _RIDGES])
    return solved, counts @ centred / counts.sum()


def _logistic(
    values: np.ndarray, truth: np.ndarray, usual: np.ndarray, weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each attribute's slope and offset, by Newton steps. A prior serves the rare ones."""
    prior = np.stack([np.full(len(usual), 8.0), scipy.special.logit(np.clip(usual, 0.01, 0.99))])
    strength, both = np.array([1 / 16, 1 / 4]), prior.copy()
    design = np.stack([values, np.ones_like(values)])
    for _ in range(10):
        fitted = scipy.special.expit(
            both[0].astype(np.float32) * values + both[1].astype(np.float32)
        )
        gradient = (
            weight * np.einsum("ink,nk->ki", design, fitted - truth) + strength * (both - prior).T
        )
        curvature = weight * np.einsum("ink,jnk->kij", design * (fitted * (1 - fitted)), design)
        step = np.linalg.solve(curvature + np.diag(strength), gradient[..., None])[..., 0].T
        both -= step / np.maximum(1, np.abs(step).max(axis=0) / 2)
    # Where held-out classes show no skill, the order that training found is still the best guess.
    return np.maximum(both[0], 1), both[1]
