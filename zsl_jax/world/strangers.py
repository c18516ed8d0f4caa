"""The shares of trained classes, described ones and strangers in a batch, from its answers."""

import numpy as np
import scipy

from zsl_jax.world.outcomes import STRANGER, Outcomes

_LEAST_SAMPLES = 100
_STEPS = 40  # of the grid of shares
_DRIFT = 0.03  # Even a kind's mean over many classes may lie this far from the folds'.
# The assumed share of strangers is refuted if it is more likely than not too low by this much.
_MARGIN = 0.2


def refuting_shares(
    outcomes: Outcomes, confidence: np.ndarray, unfamiliar: np.ndarray, names_trained: np.ndarray
) -> np.ndarray | None:
    """A batch's share of each kind, if it has many more strangers than the outcomes assume.

    Its mean answer is a blend of the kinds' mean answers, which the held-out classes give within
    their scatter. Where strangers are answered as listed classes are, nothing is refuted.

    Args:
        confidence, unfamiliar, names_trained: as in `Outcomes`, for each event of the batch.
    """
    if len(confidence) < _LEAST_SAMPLES or not outcomes.shares.all():
        return None
    batch = _traits(confidence, unfamiliar, names_trained)
    means, scatters = map(np.array, zip(*(_of_kind(outcomes, n) for n in range(3)), strict=True))
    pairs = np.argwhere(np.add.outer(np.arange(_STEPS), np.arange(_STEPS)) < _STEPS - 1) + 0.5
    grid = np.column_stack([pairs, _STEPS - pairs.sum(axis=1)]) / _STEPS
    covariances = np.einsum("gk,kij->gij", grid**2, scatters) + np.cov(batch.T) / len(batch)
    covariances += _DRIFT**2 * np.eye(3)
    gaps = batch.mean(axis=0) - grid @ means
    distances = np.sum(gaps * np.linalg.solve(covariances, gaps[..., None])[..., 0], axis=1)
    chances = scipy.special.softmax(-(distances + np.linalg.slogdet(covariances)[1]) / 2)
    is_more = grid[:, STRANGER] > outcomes.shares[STRANGER] + _MARGIN
    return chances @ grid if chances @ is_more > 0.5 else None


def _traits(confidence: np.ndarray, unfamiliar: np.ndarray, trained: np.ndarray) -> np.ndarray:
    return np.column_stack([unfamiliar, confidence * trained, confidence * ~trained])


def _of_kind(outcomes: Outcomes, kind: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean of its traits, and the covariance of that mean's gap to as many other classes'."""
    own = outcomes.kinds == kind
    traits = _traits(outcomes.confidence, outcomes.unfamiliar, outcomes.names_trained)[own]
    weight = outcomes.weight[own] / outcomes.weight[own].sum()
    mean, by_class = weight @ traits, np.zeros((outcomes.classes.max() + 1, 3))
    np.add.at(by_class, outcomes.classes[own], weight[:, None] * (traits - mean))
    return mean, 2 * by_class.T @ by_class
