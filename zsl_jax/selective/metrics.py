"""Risk, coverage and calibration of any model's predictions, in NumPy and float64.

`confidence` is [n], higher for a more trusted prediction; `correct` is [n] booleans. A sample is
accepted when its confidence is at least the threshold. No result depends on the samples' order.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.errors import InputError, check_rate
from zsl_jax.selective.ranking import as_confidence, as_outcomes, operating_points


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
    return float(_accepted(as_confidence(confidence), threshold).mean())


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
    errors = ~correct[_accepted(confidence, threshold)]
    return float(errors.mean()) if errors.size else float("nan")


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
    _, accepted, errors = operating_points(confidence, correct)
    ranks = np.arange(1, accepted[-1] + 1)
    # In expectation, errors accrue evenly through a group of ties.
    expected_errors = np.interp(ranks, np.append(0, accepted), np.append(0, errors))
    return ranks / len(ranks), expected_errors / ranks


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
    return float(risk_coverage_curve(confidence, correct)[1].mean())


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
    return float(np.mean(coverages * risks))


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
    check_rate("risk", risk)
    _, accepted, errors = operating_points(confidence, correct)
    return float(accepted[errors / accepted <= risk].max(initial=0) / accepted[-1])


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
    labels, predicted = np.asarray(labels), np.asarray(predicted)
    if labels.ndim != 1 or not labels.size or predicted.shape != labels.shape:
        raise InputError(
            "labels and predicted must each hold one value a sample, for at least one sample, "
            f"but have shapes {labels.shape} and {predicted.shape}."
        )
    if (labels != labels).any() or (predicted != predicted).any():
        raise InputError("labels or predicted hold NaN. Drop the samples without a class.")
    if isinstance(labels[0], str) != isinstance(predicted[0], str):
        raise InputError("labels and predicted must both be class numbers, or both be names.")
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return float(np.mean(np.bincount(classes, labels == predicted) / sizes))


def reliability(confidence: ArrayLike, correct: ArrayLike, bins: int = 10) -> Reliability:
    """Groups predictions by their confidence, to compare it with their accuracy.

    Args:
        confidence: [n] estimated probabilities of being right, from 0 to 1.
        correct: [n] booleans, true where the prediction was right.
        bins: how many bins of equal width divide 0 to 1.

    Returns:
        The mean confidence, the accuracy and the size of each bin that is not empty.
    """
    confidence, correct = as_outcomes(confidence, correct)
    if confidence.min() < 0 or confidence.max() > 1:
        raise InputError(
            "Calibration needs confidences that are probabilities, but these range from "
            f"{confidence.min():g} to {confidence.max():g}."
        )
    if not isinstance(bins, int | np.integer) or bins < 1:
        raise InputError(f"bins must be a whole number of at least 1, not {bins!r}.")
    position = np.minimum(np.floor(confidence * bins), bins - 1)
    _, members, size = np.unique(position, return_inverse=True, return_counts=True)
    return Reliability(
        np.bincount(members, confidence) / size, np.bincount(members, correct) / size, size
    )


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
    return float(np.average(np.abs(binned.accuracy - binned.confidence), weights=binned.size))


def _accepted(confidence: np.ndarray, threshold: float) -> np.ndarray:
    if np.isnan(threshold):
        raise InputError("The threshold is NaN. Give a number, or infinity to reject everything.")
    return confidence >= float(threshold)
