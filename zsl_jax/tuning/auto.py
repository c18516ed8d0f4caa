"""Letting the folds choose among a few methods and feature scalings."""

import dataclasses
import math
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from zsl_jax.core.method import Grid, Method
from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data.dataset import Dataset
from zsl_jax.errors import InputError
from zsl_jax.methods.registry import get_method
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.grids import Point, points
from zsl_jax.tuning.sweep import Sweep, sweep


@dataclasses.dataclass(frozen=True)
class Pair:
    """A method and a kind of scaling, compared at its default settings but for `grid`."""

    method: str
    scaling: str
    grid: Grid = dataclasses.field(default_factory=dict)


# Few pairs and few settings, since each one more is another chance for noise to win.
PAIRS = (
    Pair("prototypes", "none"),
    Pair("prototypes", "standardised"),
    Pair("gfzsl", "standardised"),
    Pair("spreads", "compressed", {"variance_ridge": (0.3, 3.0, 30.0)}),
    Pair("profiles", "compressed", {"variance_ridge": (0.3, 3.0, 30.0)}),
)
# An open world compares class means, so there a difference of spread must become one of means.
OPEN_PAIRS = (*PAIRS[:2], Pair("prototypes", "spread"))
LEAD = 0.01  # The first pair stays unless another is this much more accurate.
# Classes are dealt into folds again until this many were held out, within two limits.
_HELD_OUT, _MOST_DEALS, _MOST_WORK = 120, 10, 1 << 35


@dataclasses.dataclass(frozen=True)
class Compared:
    """A pair's best per-class accuracy among held-out classes; None if it failed."""

    method: str
    scaling: str
    accuracy: float | None

    def __str__(self) -> str:
        result = "failed" if self.accuracy is None else f"{self.accuracy:.1%}"
        features = "raw" if self.scaling == "none" else self.scaling
        return f"{self.method} on {features} features: {result}"


class Choice(NamedTuple):
    """The result of `choose`."""

    tuned: Sweep  # It takes scaled features, and its folds hold them.
    scaling: FeatureScaling
    compared: tuple[Compared, ...]  # in the order of the pairs
    deals: int  # how many deals of the classes into folds each accuracy averages


def choose(
    dataset: Dataset,
    make_folds: Callable[[Dataset], Folds],
    *,
    pairs: Sequence[Pair] = PAIRS,
    grid_for: Callable[[Method, Folds], Grid] = lambda method, _: method.default_grid(),
    progress: bool = True,
) -> Choice:
    """Compares the pairs on the same folds, and tunes the winner on what `grid_for` gives.

    Only that last step may warn. Named features may be in any units, so they are always scaled.
    """
    if dataset.feature_names:
        pairs = [pair for pair in pairs if pair.scaling != "none"]
    training = dataset.training_set()
    kinds = dict.fromkeys(pair.scaling for pair in pairs)
    scalings = {kind: FeatureScaling.learn(kind, training) for kind in kinds}
    folds = {kind: make_folds(scaling.dataset(dataset)) for kind, scaling in scalings.items()}
    samples, width = training.features.shape
    work = width**2 * (samples + 10 * width)  # The Gram matrix and its eigenbasis.
    most_deals = min(_MOST_DEALS, _MOST_WORK // work)
    with warnings.catch_warnings(action="ignore"):
        tables = [
            [_accuracies(pair, dealt) for dealt in folds[pair.scaling].deals(_HELD_OUT, most_deals)]
            for pair in tqdm(pairs, "auto", unit="method", disable=not progress)
        ]
    compared, settings = zip(*map(_best, pairs, tables), strict=True)
    accuracies = np.array([-1.0 if each.accuracy is None else each.accuracy for each in compared])
    accuracies[0] += LEAD
    winner = int(accuracies.argmax())
    best, method = pairs[winner], get_method(pairs[winner].method)
    grid = {
        **grid_for(method, folds[best.scaling]),
        **{name: (value,) for name, value in settings[winner].items()},
    }
    tuned = sweep(method, folds[best.scaling], grid, progress=progress)
    return Choice(tuned, scalings[best.scaling], compared, len(tables[winner]))


def _accuracies(pair: Pair, folds: Folds) -> list[float]:
    """Of each point of the pair's grid."""
    method, found = get_method(pair.method), []
    for point in points(pair.grid):
        try:
            tuned = sweep(method.replace(**point), folds, {}, progress=False)
            found.append(tuned.validation["per_class_accuracy"])
        except InputError:  # If all pairs fail, the first one's last sweep says why.
            found.append(math.nan)
    return found


def _best(pair: Pair, table: list[list[float]]) -> tuple[Compared, Point]:
    means = np.mean(table, axis=0)
    best = np.nan_to_num(means, nan=-1).argmax()
    accuracy = None if np.isnan(means[best]) else float(means[best])
    return Compared(pair.method, pair.scaling, accuracy), points(pair.grid)[best]
