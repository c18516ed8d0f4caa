"""Checks (confidence, correct) arrays and lists the thresholds that can be set on them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.errors import InputError
from zsl_jax.tracing import namespace


class OperatingPoints(NamedTuple):
    """Each distinct confidence, descending, with the samples and errors it accepts."""

    thresholds: np.ndarray
    accepted: np.ndarray
    errors: np.ndarray


def operating_points(
    confidence: ArrayLike, correct: ArrayLike, weight: np.ndarray | None = None
) -> OperatingPoints:
    """With [..., n] weights, the counts are sums of those, and have their leading axes."""
    confidence, correct = as_outcomes(confidence, correct)
    order = np.argsort(confidence)[::-1]
    ranked = confidence[order]
    weight = np.ones_like(order) if weight is None else weight[..., order]
    ends = np.append(ranked[1:] != ranked[:-1], True)  # Of each run of ties.
    accepted, errors = weight.cumsum(axis=-1), (weight * ~correct[order]).cumsum(axis=-1)
    return OperatingPoints(ranked[ends], accepted[..., ends], errors[..., ends])


def as_confidence(values: ArrayLike) -> np.ndarray:
    """Traced values can be checked only for their shapes."""
    confidence = _vector("confidence", values)
    if namespace(confidence) is np and (missing := np.isnan(confidence)).any():
        raise InputError(
            f"confidence is NaN at index {missing.argmax()}. Mend or drop that sample."
        )
    return confidence


def as_outcomes(
    confidence: ArrayLike, correct: ArrayLike, name: str = "correct"
) -> tuple[np.ndarray, np.ndarray]:
    """Checks the confidences and a flag for each. Messages call the flags `name`."""
    confidence, flags = as_confidence(confidence), _vector(name, correct)
    if len(confidence) != len(flags):
        raise InputError(f"confidence has {len(confidence)} values, but {name} has {len(flags)}.")
    if namespace(flags) is np and (wrong := (flags != 0) & (flags != 1)).any():
        raise InputError(
            f"{name} must hold True or False, but holds {flags[wrong][0]:g} at index "
            f"{wrong.argmax()}. The arguments' order is (confidence, {name})."
        )
    xp = namespace(confidence, flags)
    return xp.asarray(confidence), xp.asarray(flags == 1)


def as_number(value: Any) -> float:
    """A plain float, unless it is traced."""
    return float(value) if namespace(value) is np else value


def _vector(name: str, values: ArrayLike) -> np.ndarray:
    try:
        vector = namespace(values).asarray(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold one number a sample ({error}).") from error
    if vector.ndim != 1:
        raise InputError(f"{name} must hold one number a sample, but has shape {vector.shape}.")
    if not vector.size:
        raise InputError(f"{name} is empty: at least one sample is needed.")
    return vector
