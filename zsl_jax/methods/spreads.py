"""Spreads: predict how far each feature strays in a class, whatever the direction."""

from typing import ClassVar

import jax.numpy as jnp
from jax import Array

from zsl_jax.core.method import Info, Params, Stage
from zsl_jax.core.problem import Problem
from zsl_jax.methods.gaussians import ClassMoments, Gaussians, log_variances


class Spreads(Gaussians):
    """All classes are Gaussians about the training mean, with predicted log mean squares.

    So a shifted feature counts as a noisy one. That suits faults, whose attributes tell which
    sensors they disturb but not which way.

    Attributes:
        variance_ridge: the ridge of the regression from signatures.
    """

    name: ClassVar[str] = "spreads"
    stages: ClassVar[tuple[Stage, ...]] = (Stage({"variance_ridge": (0.03, 0.3, 3.0, 30.0)}),)

    variance_ridge: float = 3.0

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        moments = ClassMoments.of(problem)
        logs = log_variances(moments.squares, problem.counts)
        params = self._anchors(problem.classes) | {"weights": moments.weights}
        params["to_log_variance"], params["log_variance"] = self._regress(
            params, problem.classes, logs, self.variance_ridge
        )
        return params, Info.of(params)

    def gaussians(self, params: Params, kernel: Array) -> tuple[Array, Array]:
        logs = params["log_variance"] + kernel @ params["to_log_variance"]
        return jnp.zeros_like(logs), logs
