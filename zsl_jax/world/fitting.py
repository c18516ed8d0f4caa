"""From a tuned method to an open world, and to its answers on folds that it did not learn from."""

from typing import Any, NamedTuple

import jax
import numpy as np

from zsl_jax import Sweep
from zsl_jax.world import imitation
from zsl_jax.world.cues import CLASS_CUES, NONE_CUES, STATES, Weights
from zsl_jax.world.examples import Examples, sample_hashes
from zsl_jax.world.foreign import least_resemblance, resemblance
from zsl_jax.world.open_world import OpenWorld, distribution
from zsl_jax.world.softmax import Choices, fit_softmax
from zsl_jax.world.space import PREPARATION, fit_space, raw_sums


class Rehearsal(NamedTuple):
    """An episode's stream, answered with weights from the other folds. Classes are the folds'."""

    fold: int
    described: np.ndarray  # the classes that played described ones
    kinds: np.ndarray
    labels: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray
    of_truth: np.ndarray  # the probability given to the right answer, which may be none


def fit_world(tuned: Sweep, strangers: float) -> tuple[OpenWorld, list[Rehearsal]]:
    """The sweep's folds must reserve samples."""
    folds, random = tuned.folds, np.random.default_rng(tuned.folds.seed)
    folds.problems(PREPARATION)
    by_fold = [
        list(imitation.episodes(folds, fold, fitted.unrotated(), random))
        for fold, fitted in enumerate(tuned.fold_fits)
    ]
    choices = [_joined([each.choices(folds, random) for each in episodes]) for episodes in by_fold]
    prior = _prior()
    weights = fit_softmax(_joined(choices), prior, prior)
    rehearsals, resemblances = [], []
    for fold, episodes in enumerate(by_fold):
        others = fit_softmax(_joined(choices[:fold] + choices[fold + 1 :]), prior, weights)
        for episode in episodes[: len(episodes) // 2]:
            rehearsals.append(
                _rehearse(tuned, fold, episode, _unpacked(others, folds.dtype), strangers)
            )
        lineup = episodes[0].lineup
        held_out = folds.data.features[folds.held_out_rows(fold)]
        resemblances.append(
            resemblance(held_out, np.asarray(lineup.sums)[np.asarray(lineup.trained)])
        )
    whole, data = folds.problem(PREPARATION), folds.data
    examples = Examples(
        data.class_names,
        len(data.class_names),
        np.asarray(raw_sums(whole), np.float64),
        np.bincount(data.labels),
        sample_hashes(data.features),
        data.labels,
    )
    least = least_resemblance(np.concatenate(resemblances))
    space = jax.device_get(fit_space(whole))
    return OpenWorld(space, _unpacked(weights, folds.dtype), examples, strangers, least), rehearsals


def _rehearse(
    tuned: Sweep, fold: int, episode: imitation.Episode, weights: Weights, strangers: float
) -> Rehearsal:
    data, lineup = tuned.folds.data, episode.lineup
    shift = np.log((1 - strangers) / (1 - imitation.STRANGERS), dtype=tuned.folds.dtype)
    lineup = lineup.replace(log_prior=np.asarray(lineup.log_prior) + shift)
    features, labels = data.features[episode.rows], data.labels[episode.rows]
    found = distribution(episode.space, weights, episode.fitted, lineup, features, strangers)
    truth = np.where(episode.kinds == imitation.STRANGER, -1, labels)
    return Rehearsal(
        fold,
        np.flatnonzero(lineup.described),
        episode.kinds,
        labels,
        found[:, :-1].argmax(axis=1),
        found[:, :-1].max(axis=1),
        found[np.arange(len(found)), truth],
    )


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
