"""Shortlists: split-conformal prediction sets, from any model's probabilities."""

import math

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.errors import check_rate
from zsl_jax.selective._ranking import as_confidence


def shortlist_cutoff(of_truth: ArrayLike, coverage: float = 0.9) -> float:
    """The least probability at which a class must be shortlisted.

    `of_truth` holds the probability that the model gave to each calibration sample's true class.
    The list then holds the true class of a new sample, drawn like those, with a probability of at
    least `coverage`. With too few samples the cutoff is 0, which lists every class.

    >>> shortlist_cutoff([0.9, 0.2, 0.7, 0.5], coverage=0.6)
    0.5
    """
    check_rate("coverage", coverage, strict=True)
    ranked = np.sort(as_confidence(of_truth))[::-1]
    needed = math.ceil(round((len(ranked) + 1) * coverage, 9))
    return float(ranked[needed - 1]) if needed <= len(ranked) else 0.0
