"""Shortlists: split-conformal prediction sets, from any model's probabilities."""

import math

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.errors import check_rate
from zsl_jax.selective.ranking import as_confidence


def shortlist_cutoff(of_truth: ArrayLike, coverage: float = 0.9) -> float:
    """The probability from which a class belongs on a sample's shortlist.

    The list then holds the true class of a new sample, drawn like the calibration samples, with a
    probability of at least `coverage`.

    Args:
        of_truth: [n] the probability that the model gave to each calibration sample's true class.
        coverage: how often the list must hold the true class, strictly between 0 and 1.

    Returns:
        The cutoff. With too few samples it is 0, which lists every class.

    Examples:
        >>> shortlist_cutoff([0.9, 0.2, 0.7, 0.5], coverage=0.6)
        0.5
    """
    check_rate("coverage", coverage, strict=True)
    ranked = np.sort(as_confidence(of_truth))[::-1]
    needed = math.ceil(round((len(ranked) + 1) * coverage, 9))
    return float(ranked[needed - 1]) if needed <= len(ranked) else 0.0
