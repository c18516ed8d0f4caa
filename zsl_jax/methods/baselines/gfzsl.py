"""GFZSL: Verma and Rai 2017, "A simple exponential family framework for zero-shot learning"."""

from typing import ClassVar

from jax import Array

from zsl_jax.core.method import Info, Params, Stage
from zsl_jax.core.problem import Problem
from zsl_jax.methods.gaussians import ClassMoments, Gaussians, log_variances


class GFZSL(Gaussians):
    """Each class is a diagonal Gaussian, whose mean and log variance kernel ridge predicts.

    Attributes:
        mean_ridge: the ridge of the regression to the seen classes' means.
        variance_ridge: that of the regression to their log variances. A large one gives all
            classes the same variances.
    """

    name: ClassVar[str] = "gfzsl"
    stages: ClassVar[tuple[Stage, ...]] = (
        Stage(
            {
                "mean_ridge": (0.01, 0.1, 1.0, 10.0, 100.0),
                "variance_ridge": (0.03, 0.3, 3.0, 30.0),
            }
        ),
    )

    mean_ridge: float = 0.1
    variance_ridge: float = 3.0

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        (weights, means, squares), classes = ClassMoments.of(problem), problem.classes
        logs = log_variances(squares - means**2, problem.counts)
        params = self._anchors(classes) | {"weights": weights}
        params["to_mean"], params["mean"] = self._regress(params, classes, means, self.mean_ridge)
        params["to_log_variance"], params["log_variance"] = self._regress(
            params, classes, logs, self.variance_ridge
        )
        return params, Info.of(params)

    def gaussians(self, params: Params, kernel: Array) -> tuple[Array, Array]:
        means = params["mean"] + kernel @ params["to_mean"]
        return means, params["log_variance"] + kernel @ params["to_log_variance"]
