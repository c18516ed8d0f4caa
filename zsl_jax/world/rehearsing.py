"""The folds' streams answered at each stage of a model's life: fitted, adapted, taught or both."""

import collections
import itertools
from collections.abc import Iterator

import jax
import numpy as np

from zsl_jax.core.fitted import Fitted
from zsl_jax.data.rows import unit_rows
from zsl_jax.threads import run_all
from zsl_jax.world.clusters import ClusterSpace
from zsl_jax.world.cues import CueInputs, Weights
from zsl_jax.world.fold_streams import STRANGERS, FoldPredictions, FoldStream
from zsl_jax.world.homes import correction_by_homes
from zsl_jax.world.open_world import batched_logits, distribution, known_strangers, stage_name
from zsl_jax.world.outcomes import STRANGER

Answered = tuple[FoldStream, np.ndarray]  # with the probabilities of its rows

# The later stages cost a clustering, so they are rehearsed on the first folds alone.
_MOST_SAMPLES, _LARGEST_INBOX = 5000, 3000
_MANY_CLASSES = 24  # In a fold that holds out so many, one stream has strangers enough.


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
    pairs = zip(answers, corrected, strict=True)
    folds = [list(alike) for _, alike in itertools.groupby(pairs, lambda pair: _fold(pair[1]))]
    sizes = [min(len(taught.rows), _LARGEST_INBOX) for (_, taught), *_ in folds]
    rehearsed = folds[: np.searchsorted(np.cumsum(sizes), _MOST_SAMPLES) + 1]
    stages = collections.defaultdict(list)
    for found in run_all(lambda own: list(_rehearse(own, weights, fitted, strangers)), rehearsed):
        for name, predictions in found:
            stages[name].append(predictions)
    return stages


def _rehearse(
    streams: list[tuple[Answered, FoldStream]], weights: Weights, fitted: Fitted, strangers: float
) -> Iterator[tuple[str, FoldPredictions]]:
    """One fold's later stages, for each of its streams without and with corrections."""
    (first, _), _ = streams[0]
    kept = np.random.default_rng(0).permutation(len(first.rows))[:_LARGEST_INBOX]
    rows, space = first.rows[kept], ClusterSpace.of(first.inputs.space)
    points, trained = space.points(first.folds.data.features[rows]), first.inputs.classes.trained
    clusters = space.cluster(points)

    def adapted(found: np.ndarray) -> np.ndarray:
        correct = correction_by_homes(points, clusters, space, found, np.asarray(trained))
        return correct(points, found)

    has_many = len(first.folds.held_out_classes(first.fold)) >= _MANY_CLASSES
    for (plain, found), taught in streams[:1] if has_many else streams:
        stream = plain._replace(rows=rows, kinds=plain.kinds[kept])
        yield stage_name(True, False), stream.predictions(adapted(found[kept].astype("f")))
        with_labels, new = _after_labels(taught, rows, weights, fitted, strangers)
        stream = stream._replace(rows=rows[new], kinds=stream.kinds[new])
        yield stage_name(False, True), stream.predictions(with_labels[new])
        yield stage_name(True, True), stream.predictions(adapted(with_labels.astype("f"))[new])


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
