"""Softmax and logistic regression by Newton's method, in NumPy."""

from typing import NamedTuple

import numpy as np
import scipy

_MOST_STEPS, _MOST_HALVINGS = 50, 30
_TOLERANCE = 1e-6  # A step that promises to gain less than this for each sample is the last.


class Choices(NamedTuple):
    """An option's logit is design·weights + offset."""

    design: np.ndarray  # [n, options, weights]
    offsets: np.ndarray  # [n, options], −inf for one that is not on offer
    right: np.ndarray  # [n] the true option
    weight: np.ndarray  # [n] how much each sample counts


def fit_softmax(choices: Choices, prior: np.ndarray, ridge: np.ndarray | float) -> np.ndarray:
    """Minimises the weighted cross-entropy. `ridge` pulls standardised weights to their `prior`."""
    design, offsets, right, weight = choices
    ridge = ridge * np.maximum(design.std(axis=(0, 1)), 0.01) ** 2
    counts = weight * (np.arange(offsets.shape[1])[:, None] == right)
    return _newton(design.T, offsets.T, counts, ridge, prior)


def fit_logistic(
    cues: np.ndarray, truth: np.ndarray, ridge: np.ndarray | float, prior: np.ndarray
) -> np.ndarray:
    """The w for which sigmoid(w·cues) best predicts `truth`. Leading axes hold separate problems.

    Args:
        cues: [..., weights, n].
        truth: [..., n] each from 0 to 1.
        ridge: [weights] how strongly each is pulled to its `prior`, which is [..., weights].
    """
    design = np.stack([cues, np.zeros_like(cues)], axis=-2)
    return _newton(design, 0, np.stack([truth, 1 - truth], axis=-2), ridge, prior)


def _newton(
    design: np.ndarray,  # [..., weights, options, n]
    offsets: np.ndarray | float,  # [..., options, n]
    counts: np.ndarray,  # [..., options, n] how much each option counts as the true one
    ridge: np.ndarray | float,
    prior: np.ndarray,
) -> np.ndarray:
    """Samples run along the last axis, where sums over the few options are quick."""
    design, counts, offsets = (np.asarray(x, design.dtype, "C") for x in (design, counts, offsets))
    flat = design.reshape(*design.shape[:-2], counts.shape[-2] * counts.shape[-1])
    totals = counts.sum(axis=-2, keepdims=True)

    def evaluate(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits = (weights[..., None, :].astype(flat.dtype) @ flat).reshape(counts.shape)
        logs = scipy.special.log_softmax(logits + offsets, axis=-2)
        fit = np.sum(counts * np.where(counts > 0, logs, 0), axis=(-2, -1), dtype=float)
        return np.sum(ridge * (weights - prior) ** 2, axis=-1) / 2 - fit, np.exp(logs)

    loss, chances = evaluate(weights := prior)
    for _ in range(_MOST_STEPS):
        slope = np.einsum("...won,...on->...w", design, totals * chances - counts)
        slope = slope + ridge * (weights - prior)
        centred = design - np.einsum("...won,...on->...wn", design, chances)[..., None, :]
        centred = (centred * np.sqrt(totals * chances)[..., None, :, :]).reshape(flat.shape)
        curvature = centred @ centred.swapaxes(-1, -2) + np.eye(weights.shape[-1]) * ridge
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        settled = np.sum(slope * step, axis=-1) <= _TOLERANCE * totals.sum(axis=(-2, -1))
        if settled.all():
            return weights - step
        for _ in range(_MOST_HALVINGS):
            trial, chances = evaluate(weights - step)
            if not (worse := (trial > loss) & ~settled).any():
                break
            step = np.where(worse[..., None], step / 2, step)
        weights, loss = weights - step, trial
    return weights
