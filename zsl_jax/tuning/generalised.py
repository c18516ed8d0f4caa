"""Generalised zero-shot classification, where seen and unseen classes are all candidates.

Seen classes score too high, so one offset is taken from their scores (Chao et al. 2016).
"""

from typing import NamedTuple

import jax
import numpy as np

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.fitted import Fitted
from zsl_jax.data.dataset import Dataset
from zsl_jax.errors import InputError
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


class _Contests(NamedTuple):
    """For each sample, its best seen class against its best unseen one."""

    lead: np.ndarray  # of the seen class's score
    seen_credit: np.ndarray  # what the sample adds to the seen accuracy if the seen class wins
    unseen_credit: np.ndarray


def tune_offset(tuned: Sweep) -> float:
    """Chooses how much to take from the scores of seen classes, which are otherwise favoured.

    Held-out classes play the unseen ones, and reserved samples test the seen ones.

    Args:
        tuned: the result of a `sweep` on `Folds` whose `reserve` is above zero.

    Returns:
        The offset with the best harmonic mean on the folds, for `generalised_accuracy`.
    """
    folds, parts = tuned.folds, []
    for fold, fitted in enumerate(tuned.fold_fits):
        if not len(reserved := folds.reserved_rows(fold)):
            raise InputError("The folds reserve no samples of seen classes. Raise their reserve.")
        seen = ~np.isin(np.arange(len(folds.data.seen)), folds.held_out_classes(fold))
        rows = np.concatenate([reserved, folds.held_out_rows(fold)])
        parts.append(_contests(fitted.unrotated(), folds.data.select(rows), seen))
    pooled = jax.tree.map(lambda *arrays: np.concatenate(arrays), *parts)
    leads, place = np.unique(pooled.lead, return_inverse=True)
    seen_credit, unseen_credit = (np.bincount(place, credit) for credit in pooled[1:])
    means = _harmonic(unseen_credit.cumsum(), seen_credit.sum() - seen_credit.cumsum())
    best = means.argmax()
    return float(leads[best : best + 2].mean())


def generalised_accuracy(fitted: Fitted, data: Dataset, offset: float = 0.0) -> Generalised:
    """Classifies the labelled test samples among all classes, seen and unseen.

    Args:
        fitted: a fitted method, such as `Sweep.fitted`.
        data: a dataset with test samples of both kinds of class.
        offset: taken from each seen class's score, such as that of `tune_offset`.

    Returns:
        The per-class accuracy on the unseen and on the seen classes, and their harmonic mean.
    """
    if not (len(data.test_set(seen=True)) and len(data.test_set())):
        raise InputError("Generalised accuracy needs test samples of seen and of unseen classes.")
    found = _contests(fitted, data.select(~data.train & (data.labels >= 0)), data.seen)
    unseen = found.unseen_credit[found.lead <= offset].sum()
    seen = found.seen_credit[found.lead > offset].sum()
    return Generalised(float(unseen), float(seen), float(_harmonic(unseen, seen)))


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
