"""Risk, coverage and calibration of any model's predictions, in NumPy and float64.

`confidence` is [n], higher for a more trusted prediction; `correct` is [n] booleans. A sample is
accepted when its confidence is at least the threshold. No result depends on the samples' order.
Every metric also runs under `jax.jit` and `jax.vmap`, and then gives a JAX array.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.errors import InputError, check_rate
from zsl_jax.selective.ranking import as_confidence, as_number, as_outcomes
from zsl_jax.tracing import namespace


class Reliability(NamedTuple):
    """The bins of a reliability plot that hold any samples. `reliability` makes one.

    Attributes:
        confidence: [bins] each bin's mean confidence.
        accuracy: [bins] the share of its predictions that are right.
        size: [bins] its number of samples.
    """

    confidence: np.ndarray
    accuracy: np.ndarray
    size: np.ndarray


def coverage(confidence: ArrayLike, threshold: float) -> float:
    """The share of samples that are accepted.

    Args:
        confidence: [n] numbers, higher for a more trusted prediction.
        threshold: a sample is accepted from this confidence up.

    Returns:
        A share from 0 to 1.
    """
    return as_number(_accepted(as_confidence(confidence), threshold).mean())


def risk(confidence: ArrayLike, correct: ArrayLike, threshold: float) -> float:
    """The error rate among the accepted samples.

    Args:
        confidence: [n] numbers, higher for a more trusted prediction.
        correct: [n] booleans, true where the prediction was right.
        threshold: a sample is accepted from this confidence up.

    Returns:
        A share from 0 to 1, or NaN if no sample is accepted.
    """
    confidence, correct = as_outcomes(confidence, correct)
    accepted = _accepted(confidence, threshold)
    with np.errstate(invalid="ignore"):
        return as_number((accepted & ~correct).sum() / accepted.sum())


def risk_coverage_curve(confidence: ArrayLike, correct: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Coverage k / n and the error rate of the k most confident samples, for k = 1..n.

    The error rate is the mean over all orders of tied confidences.

    Args:
        confidence: [n] numbers, higher for a more trusted prediction.
        correct: [n] booleans, true where the prediction was right.

    Returns:
        The coverages and the risks, both [n].

    Examples:
        >>> coverages, risks = risk_coverage_curve([4, 3, 2, 1], [True, False, True, True])
        >>> coverages.tolist(), risks.round(2).tolist()
        ([0.25, 0.5, 0.75, 1.0], [0.0, 0.5, 0.33, 0.25])
    """
    first, last, errors = _ties(confidence, correct)
    ranks = namespace(errors).arange(1, len(errors))
    # In expectation, errors accrue evenly through a group of ties.
    slopes = (errors[last] - errors[first]) / (last - first)
    return ranks / len(ranks), (errors[first] + slopes * (ranks - first)) / ranks


def aurcc(confidence: ArrayLike, correct: ArrayLike) -> float:
    """The area under the risk-coverage curve: the mean of its n risks. Lower is better.

    Args:
        confidence: [n] numbers, higher for a more trusted prediction.
        correct: [n] booleans, true where the prediction was right.

    Returns:
        An area from 0 to 1.

    Examples:
        One error costs little if it is trusted least, and much if it is trusted most.

        >>> aurcc([4, 3, 2, 1], [True, True, True, False])
        0.0625
        >>> round(aurcc([4, 3, 2, 1], [False, True, True, True]), 4)
        0.5208
    """
    return as_number(risk_coverage_curve(confidence, correct)[1].mean())


def excess_aurcc(confidence: ArrayLike, correct: ArrayLike) -> float:
    """AURCC less that of a confidence which ranks every error last.

    Args:
        confidence: [n] numbers, higher for a more trusted prediction.
        correct: [n] booleans, true where the prediction was right.

    Returns:
        The difference, which is 0 for a perfect ranking.
    """
    return aurcc(confidence, correct) - aurcc(correct, correct)


def augrc(confidence: ArrayLike, correct: ArrayLike) -> float:
    """The mean of risk × coverage, the share of all samples that are accepted and wrong.

    This is the area under the generalised risk-coverage curve of Traub et al. (2024).

    Args:
        confidence: [n] numbers, higher for a more trusted prediction.
        correct: [n] booleans, true where the prediction was right.

    Returns:
        An area from 0 to 1. Lower is better.
    """
    coverages, risks = risk_coverage_curve(confidence, correct)
    return as_number((coverages * risks).mean())


def coverage_at_risk(confidence: ArrayLike, correct: ArrayLike, risk: float) -> float:
    """The largest coverage of a threshold whose error rate is at most `risk`.

    Tied samples are accepted together. This describes the given samples, and promises nothing of
    new ones. For that, use `certify`.

    Args:
        confidence: [n] numbers, higher for a more trusted prediction.
        correct: [n] booleans, true where the prediction was right.
        risk: the highest error rate allowed among accepted samples, as a fraction.

    Returns:
        A share from 0 to 1, which is 0 if no threshold keeps to the risk.

    Examples:
        >>> coverage_at_risk([4, 3, 2, 1], [True, True, True, False], risk=0.1)
        0.75
    """
    if namespace(risk) is np:
        check_rate("risk", risk)
    _, accepted, errors = _ties(confidence, correct)
    return as_number((accepted * (errors[accepted] / accepted <= risk)).max() / len(accepted))


def per_class_accuracy(labels: ArrayLike, predicted: ArrayLike) -> float:
    """The mean, over the classes in `labels`, of the accuracy on each.

    Args:
        labels: [n] the true classes, as numbers or as names.
        predicted: [n] the predicted classes, in the same form.

    Returns:
        A share from 0 to 1, in which a small class counts as much as a large one.

    Examples:
        >>> per_class_accuracy(["gull", "gull", "gull", "tern"], ["gull"] * 4)
        0.5
    """
    xp = namespace(labels, predicted)
    labels, predicted = xp.asarray(labels), xp.asarray(predicted)
    if labels.ndim != 1 or not labels.size or predicted.shape != labels.shape:
        raise InputError(
            "labels and predicted must each hold one value a sample, for at least one sample, "
            f"but have shapes {labels.shape} and {predicted.shape}."
        )
    if xp is np and ((labels != labels).any() or (predicted != predicted).any()):
        raise InputError("labels or predicted hold NaN. Drop the samples without a class.")
    if isinstance(labels[0], str) != isinstance(predicted[0], str):
        raise InputError("labels and predicted must both be class numbers, or both be names.")
    sizes, accuracies = _group_means(labels, len(labels), labels == predicted)
    return as_number(accuracies.sum() / (sizes > 0).sum())


def reliability(confidence: ArrayLike, correct: ArrayLike, bins: int = 10) -> Reliability:
    """Groups predictions by their confidence, to compare it with their accuracy.

    Args:
        confidence: [n] estimated probabilities of being right, from 0 to 1.
        correct: [n] booleans, true where the prediction was right.
        bins: how many bins of equal width divide 0 to 1.

    Returns:
        The mean confidence, the accuracy and the size of each bin that is not empty. Under `jit`
        or `vmap`, zeros pad these to the length `bins`.
    """
    confidence, correct = as_outcomes(confidence, correct)
    xp = namespace(confidence, correct)
    if xp is np and (confidence.min() < 0 or confidence.max() > 1):
        raise InputError(
            "Calibration needs confidences that are probabilities, but these range from "
            f"{confidence.min():g} to {confidence.max():g}."
        )
    if not isinstance(bins, int | np.integer) or bins < 1:
        raise InputError(f"bins must be a whole number of at least 1, not {bins!r}.")
    position = xp.minimum(xp.floor(confidence * bins), bins - 1)
    size, confidence, accuracy = _group_means(position, bins, confidence, correct)
    return Reliability(confidence, accuracy, size)


def calibration_error(confidence: ArrayLike, correct: ArrayLike, bins: int = 10) -> float:
    """The expected calibration error: |accuracy − mean confidence|, averaged over bins by size.

    Args:
        confidence: [n] estimated probabilities of being right, from 0 to 1.
        correct: [n] booleans, true where the prediction was right.
        bins: how many bins of equal width divide 0 to 1.

    Returns:
        A gap from 0 to 1. Lower is better.
    """
    binned = reliability(confidence, correct, bins)
    return as_number(abs(binned.accuracy - binned.confidence) @ binned.size / binned.size.sum())


def _accepted(confidence: np.ndarray, threshold: float) -> np.ndarray:
    if namespace(threshold) is np and np.isnan(threshold := float(threshold)):
        raise InputError("The threshold is NaN. Give a number, or infinity to reject everything.")
    return confidence >= threshold


def _ties(confidence: ArrayLike, correct: ArrayLike) -> tuple[np.ndarray, ...]:
    """Where each rank's group of ties begins and ends, and the errors among the first 0..n."""
    confidence, correct = as_outcomes(confidence, correct)
    xp, order = namespace(confidence, correct), (-confidence).argsort()
    ranked, errors = -confidence[order], xp.append(0, (~correct[order]).cumsum())
    return ranked.searchsorted(ranked, "left"), ranked.searchsorted(ranked, "right"), errors


def _group_means(keys: Any, most: int, *columns: Any) -> tuple[np.ndarray, ...]:
    """The sizes of the groups of equal keys, and each column's means. Traced, there are `most`."""
    xp = namespace(keys, *columns)
    size, length = ({}, {}) if xp is np else ({"size": most}, {"length": most})
    _, members, sizes = xp.unique(keys, return_inverse=True, return_counts=True, **size)
    sums = (xp.bincount(members, column.astype(float), **length) for column in columns)
    return sizes, *(each / xp.maximum(sizes, 1) for each in sums)
