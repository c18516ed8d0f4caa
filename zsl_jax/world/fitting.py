"""From a tuned method to a judge, and to its answers on folds that it did not learn from."""

from typing import Any

import jax
import numpy as np

from zsl_jax.linalg.softmax import Choices, fit_softmax
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.sweep import Sweep
from zsl_jax.tuning.tasks import OutOfFold
from zsl_jax.world import imitation
from zsl_jax.world.closed_world import UNUSUAL, ClosedWorld
from zsl_jax.world.cues import CLASS_CUES, NONE_CUES, STATES, Weights
from zsl_jax.world.examples import Examples
from zsl_jax.world.foreign import least_resemblance, resemblance
from zsl_jax.world.imitation import Episode, Rehearsal
from zsl_jax.world.open_world import OpenWorld, distribution, readied, standing
from zsl_jax.world.space import PREPARATION, fit_space, raw_sums

_COVERAGE = 0.9  # that a shortlist aims at until it is calibrated


def fit_closed(found: OutOfFold, folds: Folds) -> tuple[ClosedWorld, list[Rehearsal]]:
    """From the folds' predictions, with their learned confidence and its cues."""
    kinds = np.full(len(found.rows), imitation.DESCRIBED)
    arrays = kinds, found.labels, found.predicted, found.confidences["confidence"]
    rehearsals = [
        Rehearsal(
            fold, folds.held_out_classes(fold), *(each[found.fold == fold] for each in arrays)
        )
        for fold in range(len(folds))
    ]
    return ClosedWorld(float(np.quantile(found.confidences["top_score"], UNUSUAL))), rehearsals


def fit_open(
    tuned: Sweep, strangers: float, shares: np.ndarray
) -> tuple[OpenWorld, list[Rehearsal]]:
    """The sweep's folds must reserve samples. `shares` are those of the stream's three kinds."""
    folds, random = tuned.folds, np.random.default_rng(tuned.folds.seed)
    whole = folds.problems(PREPARATION)[-1]
    by_fold = [
        list(imitation.episodes(folds, fold, fitted.unrotated(), random))
        for fold, fitted in enumerate(tuned.fold_fits)
    ]
    choices = [_joined([each.choices(folds, random) for each in episodes]) for episodes in by_fold]
    weights = fit_softmax(_joined(choices), _prior(), _prior())
    rehearsals, of_truth = [], []
    for fold, episodes in enumerate(by_fold):
        others = fit_softmax(_joined(choices[:fold] + choices[fold + 1 :]), _prior(), weights)
        for episode in episodes[: len(episodes) // 2]:
            found = _probabilities(episode, folds, _unpacked(others, folds.dtype), strangers)
            labels, kinds = folds.data.labels[episode.rows], episode.kinds
            answers = found[:, :-1].argmax(axis=1), standing(found)
            described = np.flatnonzero(episode.lineup.described)
            rehearsals.append(Rehearsal(fold, described, kinds, labels, *answers))
            truth = np.where(kinds == imitation.STRANGER, -1, labels)
            of_truth.append(found[np.arange(len(found)), truth])
    weight = imitation.sample_weights(np.concatenate([each.kinds for each in rehearsals]), shares)
    cutoff = np.quantile(
        np.concatenate(of_truth), 1 - _COVERAGE, weights=weight, method="inverted_cdf"
    )
    world = OpenWorld(
        space=jax.device_get(fit_space(whole, folds.raw_classes(whole))),
        weights=_unpacked(weights, folds.dtype),
        examples=Examples.of(folds.data, np.asarray(raw_sums(whole))),
        strangers=strangers,
        least_resemblance=_least_resemblance(folds),
        cutoff=float(cutoff),
    )
    return world, rehearsals


def _probabilities(
    episode: Episode, folds: Folds, weights: Weights, strangers: float
) -> np.ndarray:
    shift = np.log((1 - strangers) / (1 - imitation.STRANGERS), dtype=folds.dtype)
    lineup = episode.lineup.replace(log_prior=np.asarray(episode.lineup.log_prior) + shift)
    parts = readied(episode.space, weights, episode.fitted, lineup)
    return distribution(parts, strangers, folds.data.features[episode.rows])


def _least_resemblance(folds: Folds) -> float:
    found = []
    for fold in range(len(folds)):
        problem = folds.problem(PREPARATION, fold)
        sums = np.asarray(raw_sums(problem))[np.asarray(problem.classes.valid)]
        found.append(resemblance(folds.data.features[folds.held_out_rows(fold)], sums))
    return least_resemblance(np.concatenate(found))


def _prior() -> np.ndarray:
    """Where the folds say little: the nearest class by cosine, or none if that is under a half."""
    of_classes = np.zeros((len(STATES), len(CLASS_CUES)))
    plain = [STATES.index("sampled"), STATES.index("described")]
    of_classes[plain, CLASS_CUES.index("cosine")] = 10
    of_classes[plain, CLASS_CUES.index("bias")] = -5
    return np.concatenate([of_classes.ravel(), np.zeros(len(NONE_CUES))])


def _unpacked(weights: np.ndarray, dtype: np.dtype) -> Weights:
    parts: Any = np.split(weights.astype(dtype), [-len(NONE_CUES)])
    return Weights(of_classes=parts[0].reshape(len(STATES), -1), of_none=parts[1])


def _joined(choices: list[Choices]) -> Choices:
    return Choices(*map(np.concatenate, zip(*choices, strict=True)))
