"""Labels that test each other, and so weigh the cues and tell how often the answers are wrong.

Each label is answered three times: without itself, without any label of its class, and with its
class off the list. So it plays a sample of a labelled class, of a described one, and a stranger.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import scipy

from zsl_jax.linalg.softmax import Choices, fit_softmax
from zsl_jax.world.outcomes import DESCRIBED, STRANGER, TRAINED, Outcomes
from zsl_jax.world.young_cues import OF_INBOX, OF_LABELS, Cues

_FOLDS = 8
_MOST_TESTED, _MOST_CUES = 1000, 500_000  # labels, and their number times that of the classes
_SURE = 0.5
_DOUBT = 0.5  # So many errors are taken to have been found before any label.
_CURVE_RIDGE = np.array([6.0, 1.0])
_ROUNDS, _LEEWAY = 10, 4
_ALONE = 0.3  # A class's only label can test the texts alone, so it counts this much.


class Labels(NamedTuple):
    """Labelled samples, and the columns that they choose among.

    The listed classes come first, then any others that have labels, and last none of these.
    """

    columns: np.ndarray  # [n] each one's
    events: np.ndarray  # [n] equal for those that are not independent
    listed: int
    log_prior: np.ndarray  # [columns]
    cues: Callable[[np.ndarray, np.ndarray], Cues]  # of some rows, given the labels of others


class _Trial(NamedTuple):
    design: np.ndarray  # [n, columns, cues]
    offsets: np.ndarray
    rows: np.ndarray
    kinds: np.ndarray
    is_alone: np.ndarray


def try_labels(
    labels: Labels, prior: Mapping[str, tuple[float, float]], shares: np.ndarray
) -> tuple[dict[str, float], Outcomes]:
    """The cues' weights, which leave their `prior` as far as the labels show, and the outcomes.

    Args:
        shares: the stream's, of samples of labelled classes, of other listed ones and of strangers.
    """
    trial = _Trial(*map(np.concatenate, zip(*_trials(labels, list(prior)), strict=True)))
    own, listed, none = labels.columns[trial.rows], labels.listed, len(labels.log_prior) - 1
    truth = np.where(trial.kinds == STRANGER, none, own)
    once = 1 / np.bincount(labels.events)[labels.events[trial.rows]]

    counts = once * ~trial.is_alone
    totals = np.bincount(trial.kinds, counts, 3)
    counts *= (shares * totals[TRAINED] / np.maximum(totals, 1e-9))[trial.kinds]
    weights, deviations = np.array(list(prior.values()), float).T
    if counts.any():
        offsets = trial.offsets.copy()
        offsets[:, listed:none] = -np.inf  # They are as right for a stranger as none of these is.
        weights = fit_softmax(
            Choices(trial.design, offsets, truth, counts), weights, deviations**-2
        )

    found = scipy.special.softmax(trial.design @ weights + trial.offsets, axis=1)
    outcomes = Outcomes(
        confidence=found[:, :listed].max(axis=1),
        unfamiliar=found[:, listed:].sum(axis=1).clip(0, 1).astype(np.float32),
        names_trained=np.zeros(len(found), bool),
        correct=found[:, :listed].argmax(axis=1) == truth,
        kinds=trial.kinds.astype(np.int8),
        classes=own.astype(np.int32),
        weight=(once * np.where(trial.is_alone, _ALONE, 1)).astype(np.float32),
        samples=len(set(labels.events[trial.rows])),
    )
    return dict(zip(prior, weights.tolist(), strict=True)), outcomes


def expected_outcomes(
    probabilities: np.ndarray, has_labels: np.ndarray, tried: Outcomes
) -> Outcomes:
    """The outcomes on a stream like these samples, whose labels are not known.

    Labels that were asked for are the hardest samples, so they cannot stand for the stream. But
    they show how far its probabilities flatter, and what becomes of strangers.
    """
    best, unfamiliar = probabilities[:, :-1].argmax(axis=1), probabilities[:, -1]
    confidence = probabilities[:, :-1].max(axis=1)
    right = _borne_out(_if_listed(confidence, unfamiliar), tried)
    listed = Outcomes(
        confidence=np.tile(confidence, 2),
        unfamiliar=np.tile(unfamiliar, 2).astype(np.float32),
        names_trained=np.zeros(2 * len(best), bool),
        correct=np.repeat([True, False], len(best)),
        kinds=np.tile(np.where(has_labels[best], TRAINED, DESCRIBED), 2).astype(np.int8),
        classes=np.tile(best, 2).astype(np.int32),
        weight=(np.stack([right, 1 - right]) * (1 - unfamiliar)).ravel().astype(np.float32),
        samples=tried.samples,
    )
    both = Outcomes.joined([listed, tried], [np.ones(3), np.eye(3)[STRANGER]])
    return both.with_strangers(_stranger_share(unfamiliar, tried.shares[STRANGER]))


def _borne_out(confidence: np.ndarray, tried: Outcomes) -> np.ndarray:
    """The chance that answers are right, by a logistic curve through the labels' sure answers."""
    is_sure = (tried.kinds != STRANGER) & (tried.judged >= _SURE)
    counts = is_sure * tried.weight / tried.weight.sum() * tried.samples

    def design(chances: np.ndarray) -> np.ndarray:
        log_odds = scipy.special.logit(chances.clip(0.001, 0.999))
        return np.column_stack([log_odds, np.ones_like(log_odds)])

    known = design(_if_listed(tried.confidence, tried.unfamiliar))
    options = np.stack([np.zeros_like(known), known], axis=1)
    choices = Choices(options, np.zeros(options.shape[:2]), tried.correct.astype(int), counts)
    curve = fit_softmax(choices, np.array([1.0, 0.0]), _CURVE_RIDGE)
    chances = np.minimum(confidence, scipy.special.expit(design(confidence) @ curve))
    return chances * (1 - _DOUBT / (counts.sum() + 1))


def _if_listed(confidence: np.ndarray, unfamiliar: np.ndarray) -> np.ndarray:
    return np.minimum(confidence / np.maximum(1 - unfamiliar, 1e-6), 1)


def _stranger_share(unfamiliar: np.ndarray, assumed: float) -> float:
    """By expectation maximisation, within a factor of the odds that were assumed."""
    logit, expit, shift = scipy.special.logit, scipy.special.expit, 0.0
    assumed = min(max(assumed, 1e-3), 0.9)
    for _ in range(_ROUNDS):
        share = np.mean(expit(logit(unfamiliar) + shift))
        shift = np.clip(logit(share) - logit(assumed), -np.log(_LEEWAY), np.log(_LEEWAY))
    return float(expit(logit(assumed) + shift))


def _trials(labels: Labels, names: list[str]) -> list[_Trial]:
    random, own, width = np.random.default_rng(0), labels.columns, len(labels.log_prior)
    most = min(_MOST_TESTED, max(_MOST_CUES // width, 50))
    is_tested, is_listed = random.permutation(len(own)) < most, own < labels.listed
    # A class's events are dealt to different folds, so that each meets the others.
    order = np.lexsort((labels.events, own))
    by_event = np.empty(len(own), int)
    by_event[order] = np.cumsum(np.diff(labels.events[order], prepend=-1) != 0)
    by_class = random.permutation(len(set(own)))[np.unique(own, return_inverse=True)[1]]

    is_of_texts = [name not in OF_LABELS | OF_INBOX for name in names]

    def trial(held_out: np.ndarray, kind: int) -> _Trial:
        rows = np.flatnonzero(held_out & is_tested)
        cues, shape = labels.cues(rows, np.flatnonzero(~held_out)), (len(rows), width)
        design = np.stack([np.broadcast_to(cues[name], shape) for name in names], 2, dtype="f")
        is_alone = is_listed[rows] & ~np.isin(own[rows], own[~held_out]) & (kind == TRAINED)
        design[is_alone] *= is_of_texts
        offsets = np.tile(labels.log_prior, (len(rows), 1))
        offsets[:, np.setdiff1d(own[held_out & ~is_listed], own[~held_out])] = -np.inf
        return _Trial(design, offsets, rows, np.where(is_listed[rows], kind, STRANGER), is_alone)

    trials = []
    for fold in range(_FOLDS):
        if ((held_out := by_event % _FOLDS == fold) & is_tested).any():
            trials.append(trial(held_out, TRAINED))
        if ((held_out := (by_class % _FOLDS == fold) & is_listed) & is_tested).any():
            whole = trial(held_out, DESCRIBED)
            unlisted = np.where(np.isin(np.arange(width), own[held_out]), -np.inf, whole.offsets)
            kinds = np.full_like(whole.kinds, STRANGER)
            trials += [whole, whole._replace(kinds=kinds, offsets=unlisted)]
    return trials
