"""Generalised zero-shot classification, where seen and unseen classes are all candidates.

Seen classes score too high, so one offset is taken from their scores (Chao et al. 2016).
"""

from typing import NamedTuple

import jax
import numpy as np

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.fitted import Fitted
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.events import first_of_event
from zsl_jax.errors import InputError
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.sweep import Sweep


class Generalised(NamedTuple):
    """Per-class accuracies among all classes. `generalised_accuracy` makes one.

    Attributes:
        unseen: on the test samples of unseen classes.
        seen: on those of seen classes.
        harmonic_mean: of the two.
    """

    unseen: float
    seen: float
    harmonic_mean: float


class SeenUnseenCurve(NamedTuple):
    """The two per-class accuracies at every offset. `seen_unseen_curve` makes one.

    Attributes:
        offsets: [m] rising from −inf, at which the seen classes take every sample.
        unseen: [m] the accuracy on the unseen classes, which rises from 0.
        seen: [m] that on the seen classes, which falls to 0.
    """

    offsets: np.ndarray
    unseen: np.ndarray
    seen: np.ndarray

    @property
    def area(self) -> float:
        """The area under the curve (AUSUC), from 0 to 1. Higher is better."""
        return float(np.trapezoid(self.seen, self.unseen))


class _Contests(NamedTuple):
    """For each sample, its best seen class against its best unseen one."""

    lead: np.ndarray  # of the seen class's score
    seen_credit: np.ndarray  # what the sample adds to the seen accuracy if the seen class wins
    unseen_credit: np.ndarray

    def curve(self) -> SeenUnseenCurve:
        leads, place = np.unique(self.lead, return_inverse=True)
        lost = np.append(0, np.bincount(place, self.seen_credit).cumsum())
        won = np.append(0, np.bincount(place, self.unseen_credit).cumsum())
        return SeenUnseenCurve(np.append(-np.inf, leads), won, lost[-1] - lost)


def tune_offset(tuned: Sweep) -> float:
    """Chooses how much to take from the scores of seen classes, which are otherwise favoured.

    Held-out classes play the unseen ones, and reserved samples test the seen ones.

    Args:
        tuned: the result of a `sweep` on `Folds` whose `reserve` is above zero.

    Returns:
        The offset with the best harmonic mean on the folds, for `generalised_accuracy`.
    """
    folds, parts = tuned.folds, []
    if shortage := reserve_shortage(folds):
        raise InputError(shortage)
    for fold, fitted in enumerate(tuned.fold_fits):
        seen = ~np.isin(np.arange(len(folds.data.seen)), folds.held_out_classes(fold))
        rows = np.concatenate([folds.reserved_rows(fold), folds.held_out_rows(fold)])
        parts.append(_contests(fitted.unrotated(), folds.data.select(rows), seen))
    pooled = jax.tree.map(lambda *arrays: np.concatenate(arrays), *parts)
    offsets, unseen, seen = (values[1:] for values in pooled.curve())
    best = _harmonic(unseen, seen).argmax()
    return float(offsets[best : best + 2].mean())


def reserve_shortage(folds: Folds, option: str = "reserve") -> str | None:
    """Why no offset can be tuned on these folds, and what to set `option` to; None if one can."""
    if all(len(folds.reserved_rows(fold)) for fold in range(len(folds))):
        return None
    sizes = np.bincount(labels := folds.data.labels)
    events = None if folds.data.events is None else folds.data.events.tolist()
    # Whole events are reserved, and a class must keep one to train on.
    sizes[np.bincount(labels[np.unique(first_of_event(events, len(labels)))]) < 2] = 0
    largest = [np.delete(sizes, folds.held_out_classes(fold)).max() for fold in range(len(folds))]
    cause = f"The folds reserve no samples of seen classes at {option}={folds.reserve:g}."
    if not min(largest):
        return f"{cause} No share would, since too few classes have a second sample or event."
    size = int(min(*largest, np.median(sizes[sizes > 0])))
    enough = (100 // size + 1) / 100
    return f"{cause} Give {option}={enough:g}, so that a class of {size} samples spares one."


def generalised_accuracy(fitted: Fitted, data: Dataset, offset: float = 0.0) -> Generalised:
    """Classifies the labelled test samples among all classes, seen and unseen.

    Args:
        fitted: a fitted method, such as `Sweep.fitted`.
        data: a dataset with test samples of both kinds of class.
        offset: taken from each seen class's score, such as that of `tune_offset`.

    Returns:
        The per-class accuracy on the unseen and on the seen classes, and their harmonic mean.
    """
    found = _test_contests(fitted, data)
    unseen = found.unseen_credit[found.lead <= offset].sum()
    seen = found.seen_credit[found.lead > offset].sum()
    return Generalised(float(unseen), float(seen), float(_harmonic(unseen, seen)))


def seen_unseen_curve(fitted: Fitted, data: Dataset) -> SeenUnseenCurve:
    """Trades accuracy on the seen classes for that on the unseen ones, over all offsets.

    Args:
        fitted: a fitted method, such as `Sweep.fitted`.
        data: a dataset with test samples of both kinds of class.

    Returns:
        The curve, whose `area` compares methods with no offset to tune.
    """
    return _test_contests(fitted, data).curve()


def _test_contests(fitted: Fitted, data: Dataset) -> _Contests:
    if not (len(data.test_set(seen=True)) and len(data.test_set())):
        raise InputError("Generalised accuracy needs test samples of seen and of unseen classes.")
    return _contests(fitted, data.select(~data.train & (data.labels >= 0)), data.seen)


def _contests(fitted: Fitted, samples: Dataset, seen: np.ndarray) -> _Contests:
    dtype = fitted.preprocessing.typical.dtype
    candidates = Candidates.of(samples.attributes, seen=seen, dtype=dtype)
    scores, labels = fitted.score(samples.features, candidates), samples.labels
    sizes = np.bincount(labels, minlength=len(seen))
    tops, credits = [], []
    for side in (seen, ~seen):
        among = np.where(side, scores, -np.inf)
        tops.append(among.max(axis=1).astype(float))
        credits.append((among.argmax(axis=1) == labels) / sizes[labels] / np.sum(sizes[side] > 0))
    return _Contests(tops[0] - tops[1], *credits)


def _harmonic(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return 2 * first * second / np.maximum(first + second, np.finfo(float).tiny)
