"""The retrieval paper's ablation: LIAD without the orthogonal latent space."""

from jax import Array

from zsl_jax.core.method import Info, Params, Stage
from zsl_jax.core.problem import Problem
from zsl_jax.methods.liad.equations import projection_step
from zsl_jax.methods.liad.shared_space import DISTANCES, SharedSpace


class NoV(SharedSpace):
    """min ‖XP − A‖² + ρ‖P‖² (Eq. 7). Merely dropping Eq. 8's constraint would give V = 0.

    Attributes:
        feature_ridge: ρ, in units of the mean eigenvalue of XᵀX.
    """

    name = "nov"
    stages = (
        Stage(
            grid={"feature_ridge": (0.001, 0.01, 0.1, 1.0, 10.0, 100.0)},
            scoring={"distance": DISTANCES},
        ),
    )

    feature_ridge: float = 1.0

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        cross, ridge = problem.attribute_moments.cross, self.feature_ridge * problem.mean_eigenvalue
        params = {"projection": projection_step(problem.gram, cross, ridge)}
        return params, Info.of(params)
