"""The folds' streams answered at each stage of a model's life: fitted, adapted, taught or both."""

import collections
import itertools
from collections.abc import Iterator

import jax
import numpy as np

from zsl_jax.core.fitted import Fitted
from zsl_jax.data.rows import unit_rows
from zsl_jax.world.clusters import ClusterSpace
from zsl_jax.world.cues import CueInputs, Weights
from zsl_jax.world.fold_streams import STRANGERS, FoldPredictions, FoldStream
from zsl_jax.world.homes import correction_by_homes
from zsl_jax.world.open_world import batched_logits, distribution, known_strangers, stage_name
from zsl_jax.world.outcomes import STRANGER

Answered = tuple[FoldStream, np.ndarray]  # with the probabilities of its rows

# The later stages cost a clustering, so they are rehearsed on the first folds alone.
_MOST_SAMPLES, _LARGEST_INBOX = 6000, 3000


def answer(
    plain: list[FoldStream], weights: Weights, fitted: Fitted, strangers: float
) -> Iterator[Answered]:
    """Answers the streams with no corrections. Those of a fold share all but the priors."""
    for _, alike in itertools.groupby(plain, _fold):
        streams = list(alike)
        first, (space, scorer, classes, _) = streams[0], streams[0].inputs
        untrained, even = ~np.asarray(classes.trained), np.zeros_like(classes.log_prior)
        inputs = CueInputs.of(space, scorer, classes.replace(described=untrained, log_prior=even))
        found = batched_logits(inputs, weights, fitted)(first.folds.data.features[first.rows])
        for each in streams:
            log_prior = np.append(np.asarray(each.inputs.classes.log_prior), 0)
            yield each, _at_share(found + log_prior, strangers)


def later_stages(
    answers: list[Answered],
    corrected: list[FoldStream],
    weights: Weights,
    fitted: Fitted,
    strangers: float,
) -> dict[str, list[FoldPredictions]]:
    """Each fold adapts to its own stream, in which the samples that it was taught also lie."""
    stages, spent = collections.defaultdict(list), 0
    pairs = zip(answers, corrected, strict=True)
    for _, alike in itertools.groupby(pairs, lambda pair: _fold(pair[1])):
        streams = list(alike)
        first = streams[0][0][0]
        kept = np.random.default_rng(0).permutation(len(first.rows))[:_LARGEST_INBOX]
        rows, space = first.rows[kept], ClusterSpace.of(first.inputs.space)
        features, trained = first.folds.data.features[rows], first.inputs.classes.trained
        points = space.points(features)
        clusters = space.cluster(points)
        for (plain, found), taught in streams:
            stream = plain._replace(rows=rows, kinds=plain.kinds[kept])
            with_labels, untaught = _after_labels(taught, rows, weights, fitted, strangers)
            for is_taught, before in enumerate((found[kept], with_labels)):
                correct = correction_by_homes(points, clusters, space, before, np.asarray(trained))
                new = untaught | (not is_taught)
                tested = stream._replace(rows=rows[new], kinds=stream.kinds[new])
                after = correct(points[new], before[new])
                stages[stage_name(True, is_taught)].append(tested.predictions(after))
                if is_taught:
                    stages[stage_name(False, True)].append(tested.predictions(before[new]))
        if (spent := spent + len(rows)) >= _MOST_SAMPLES:
            break
    return stages


def _after_labels(
    stream: FoldStream, rows: np.ndarray, weights: Weights, fitted: Fitted, strangers: float
) -> tuple[np.ndarray, np.ndarray]:
    """The rows' probabilities once each stranger has a label too, and which rows have none."""
    (space, scorer, classes, _), data = stream.inputs, stream.folds.data
    is_strange = stream.kinds == STRANGER
    unlisted, firsts = np.unique(stream.labels[is_strange], return_index=True)
    shots, host = stream.rows[is_strange][firsts], jax.tree.map(np.array, classes)
    host.sums[unlisted], host.counts[unlisted] = unit_rows(data.features[shots]), 1
    priors = known_strangers(np.ones(len(unlisted)), STRANGERS, host.trained.sum())
    host.log_prior[unlisted] = np.log(priors)
    inputs = CueInputs.of(space, scorer, host)
    found = _at_share(batched_logits(inputs, weights, fitted)(data.features[rows]), strangers)
    found[:, -1] += found[:, unlisted].sum(axis=1)
    found[:, unlisted] = 0
    return found, np.isin(rows, np.setdiff1d(stream.rows, shots))


def _fold(stream: FoldStream) -> tuple[object, int]:
    return stream.folds, stream.fold


def _at_share(logits: np.ndarray, strangers: float) -> np.ndarray:
    """Probabilities for this share of strangers, from logits whose priors assume the folds' own."""
    shift = np.log((1 - strangers) / (1 - STRANGERS))
    return distribution(logits + np.append(np.full(logits.shape[1] - 1, shift), 0), strangers)
