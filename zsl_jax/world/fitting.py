"""From a tuned method to a judge, and to its answers on folds that it did not learn from."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from zsl_jax.compiling import jit
from zsl_jax.core.fitted import Fitted
from zsl_jax.core.method import Method
from zsl_jax.core.problem import Problem
from zsl_jax.core.wrappers.photo_text import PhotoText
from zsl_jax.data.rows import unit_rows
from zsl_jax.linalg.softmax import Choices, fit_softmax
from zsl_jax.threads import run_all
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.sweep import Sweep
from zsl_jax.tuning.tasks import OutOfFold
from zsl_jax.world import imitation
from zsl_jax.world.closed_world import UNUSUAL, ClosedWorld
from zsl_jax.world.cues import CLASS_CUES, NONE_CUES, STATES, Weights
from zsl_jax.world.examples import Examples
from zsl_jax.world.foreign import least_resemblance, resemblance
from zsl_jax.world.imitation import Episode, Rehearsal
from zsl_jax.world.judge import best_family
from zsl_jax.world.open_world import OpenWorld, distribution, evidence, readied, standing
from zsl_jax.world.space import PREPARATION, fit_space, raw_sums

_COVERAGE = 0.9  # that a shortlist aims at until it is calibrated
# Few classes are dealt into folds again, until this many were held out.
_HELD_OUT, _MOST_DEALS = 80, 6
_SAMPLES = 6000, 120, 18_000  # to which the weights are fitted: at least, a class, and at most
# The few weights that even a handful of classes can set. The others are held near zero.
_PLAIN = {
    "sampled": ("bias", "cosine"),
    "described": ("bias", "cosine", "hubness"),
    "both": ("bias", "cosine"),
    "few_samples": ("bias",),
}
_PLAIN_RIDGE = 0.01
# The others' ridge is 1 at this many classes. It falls fast, as folds of few share their luck.
_FEW_CLASSES = 28


class Rehearsed(NamedTuple):
    """A new open world, and what it answered on the folds."""

    world: OpenWorld
    rehearsals: list[Rehearsal]
    broader: list[Rehearsal]  # whose `predicted` and `labels` are families


def fit_closed(found: OutOfFold, folds: Folds) -> tuple[ClosedWorld, list[Rehearsal]]:
    """From the folds' predictions, with their learned confidence and its cues."""
    kinds = np.full(len(found.rows), imitation.DESCRIBED)
    arrays = kinds, found.labels, found.predicted, found.confidences["confidence"]
    rehearsals = [
        Rehearsal(
            folds,
            fold,
            folds.held_out_classes(fold),
            *(each[found.fold == fold] for each in arrays),
        )
        for fold in range(len(folds))
    ]
    return ClosedWorld(float(np.quantile(found.confidences["top_score"], UNUSUAL))), rehearsals


def fit_open(
    tuned: Sweep, strangers: float, shares: np.ndarray, families: np.ndarray | None
) -> Rehearsed:
    """The sweep's folds must reserve samples.

    Args:
        shares: of the stream's three kinds.
        families: of the folds' classes, if a broader answer is wanted.
    """
    folds, random = tuned.folds, np.random.default_rng(tuned.folds.seed)
    plain, corrected = [], []
    for dealt, fold, fitted in _deals(tuned):
        episodes = list(imitation.episodes(dealt, fold, fitted.unrotated(), random))
        plain += episodes[: len(episodes) // 2]
        corrected += episodes[len(episodes) // 2 :]
    weights = _fit_weights(plain + corrected, isinstance(tuned.method, PhotoText), random)

    rehearsals, broader, of_truth = [], [], []
    for episode, found in _answers(plain, weights, strangers):
        labels = folds.data.labels[episode.rows]
        casting = *episode[:2], np.flatnonzero(episode.lineup.described), episode.kinds
        rehearsals.append(Rehearsal(*casting, labels, found[:, :-1].argmax(1), standing(found)))
        truth = np.where(episode.kinds == imitation.STRANGER, -1, labels)
        of_truth.append(found[np.arange(len(found)), truth])
        if families is not None:
            broader.append(Rehearsal(*casting, families[labels], *best_family(found, families)))
    weight = imitation.sample_weights(np.concatenate([each.kinds for each in plain]), shares)
    cutoff = np.quantile(
        np.concatenate(of_truth), 1 - _COVERAGE, weights=weight, method="inverted_cdf"
    )
    whole = folds.problem(PREPARATION)
    world = OpenWorld(
        space=jax.device_get(fit_space(whole, folds.raw_classes(whole))),
        weights=weights,
        base=Examples.of(folds.data, np.asarray(raw_sums(whole))),
        strangers=strangers,
        least_resemblance=_least_resemblance(folds),
        cutoff=float(cutoff),
    )
    return Rehearsed(world, rehearsals, broader)


def _deals(tuned: Sweep) -> Iterator[tuple[Folds, int, Fitted]]:
    """Each fold of each deal, with the tuned method as fitted on it."""
    first, method = tuned.folds, tuned.method
    yield from ((first, *pair) for pair in enumerate(tuned.fold_fits))
    for deal in range(1, min(math.ceil(_HELD_OUT / len(first.data.class_names)), _MOST_DEALS)):
        options: Any = {"reserve": first.reserve, "sample_attributes": first.sample_attributes}
        folds = Folds(first.data, len(first), seed=(first.seed + deal) % 2**32, **options)
        if all(len(folds.reserved_rows(fold)) for fold in range(len(folds))):
            for fold in range(len(folds)):
                problem = folds.problem(method.preparation, fold)
                yield folds, fold, _fitted(method, np.uint32(folds.seed), problem)


@jit
def _fitted(method: Method, seed: Array, problem: Problem) -> Fitted:
    """With no validation, whose shapes differ from deal to deal, and would each compile."""
    params, _ = method.fit(jax.random.key(seed), problem)
    return Fitted(method=method, params=params, preprocessing=problem.preprocessing)


def _fit_weights(episodes: list[Episode], has_text: bool, random: np.random.Generator) -> Weights:
    """A class's samples share its luck, so each class counts once, and so does the prior.

    That says: the nearest class by cosine, or none if that is under a half. So the judge is small
    with few classes, and grows with their number.
    """
    folds = episodes[0].folds
    classes = len(folds.data.class_names)
    prior = np.zeros((len(STATES), len(CLASS_CUES)))
    usual = (_FEW_CLASSES / classes) ** 2
    ridge = prior + usual
    for state, cues in _PLAIN.items():
        ridge[STATES.index(state), [CLASS_CUES.index(cue) for cue in cues]] = _PLAIN_RIDGE
    if has_text:  # The method's score is then evidence of another kind, and often the best.
        ridge[:, CLASS_CUES.index("method_score")] = _PLAIN_RIDGE
    for state in ("sampled", "described"):
        prior[STATES.index(state), [CLASS_CUES.index("bias"), CLASS_CUES.index("cosine")]] = -5, 10
    count = np.clip(_SAMPLES[1] * classes, _SAMPLES[0], _SAMPLES[2])
    jobs = [(each, random.permutation(len(each.rows))) for each in episodes]
    parts = run_all(lambda job: Episode.choices(*job, math.ceil(count / len(jobs))), jobs)
    choices = Choices(*map(np.concatenate, zip(*parts, strict=True)))
    weight = choices.weight * classes / choices.weight.sum()
    prior_of_all = np.pad(prior.ravel(), (0, len(NONE_CUES)))
    ridge = np.pad(ridge.ravel(), (0, len(NONE_CUES)), constant_values=usual)
    found: Any = fit_softmax(choices._replace(weight=weight), prior_of_all, ridge)
    found = found.astype(folds.dtype)
    return Weights(of_classes=found[: prior.size].reshape(prior.shape), of_none=found[prior.size :])


def _answers(
    plain: list[Episode], weights: Weights, strangers: float
) -> Iterator[tuple[Episode, np.ndarray]]:
    """Each episode with its probabilities. Those of a fold share all but the priors."""
    shift = np.log((1 - strangers) / (1 - imitation.STRANGERS))
    for _, alike in itertools.groupby(plain, lambda each: (each.folds, each.fold)):
        first, *_ = castings = list(alike)
        untrained, even = ~np.asarray(first.lineup.trained), np.zeros_like(first.lineup.log_prior)
        lineup = first.lineup.replace(described=untrained, log_prior=even)
        logits_of = evidence(readied(first.space, weights, first.fitted, lineup))
        found = logits_of(first.folds.data.features[first.rows])
        for each in castings:
            log_prior = np.append(np.asarray(each.lineup.log_prior) + shift, 0)
            yield each, distribution(found + log_prior, strangers)


def _least_resemblance(folds: Folds) -> float:
    found = []
    for fold in range(len(folds)):
        problem = folds.problem(PREPARATION, fold)
        sums = np.asarray(raw_sums(problem))[np.asarray(problem.classes.valid)]
        found.append(resemblance(folds.data.features[folds.held_out_rows(fold)], unit_rows(sums)))
    return least_resemblance(np.concatenate(found))
