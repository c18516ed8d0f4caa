"""Mixing any method's confidence with SZSC's conf_r (the selective paper's Fig. 6)."""

from typing import NamedTuple

import numpy as np

from zsl_jax.errors import InputError
from zsl_jax.selective import aurcc
from zsl_jax.tuning.tasks import OutOfFold

_WEIGHTS = tuple(step / 10 for step in range(11))


class Mix(NamedTuple):
    """(1 − λ)·own + λ·conf_r, each first divided by its deviation on held-out classes."""

    weight: float  # λ
    own_scale: float
    residual_scale: float

    def __call__(self, own: np.ndarray, residual: np.ndarray) -> np.ndarray:
        own, residual = np.asarray(own, float), np.asarray(residual, float)
        return (
            1 - self.weight
        ) * own / self.own_scale + self.weight * residual / self.residual_scale


def tune_mix(method: OutOfFold, szsc: OutOfFold) -> Mix:
    """The mix of least AURCC, from the `out_of_fold` of two sweeps on the same folds."""
    if "residual" not in szsc.confidences:
        raise InputError("conf_r must come from a sweep of szsc or szsc_minus.")
    if not np.array_equal(method.rows, szsc.rows):
        raise InputError("The two sweeps had different folds. Give both the same Folds.")
    own, residual = method.confidences["confidence"], szsc.confidences["residual"]
    scales = [float(values.std()) or 1.0 for values in (own, residual)]
    in_fold = [method.fold == fold for fold in np.unique(method.fold)]

    def loss(mix: Mix) -> float:
        return sum(aurcc(mix(own[rows], residual[rows]), method.correct[rows]) for rows in in_fold)

    return min((Mix(weight, *scales) for weight in _WEIGHTS), key=loss)
