"""GFZSL: Verma and Rai 2017, "A simple exponential family framework for zero-shot learning"."""

from zsl_jax.core.method import Stage
from zsl_jax.methods.gaussians import Gaussians


class GFZSL(Gaussians):
    """Each class is a diagonal Gaussian, whose mean and log variance kernel ridge predicts.

    Attributes:
        mean_ridge: the ridge of the regression to the seen classes' means.
    """

    name = "gfzsl"
    stages = (
        Stage(
            {
                "mean_ridge": (0.01, 0.1, 1.0, 10.0, 100.0),
                "variance_ridge": (0.03, 0.3, 3.0, 30.0),
                "kernel_decay": (0.1, 0.01),  # The second is all but the paper's linear form.
            }
        ),
    )

    mean_ridge: float = 0.1
