"""Softmax and logistic regression by Newton's method, in NumPy."""

from typing import NamedTuple

import numpy as np

_MOST_STEPS, _MOST_HALVINGS = 50, 30
_PART = 1 << 18  # values of the design that are worked on at once, so that they stay in the cache
_TOLERANCE = 1e-6  # A step that promises to gain less than this for each sample is the last.


class Choices(NamedTuple):
    """An option's logit is design·weights + offset."""

    design: np.ndarray  # [n, options, weights]
    offsets: np.ndarray  # [n, options], −inf for one that is not on offer
    right: np.ndarray  # [n] the true option
    weight: np.ndarray  # [n] how much each sample counts


def fit_softmax(choices: Choices, prior: np.ndarray, ridge: np.ndarray | float) -> np.ndarray:
    """Minimises the weighted cross-entropy. `ridge` pulls the weights to their `prior`."""
    design, offsets, right, weight = choices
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
    counts = np.stack([truth, 1 - truth], axis=-2)
    return _newton(design, np.zeros(truth.shape[-1]), counts, ridge, prior)


def _newton(
    design: np.ndarray,  # [..., weights, options, n]
    offsets: np.ndarray,  # [..., options, n]
    counts: np.ndarray,  # [..., options, n] how much each option counts as the true one
    ridge: np.ndarray | float,
    prior: np.ndarray,
) -> np.ndarray:
    """Samples run along the last axis, where sums over the few options are quick."""
    count = min(design.size // _PART + 1, design.shape[-1])
    pieces = (np.array_split(array, count, axis=-1) for array in (design, offsets, counts))
    parts = [[np.asarray(x, design.dtype, "C") for x in own] for own in zip(*pieces, strict=True)]

    def evaluate(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        terms = zip(*(_cross_entropy(weights.astype(design.dtype), *p) for p in parts), strict=True)
        loss, slope, curvature = (np.sum(each, axis=0, dtype=float) for each in terms)
        pull = ridge * (weights - prior)
        loss += np.sum(pull * (weights - prior), axis=-1) / 2
        return loss, slope + pull, curvature + np.eye(weights.shape[-1]) * ridge

    least_gain = _TOLERANCE * counts.sum(axis=(-2, -1))
    loss, slope, curvature = evaluate(weights := prior)
    for _ in range(_MOST_STEPS):
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        if (settled := np.sum(slope * step, axis=-1) <= least_gain).all():
            return weights - step
        for _ in range(_MOST_HALVINGS):
            trial, slope, curvature = evaluate(weights - step)
            if not (worse := (trial > loss) & ~settled).any():
                break
            step = np.where(worse[..., None], step / 2, step)
        weights, loss = weights - step, trial
    return weights


def _cross_entropy(
    weights: np.ndarray, design: np.ndarray, offsets: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its value, gradient and Hessian."""
    logits = np.einsum("...w,...won->...on", weights, design) + offsets
    logits -= logits.max(axis=-2, keepdims=True)
    odds, totals = np.exp(logits), counts.sum(axis=-2, keepdims=True)
    sums = odds.sum(axis=-2, keepdims=True)
    logs, chances = np.where(counts > 0, logits - np.log(sums), 0), odds / sums
    slope = np.einsum("...won,...on->...w", design, totals * chances - counts)
    centred = design - np.einsum("...won,...on->...wn", design, chances)[..., None, :]
    centred *= np.sqrt(totals * chances)[..., None, :, :]
    flat = centred.reshape(*design.shape[:-2], counts.shape[-2] * counts.shape[-1])
    return -np.sum(counts * logs, axis=(-2, -1), dtype=float), slope, flat @ flat.swapaxes(-1, -2)
