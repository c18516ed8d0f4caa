"""Paired bootstrap intervals for classifiers that were tested on the same samples."""

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.errors import InputError
from zsl_jax.selective.ranking import as_outcomes

K = TypeVar("K", bound=Hashable)

_LEVEL = 0.95


class Draws(NamedTuple):
    """A classifier's metrics on each resample. Subtract another's to compare the two."""

    per_class_accuracy: np.ndarray
    aurcc: np.ndarray


def paired_bootstrap(
    labels: ArrayLike,
    outcomes: Mapping[K, tuple[ArrayLike, ArrayLike]],
    resamples: int = 1000,
    seed: int = 0,
) -> dict[K, Draws]:
    """Scores every (confidence, correct) pair on the same resamples.

    Samples are redrawn within each class, so intervals speak of new samples of these classes, and
    not of new classes.
    """
    if resamples < 1:
        raise InputError(f"The bootstrap needs at least one resample, not {resamples}.")
    _, classes, sizes = np.unique(np.asarray(labels), return_inverse=True, return_counts=True)
    measures = [_measure(*pair, 1 / (len(sizes) * sizes[classes])) for pair in outcomes.values()]
    by_class, first = classes.argsort(kind="stable"), (sizes.cumsum() - sizes)[classes]
    random, values = np.random.default_rng(seed), np.empty((len(measures), 2, resamples))
    for draw in range(resamples):
        drawn = by_class[first + random.integers(sizes[classes])]
        counts = np.bincount(drawn, minlength=len(classes))
        for index, measure in enumerate(measures):
            values[index, :, draw] = measure(counts)
    return {key: Draws(*draws) for key, draws in zip(outcomes, values, strict=True)}


def interval(draws: ArrayLike) -> tuple[float, float]:
    """The central 95% of the draws."""
    low, high = np.quantile(np.asarray(draws), [(1 - _LEVEL) / 2, (1 + _LEVEL) / 2])
    return float(low), float(high)


def _measure(
    confidence: ArrayLike, correct: ArrayLike, weights: np.ndarray
) -> Callable[[np.ndarray], tuple[float, float]]:
    """Both metrics as a function of how often each sample was drawn, sorting only once."""
    confidence, correct = as_outcomes(confidence, correct)
    if len(correct) != len(weights):
        raise InputError(f"There are {len(weights)} labels, but {len(correct)} predictions.")
    order = np.argsort(-confidence)
    ends = np.flatnonzero(np.append(confidence[order][1:] != confidence[order][:-1], True))
    wrong, credit = ~correct[order], weights * correct
    harmonic = np.append(0, np.cumsum(1 / np.arange(1, len(order) + 1)))

    def measure(counts: np.ndarray) -> tuple[float, float]:
        ranked = counts[order]
        accepted, errors = (np.append(0, each.cumsum()[ends]) for each in (ranked, ranked * wrong))
        # Through a group of ties, the errors among the first k grow as intercept + slope·k.
        slope = np.diff(errors) / np.maximum(np.diff(accepted), 1)
        intercept = errors[1:] - slope * accepted[1:]
        return counts @ credit, (errors[-1] + intercept @ np.diff(harmonic[accepted])) / len(order)

    return measure
