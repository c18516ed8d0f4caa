"""How well a confidence tells samples to accept from samples to refuse, such as strangers.

As in `metrics`, a threshold accepts tied samples together, and every function also runs under
`jax.jit` and `jax.vmap`. There a set of samples that lacks one of the two kinds gives NaN.
"""

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.errors import InputError
from zsl_jax.selective.ranking import as_number, as_outcomes
from zsl_jax.tracing import namespace


def auroc(confidence: ArrayLike, positive: ArrayLike) -> float:
    """The area under the ROC curve: the chance that a positive outranks a negative.

    Args:
        confidence: [n] numbers, higher for a sample that seems positive.
        positive: [n] booleans, true for a sample to accept, such as one of a known class.

    Returns:
        An area from 0 to 1, in which a tie counts half. Higher is better, and guessing gives 0.5.

    Examples:
        >>> auroc([4, 3, 2, 1], [True, False, True, False])
        0.75
    """
    confidence, positive = _both_kinds(confidence, positive, "positive")
    return _area(*_rates(confidence, positive, positive))


def fpr_at_tpr(confidence: ArrayLike, positive: ArrayLike, tpr: float = 0.95) -> float:
    """The share of negatives that pass the strictest threshold which keeps enough positives.

    Args:
        confidence: [n] numbers, higher for a sample that seems positive.
        positive: [n] booleans, true for a sample to accept, such as one of a known class.
        tpr: the true positive rate, which is the least share of positives to accept.

    Returns:
        The false positive rate, from 0 to 1. Lower is better.

    Examples:
        >>> fpr_at_tpr([4, 3, 2, 1], [True, False, True, False])
        0.5
    """
    if namespace(tpr) is np and not 0 <= tpr <= 1:
        raise InputError(f"tpr must be a share from 0 to 1, such as 0.95, not {tpr}.")
    confidence, positive = _both_kinds(confidence, positive, "positive")
    passed, kept = _rates(confidence, positive, positive)
    xp = namespace(kept, tpr)
    enough = kept >= tpr * (1 - xp.finfo(kept.dtype).eps)  # Rounding must not lose 19 of 20.
    return as_number(xp.where(enough.any(), xp.asarray(passed)[enough.argmax()], np.nan))


def oscr(confidence: ArrayLike, correct: ArrayLike, known: ArrayLike) -> float:
    """The area under the open-set classification rate curve of Dhamija et al. (2018).

    That curve sets the share of known samples that are accepted and right against the share of
    strangers that are accepted.

    Args:
        confidence: [n] numbers, higher for a more trusted prediction.
        correct: [n] booleans, true where the prediction was right. A stranger's is ignored.
        known: [n] booleans, true for a sample of a candidate class, and false for a stranger.

    Returns:
        An area from 0 to the accuracy on the known samples. Higher is better.

    Examples:
        >>> oscr([4, 3, 2, 1], [True, False, False, False], known=[True, True, False, False])
        0.5
    """
    _, correct = as_outcomes(confidence, correct)
    confidence, known = _both_kinds(confidence, known, "known")
    return _area(*_rates(confidence, known, known & correct))


def _both_kinds(confidence: ArrayLike, flags: ArrayLike, name: str) -> tuple[np.ndarray, ...]:
    confidence, flags = as_outcomes(confidence, flags, name)
    if namespace(flags) is np and flags.all() == flags.any():
        raise InputError(f"{name} is {flags[0]} for every sample, but both kinds are needed.")
    return confidence, flags


def _rates(
    confidence: np.ndarray, positive: np.ndarray, hits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As the threshold falls: the share of negatives accepted, and hits as a share of positives."""
    xp = namespace(confidence, positive, hits)
    confidence, positive, hits = map(xp.asarray, (confidence, positive, hits))
    order = (-confidence).argsort()
    accepted = xp.append(0, (-confidence[order]).searchsorted(-confidence[order], "right"))

    def count(flags: np.ndarray) -> np.ndarray:
        return xp.append(0, flags[order].cumsum())[accepted]

    return count(~positive) / (~positive).sum(), count(hits) / positive.sum()


def _area(across: np.ndarray, up: np.ndarray) -> float:
    return as_number(namespace(across, up).trapezoid(up, across))
