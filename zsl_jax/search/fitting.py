"""Fitting a `Searcher`, and calibrating it on held-out classes."""

from collections.abc import Callable

import jax
import numpy as np
import scipy

from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Problem
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.legend import mean_signature, ranks
from zsl_jax.data.rows import Rows, batches, unit_rows
from zsl_jax.linalg.softmax import fit_logistic
from zsl_jax.search.searcher import Searcher
from zsl_jax.tuning.folds import Folds

SEARCH_PREPARATION = Preparation(
    attributes="raw"
)  # The default method's, whose eigenbases it shares.
_RIDGES = 0.01, 0.1, 1.0, 10.0
_VALUES = 1 << 19  # that each fold validates on
_DIRECTIONS = 32
_PRIOR_STRENGTHS = np.array([1 / 16, 1 / 4])  # On slope and offset, for rare attributes.
_SAMPLES_A_CLASS = 8  # A class's samples share its luck, so it counts as this many.


def fit_searcher(folds: Folds, table: Dataset) -> Searcher:
    """Ridge regression, from the samples' own attributes where `table` has them.

    Args:
        table: the folds' training set, with the attributes as the user's table has them.
    """
    sources = table.legend.spelled_out(table.attribute_names).sources
    measured = np.array([column.kind == "measurement" for column in sources], bool)
    shares = _shares(table.attributes, table.attributes, measured)
    usual = np.nan_to_num(mean_signature(shares))
    centred = np.nan_to_num(shares - usual).astype(np.float32)
    centred[:, np.abs(centred).max(axis=0) < 1e-6] = 0

    def targets(rows: np.ndarray) -> np.ndarray:
        of_class = centred[table.labels[rows]]
        if table.sample_attributes is None:
            return of_class
        own = _shares(table.sample_attributes[rows], table.attributes, measured) - usual
        return np.where(np.isnan(own), of_class, own.astype(np.float32)) * centred.any(axis=0)

    *problems, whole = folds.problems(SEARCH_PREPARATION)
    within = _within_classes(folds, table, centred, targets)
    predicted, truth = [], []
    for fold, problem in enumerate(problems):
        rows = folds.held_out_rows(fold)[: max(100, _VALUES // max(len(usual), 1))]
        own = jax.device_get(problem.preprocessing)
        samples = unit_rows(folds.data.features[rows]) - own.features.shift
        others = [each for other, each in enumerate(within) if other != fold]
        solved, mean = _solutions(problem, centred, others)
        predicted.append(samples.astype(np.float32) @ own.basis @ solved + mean)
        truth.append(targets(rows))
    found, wanted = np.concatenate(predicted, axis=1), np.concatenate(truth)
    best = int(np.argmin(np.sum((found - wanted) ** 2, axis=(1, 2))))
    prior = np.c_[np.full(len(usual), 8.0), scipy.special.logit(np.clip(usual, 0.01, 0.99))]
    ridge = _PRIOR_STRENGTHS * len(wanted) / (_SAMPLES_A_CLASS * len(centred))
    cues = np.stack([found[best].T, np.ones_like(wanted.T)], axis=1)
    slope, offset = fit_logistic(cues, np.clip(wanted + usual, 0, 1).T, ridge, prior).T
    # Where held-out classes show no skill, the order that training found is still the best guess.
    slope = np.maximum(slope, 1)
    # A measurement's rank is off by a logistic error of the folds' variance.
    error = np.sqrt(np.mean((found[best] - wanted) ** 2, axis=0)) + 0.01
    slope = np.where(measured, np.pi / np.sqrt(3) / error, slope)
    offset = np.where(measured, slope * (usual - 0.5), offset)
    solved, mean = _solutions(whole, centred, within)
    basis, variances = (
        np.asarray(whole.preprocessing.basis),
        np.asarray(whole.gram) / np.sum(np.asarray(whole.counts)),
    )
    return Searcher(
        np.asarray(whole.preprocessing.features.shift),
        (basis @ solved[best] * slope).astype(np.float32),
        offset + slope * mean,
        slope,
        basis[:, :_DIRECTIONS] * np.sqrt(np.maximum(variances[:_DIRECTIONS], 0)),
        np.array(variances[_DIRECTIONS:].sum() / len(variances)),
    )


def _shares(attributes: np.ndarray, seen: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Takes attributes to 0..1: a measurement by its rank, and the rest by their common range."""
    plain = np.nan_to_num(seen[:, ~measured])
    low, high = plain.min(initial=0), plain.max(initial=0)
    shares = (attributes - low) / (high - low or 1)
    for index in np.flatnonzero(measured):
        shares[:, index] = ranks(attributes[:, index], among=seen[:, index])
    return shares


def _within_classes(
    folds: Folds, table: Dataset, centred: np.ndarray, targets: Callable[[np.ndarray], np.ndarray]
) -> list[np.ndarray]:
    """For each fold's classes, Xᵀ(the samples' attributes less their class's) over all samples."""
    if table.sample_attributes is None:
        return []
    crosses, whole = [], folds.problem(SEARCH_PREPARATION)
    mean = np.asarray(whole.preprocessing.features.shift)
    for fold in range(len(folds)):
        rows = np.flatnonzero(np.isin(table.labels, folds.held_out_classes(fold)))
        crosses.append(np.zeros((len(mean), centred.shape[1]), np.float32))
        for start, block in batches(Rows(folds.data.features, rows)):
            own = rows[start : start + len(block)]
            labels = table.labels[own]
            apart = (targets(own) - centred[labels]) * folds.class_weights[labels, None]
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
