"""From the folds' answers to a forecast for the user's own table."""

import functools

import jax.numpy as jnp
import numpy as np
from jax import Array

from zsl_jax.compiling import UNOPTIMISED, jit
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.problem import Problem
from zsl_jax.data.class_table import ClassTable
from zsl_jax.linalg.basics import cosine
from zsl_jax.methods.prototypes import Prototypes
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.sweep import Sweep
from zsl_jax.world.confusion import Confusion, Contest
from zsl_jax.world.expectation import Forecast
from zsl_jax.world.fold_streams import FoldPredictions

_PAIRS = 10
_MOST_CLASSES = 5000  # Each is compared with every other.
_LEAST_RATE = 0.02


def make_forecast(
    tuned: Sweep,
    means: Prototypes,
    predictions: list[FoldPredictions],
    described: ClassTable,
    *,
    among_trained: bool,
) -> Forecast | None:
    """The forecast for the described classes, unless there are none or too many.

    Args:
        means: whose regression predicts where each class lies.
        among_trained: whether the trained classes are their rivals too.
    """
    folds, contests = tuned.folds, []
    sizes = len(described.class_names), len(folds.data.class_names)
    if min(sizes) == 0 or max(sizes) > _MOST_CLASSES:
        return None
    everyone = Candidates.of(folds.data.attributes, dtype=folds.dtype)

    def distances(
        folds: Folds, fold: int | None, candidates: Candidates
    ) -> tuple[np.ndarray, np.ndarray]:
        problem = folds.problem(tuned.method.preparation, fold)
        training = folds.raw_classes(problem)
        found = np.asarray(_distances(means, problem, training, candidates), float)
        return found, np.flatnonzero(np.asarray(training.valid) & among_trained)

    of_fold = functools.lru_cache(1)(functools.partial(distances, candidates=everyone))
    for each in predictions:
        found, trained = of_fold(each.folds, each.fold)
        columns = np.concatenate([each.described, len(found) + trained])
        counts = np.zeros((len(found), len(found)))
        np.add.at(counts, (each.labels, each.predicted), 1)
        counts = counts[each.described][:, columns % len(found)]
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        contests.append(Contest(found[each.described][:, columns], shares))
    found, trained = distances(folds, None, Candidates.of(described.attributes, dtype=folds.dtype))
    found = found[:, : len(found) + len(trained)]
    confusion, names = Confusion.fit(contests), (*described.class_names, *folds.data.class_names)
    return Forecast(
        *confusion.interval(contests, found, len(folds.data.class_names)),
        _pairs(confusion.rates(found), names),
    )


@jit(compiler_options=UNOPTIMISED)
def _distances(
    method: Prototypes, problem: Problem, training: Candidates, candidates: Candidates
) -> Array:
    """1 − cosine of the candidates' predicted means with each other, then with trained means."""
    means, valid = problem.class_means, training.valid[:, None]
    columns = problem.preprocessing.columns
    means = (means - means.mean(axis=0, where=valid)) * valid
    predicted = method.regression(training, columns).blend(candidates)[0] @ means
    return 1 - cosine(predicted, jnp.concatenate([predicted, means]))


def _pairs(rates: np.ndarray, names: tuple[str, ...]) -> tuple[tuple[str, str, float], ...]:
    """The pairs that lose most samples to each other, each in its worse direction."""
    count = len(rates)
    back = np.pad(rates[:, :count].T, ((0, 0), (0, rates.shape[1] - count)))
    is_worse = (rates > back) | ((rates == back) & (np.tri(count, rates.shape[1]) == 0))
    lost = np.where(is_worse & (rates >= _LEAST_RATE), rates + back, 0)
    worst = np.column_stack(np.unravel_index(np.argsort(-lost, axis=None)[:_PAIRS], lost.shape))
    pairs = [(names[i], names[j], float(rates[i, j])) for i, j in worst if lost[i, j]]
    return tuple(sorted(pairs, key=lambda pair: -pair[2]))
