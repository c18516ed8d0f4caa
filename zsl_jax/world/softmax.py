"""A softmax over each sample's own options, fitted by Newton's method."""

from typing import NamedTuple

import numpy as np
import scipy

_RIDGE = 0.1  # On standardised cues.


class Choices(NamedTuple):
    """An option's logit is design·weights + offset."""

    design: np.ndarray  # [n, options, weights]
    offsets: np.ndarray  # [n, options], −inf for one that is not on offer
    right: np.ndarray  # [n] the true option
    weight: np.ndarray  # [n] how much each sample counts


def fit_softmax(choices: Choices, prior: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Minimises the weighted cross-entropy, with a ridge that pulls the weights to `prior`."""
    design, offsets, right, weight = choices
    samples, options, size = design.shape
    flat = design.reshape(-1, size)
    scale = np.maximum(flat.std(axis=0), 0.01)
    ridge, own = _RIDGE * scale**2, design[np.arange(samples), right].astype(np.float64)

    def log_chances(weights: np.ndarray) -> np.ndarray:
        logits = (flat @ weights.astype(flat.dtype)).reshape(samples, options)
        return scipy.special.log_softmax(logits.astype(np.float64) + offsets, axis=1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs, gap = log_chances(weights), weights - prior
        masses = (np.exp(logs) * weight[:, None]).astype(flat.dtype)
        slope = masses.ravel() @ flat - weight @ own
        return ridge @ gap**2 / 2 - weight @ logs[np.arange(samples), right], slope + ridge * gap

    def curvature(weights: np.ndarray) -> np.ndarray:
        chances = np.exp(log_chances(weights)).astype(flat.dtype)[..., None]
        centred = design - chances.swapaxes(1, 2) @ design
        centred *= np.sqrt(chances * weight[:, None, None].astype(flat.dtype))
        return centred.reshape(-1, size).T @ centred.reshape(-1, size) + np.diag(ridge)

    limits = {"gtol": 1e-4 * weight.sum(), "initial_trust_radius": 10.0, "maxiter": 50}
    return scipy.optimize.minimize(
        loss, start, method="trust-exact", jac=True, hess=curvature, options=limits
    ).x
