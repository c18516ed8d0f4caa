"""From the folds' answers to a forecast and a threshold for the user's own table."""

import dataclasses
import functools
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from zsl_jax.compiling import UNOPTIMISED, jit
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.problem import Problem
from zsl_jax.core.regression import Regression
from zsl_jax.data.class_table import ClassTable
from zsl_jax.linalg.basics import cosine
from zsl_jax.selective.certificate import Estimate
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.sweep import Sweep
from zsl_jax.world.confusion import Confusion, Contest
from zsl_jax.world.imitation import DESCRIBED, Rehearsal, sample_weights
from zsl_jax.world.threshold import Weighted

_PAIRS = 10
_VAGUEST = 0.25  # Where the accuracy may lie this far below its forecast, the user is told why.
_MOST_CLASSES = 5000  # Each is compared with every other.
_LEAST_RATE = 0.02


@dataclasses.dataclass(frozen=True)
class Forecast:
    """What to expect on the described classes, judged from their signatures alone.

    Attributes:
        accuracy: the mean of their accuracies.
        low, high: its 90% interval, which allows for how classes vary.
        pairs: (class, rival, the share of the class's samples that go to the rival), worst first.
    """

    accuracy: float
    low: float
    high: float
    pairs: tuple[tuple[str, str, float], ...]

    def __str__(self) -> str:
        lines = [
            f"Expect a per-class accuracy of {self.accuracy:.0%} on the described classes "
            f"(90% interval: {self.low:.0%} to {self.high:.0%})."
        ]
        if self.accuracy - self.low > _VAGUEST:
            lines.append("The folds hold too few classes or errors to say more exactly.")
        if self.pairs:
            lines.append(
                "Expect these confusions. An attribute that tells a pair apart would help."
            )
        lines += [f"  {rate:4.0%} of {own} taken for {rival}" for own, rival, rate in self.pairs]
        return "\n".join(lines)


class Outlook(NamedTuple):
    """A forecast, if any class is described, and the threshold that goes with it."""

    forecast: Forecast | None
    estimate: Estimate


def outlook(
    tuned: Sweep,
    rehearsals: list[Rehearsal],
    described: ClassTable,
    shares: np.ndarray,
    risk: float,
    *,
    is_open: bool,
) -> Outlook:
    """`shares` are the stream's: of trained, described and strange samples."""
    kinds, outcomes = (
        np.concatenate([each.kinds for each in rehearsals]),
        _pooled(rehearsals, shares),
    )
    forecast = None
    sizes = len(described.class_names), len(tuned.folds.data.class_names)
    if min(sizes) > 0 and max(sizes) <= _MOST_CLASSES:
        forecast = _forecast(tuned, rehearsals, described, is_open)
        # A table that looks easier than the folds earns no laxer threshold.
        accuracy = min(forecast.accuracy, outcomes.correct[kinds == DESCRIBED].mean())
        outcomes = outcomes.tilted(kinds == DESCRIBED, accuracy)
    samples = sum(len(tuned.folds.held_out_rows(fold)) for fold in range(len(tuned.folds)))
    return Outlook(forecast, outcomes.estimate(risk, samples))


def broader_threshold(
    rehearsals: list[Rehearsal], broader: list[Rehearsal], shares: np.ndarray, limit: Estimate
) -> float | None:
    """The least probability of a family that keeps to the aim, among the refused samples."""
    classes, families = _pooled(rehearsals, shares), _pooled(broader, shares)
    weight = classes.weight * ~limit.accepts(classes.confidence)
    if not weight.any():
        return None
    outcomes = families._replace(weight=weight, classes=classes.classes)
    threshold = outcomes.estimate(limit.risk, limit.samples).threshold
    # Refused samples are often strangers, of which the folds have few. So each answer must be sure.
    return threshold and max(threshold, 1 - limit.risk)


def _pooled(rehearsals: list[Rehearsal], shares: np.ndarray) -> Weighted:
    columns = zip(*(each[-4:] for each in rehearsals), strict=True)
    kinds, labels, predicted, confidence = map(np.concatenate, columns)
    weight = sample_weights(kinds, shares)
    return Weighted(confidence.astype(np.float64), predicted == labels, weight, labels)


def _forecast(
    tuned: Sweep, rehearsals: list[Rehearsal], described: ClassTable, is_open: bool
) -> Forecast:
    folds, contests = tuned.folds, []
    everyone = Candidates.of(folds.data.attributes, dtype=folds.dtype)

    def distances(
        folds: Folds, fold: int | None, candidates: Candidates
    ) -> tuple[np.ndarray, np.ndarray]:
        problem = folds.problem(tuned.method.preparation, fold)
        training = folds.raw_classes(problem)
        found = np.asarray(_distances(problem, training, candidates), float)
        return found, np.flatnonzero(np.asarray(training.valid) & is_open)

    of_fold = functools.lru_cache(1)(functools.partial(distances, candidates=everyone))
    for each in rehearsals:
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
def _distances(problem: Problem, training: Candidates, candidates: Candidates) -> Array:
    """1 − cosine of the candidates' predicted means with each other, then with trained means."""
    means, valid = problem.class_means, training.valid[:, None]
    columns = problem.preprocessing.columns
    means = (means - means.mean(axis=0, where=valid)) * valid
    predicted = Regression.of(training, columns).blend(candidates)[0] @ means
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
