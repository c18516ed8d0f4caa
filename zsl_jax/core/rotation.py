"""Checking that a fit survives leaving the eigenbasis that it was made in."""

import warnings

import jax
import numpy as np
from jax import Array

from zsl_jax.compiling import jit
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.fitted import ROTATION_MEND, Fitted
from zsl_jax.core.preprocessing import prepare
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.linalg.basics import UNOPTIMISED

# Far above rounding, and far below what a forgotten param does.
_TOLERANCE = 0.01


def checked_unrotated(fitted: Fitted, features: np.ndarray, candidates: Candidates) -> Fitted:
    """`fitted.unrotated()`, once it is seen to give these raw samples the same scores."""
    plain, name = fitted.unrotated(), type(fitted.method).__name__
    if plain is fitted:
        return plain
    before, after = jax.device_get(_outputs((fitted, plain), features, candidates))
    cause = "changes when its features leave the eigenbasis that it was fitted in"
    if _differ(before[0], after[0]):
        raise InputError(f"{name} would not predict as it validated: it {cause}. {ROTATION_MEND}")
    for key in before[1]:
        if _differ(before[1][key], after[1][key]):
            warnings.warn(f"{name}'s {key!r} {cause}. {ROTATION_MEND}", ZslWarning, stacklevel=3)
    return plain


def _differ(before: np.ndarray, after: np.ndarray) -> bool:
    """For the median sample, since rounding may break a tie for a few."""
    before, after = np.nan_to_num([before, after], posinf=0, neginf=0)
    allowed = _TOLERANCE * before.std() + 1e-4 * np.abs(before).mean()
    largest = np.abs(before - after).reshape(len(before), -1).max(axis=1)
    return bool(np.median(largest) > allowed)


@jit(compiler_options=UNOPTIMISED)
def _outputs(
    fits: tuple[Fitted, ...], features: Array, candidates: Candidates
) -> list[tuple[Array, dict[str, Array]]]:
    outputs = []
    for fitted in fits:
        method, params = fitted.method, fitted.params
        samples, classes = prepare(fitted.preprocessing, features, candidates)
        scores = method.score(params, samples, classes)
        outputs.append((scores, method.confidences(params, samples, classes, scores)))
    return outputs
