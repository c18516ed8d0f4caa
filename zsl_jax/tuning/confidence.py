"""Learning a confidence from the predictions for held-out classes."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zsl_jax.compiling import UNOPTIMISED, jit
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.fitted import Fitted
from zsl_jax.core.method import Params
from zsl_jax.core.problem import Problem
from zsl_jax.core.wrappers.learned import CUE, LearnedConfidence
from zsl_jax.errors import InputError
from zsl_jax.selective.logistic import Logistic
from zsl_jax.tuning.sweep import Sweep
from zsl_jax.tuning.tasks import OutOfFold, held_out

# Each sample is also classified among these shares of its wrong candidates.
_SHARES = (1.0, 0.5, 0.25, 0.1)
# With fewer errors than this the folds cannot weigh the cues, and the margin alone decides.
_LEAST_ERRORS = 10


class _Examples(NamedTuple):
    """A fold's predictions, with the leading axes [shares, samples]."""

    names: tuple[str, ...]  # of the cues
    cues: np.ndarray
    predicted: np.ndarray
    correct: np.ndarray


def learn_confidence(tuned: Sweep) -> Fitted:
    """Learns, from the folds' predictions, how likely each prediction is to be right.

    The estimate assumes that the sample's class is a candidate, so one candidate gets 1.

    Args:
        tuned: the result of a `sweep` for classification.

    Returns:
        The fitted method, whose "confidence" is that probability. Its former one is under "own".
    """
    method, folds = LearnedConfidence(inner=tuned.method), tuned.folds
    problem = folds.problem(method.preparation)
    means, basis = _class_means(problem), problem.preprocessing.basis
    means = means if basis is None else means @ np.asarray(basis).T  # As in the finished model.
    params = jax.device_get(_cue_params(method, tuned.fitted.params, means, problem.classes))
    examples = _examples(tuned)
    model = _fit(examples)
    rows = np.column_stack([model.weights, model.lowest, model.highest]).astype(folds.dtype)
    params |= {CUE + name: row for name, row in zip(examples[0].names, rows, strict=True)}
    params["cue_bias"] = np.asarray(model.bias, folds.dtype)
    return tuned.fitted.replace(method=method, params=tuned.fitted.params | params)


def out_of_fold_confidence(tuned: Sweep) -> OutOfFold:
    """The predictions for held-out classes, each fold's confidence learned on the other folds.

    Args:
        tuned: the result of a `sweep` for classification.

    Returns:
        The same predictions as `tuned.out_of_fold`, with [n] learned probabilities as "confidence".
    """
    found = out_of_fold_cues(tuned)
    return found._replace(confidences={"confidence": found.confidences["confidence"]})


def out_of_fold_cues(tuned: Sweep) -> OutOfFold:
    """As `out_of_fold_confidence`, with each cue beside the confidence."""
    if len(tuned.folds) < 2:
        raise InputError("Each fold's confidence is learned on the others, so give two or more.")
    examples, decisions = _examples(tuned), []
    for fold, own in enumerate(examples):
        model = _fit(examples[:fold] + examples[fold + 1 :])
        cues = dict(zip(own.names, own.cues[0].T, strict=True))
        decisions.append((own.predicted[0], cues | {"confidence": model(own.cues[0])}))
    return OutOfFold.of(decisions, tuned.folds)


def _fit(examples: list[_Examples]) -> Logistic:
    cues = np.concatenate([fold.cues.reshape(fold.correct.size, -1) for fold in examples])
    correct = np.concatenate([fold.correct.ravel() for fold in examples])
    if sum(np.sum(~fold.correct[0]) for fold in examples) < _LEAST_ERRORS:
        return Logistic.fit_margin(cues, correct, examples[0].names.index("margin"))
    return Logistic.fit(cues, correct)


def _examples(tuned: Sweep) -> list[_Examples]:
    method, folds = LearnedConfidence(inner=tuned.method), tuned.folds
    random, examples = np.random.default_rng(folds.seed), []
    for fold, fitted in enumerate(tuned.fold_fits):
        features, candidates, labels = held_out(folds, fold, method.preparation)
        kept = _subsets(labels, np.asarray(candidates.valid), random)
        labels = labels[: len(folds.held_out_rows(fold))]
        problem = folds.problem(method.preparation, fold)
        extra = _cue_params(method, fitted.params, _class_means(problem), problem.classes)
        named, predicted = _cues(method, fitted.params | extra, features, candidates, kept)
        cues = np.stack(list(named.values()), axis=-1)[:, : len(labels)]
        predicted = np.asarray(predicted)[:, : len(labels)]
        examples.append(_Examples(tuple(named), cues, predicted, predicted == labels))
    return examples


def _class_means(problem: Problem) -> np.ndarray:
    """On the host, which compiles nothing."""
    counts = np.asarray(problem.counts)
    return np.asarray(problem.class_sums) / np.where(counts > 0, counts, 1)[:, None]


def _subsets(labels: np.ndarray, valid: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """[shares, n, c] masks that keep the true class and at least one other."""
    draws = np.where(valid, random.random((len(labels), len(valid))), np.inf)
    draws[np.arange(len(labels)), labels] = -1
    rivals = np.ceil(np.array(_SHARES) * (valid.sum() - 1))
    return draws.argsort(axis=1).argsort(axis=1) <= rivals[:, None, None]


_cue_params = jit(LearnedConfidence.cue_params, compiler_options=UNOPTIMISED)


@jit
def _cues(
    method: LearnedConfidence, params: Params, features: Array, candidates: Candidates, kept: Array
) -> tuple[dict[str, Array], Array]:
    scores = jnp.where(kept, method.score(params, features, candidates), -jnp.inf)
    cues = jax.vmap(lambda each: method.cues(params, features, candidates, each))(scores)
    return cues, scores.argmax(axis=2)
