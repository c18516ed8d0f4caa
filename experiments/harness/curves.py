"""Curves on one grid of shares, so that those of different splits can be averaged."""

import numpy as np

from zsl_jax.selective import risk_coverage_curve
from zsl_jax.tuning.generalised import SeenUnseenCurve

SHARES = np.linspace(0, 1, 101)
# The kinds of confidence that every method has, and so can be compared on.
CONFIDENCES = ("own", "margin", "learned")


def risk_by_coverage(confidence: np.ndarray, correct: np.ndarray) -> list[float]:
    """The risk at each of the `SHARES` of coverage."""
    return np.interp(SHARES, *risk_coverage_curve(confidence, correct)).tolist()


def seen_by_unseen(curve: SeenUnseenCurve) -> list[float]:
    """The best seen accuracy at each of the `SHARES` of unseen accuracy, or 0 past its reach."""
    first = np.searchsorted(curve.unseen, SHARES - 1e-9)
    return np.append(curve.seen, 0)[first].tolist()
