"""Classes as diagonal Gaussians, whose parameters are regressed on their signatures."""

from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Method, Params
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Problem
from zsl_jax.core.scores import rival_gaps
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal

# In units of a feature's total variance. Under it, float32 sums of squares are mostly rounding.
_LEAST_VARIANCE = 1e-4
_FARTHEST = 1e6  # In standard deviations, so that no square overflows.


class ClassMoments(NamedTuple):
    """Of features at mean 0 and variance 1. A held-out class has a row of zeros."""

    weights: Array  # [d] bring prepared features to that variance; zero for a constant one
    means: Array  # [classes, d]
    squares: Array  # [classes, d] mean squares

    @classmethod
    def of(cls, problem: Problem) -> "ClassMoments":
        assert problem.class_squares is not None
        # The preparation leaves a feature unscaled if others are in far larger units.
        total = problem.class_squares.sum(axis=0) / problem.num_samples
        weights = jnp.where(total > 0, total**-0.5, 0)
        squares = problem.class_squares / jnp.maximum(problem.counts, 1)[:, None]
        return cls(weights, problem.class_means * weights, squares * weights**2)


def log_variances(variances: Array, counts: Array) -> Array:
    """Each class gains one sample of the pooled variance, so a small one has a variance too."""
    pooled, counts = counts @ variances / counts.sum(), counts[:, None]
    return jnp.log(jnp.maximum((counts * variances + pooled) / (counts + 1), _LEAST_VARIANCE))


class Gaussians(Method):
    """Scores by log density, averaged over features. A subclass predicts the Gaussians.

    Attributes:
        kernel_decay: κ of the kernel exp(−κ‖a − a′‖²) / 2κ, with distances in units of the seen
            signatures' spread. As κ falls, the regression becomes a linear one.
    """

    feature_params: ClassVar[tuple[str, ...]] = ()

    kernel_decay: float = 0.1

    @property
    def preparation(self) -> Preparation:
        return Preparation("standardised", "raw", "moments")

    def gaussians(self, params: Params, kernel: Array) -> tuple[Array, Array]:
        """[c, d] means and log variances, from the candidates' [c, seen classes] kernel."""
        raise NotImplementedError

    def embed_samples(self, params: Params, features: Array) -> Array:
        values = jnp.clip(features * params["weights"], -_FARTHEST, _FARTHEST)
        return jnp.hstack([values**2, values, jnp.ones_like(values[:, :1])])

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        means, logs = self.gaussians(params, self._kernel(params, candidates))
        precisions, varies = jnp.exp(-logs), params["weights"] > 0
        constant = jnp.sum(means**2 * precisions + logs, axis=1, where=varies)
        terms = jnp.column_stack([precisions, -2 * means * precisions, constant])
        return terms / (-2 * varies.sum(dtype=terms.dtype))

    def compare(self, samples: Array, candidates: Array) -> Array:
        return samples @ candidates.T

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        """The margin, through a logarithm since it grows with the square of an outlier."""
        margin = jnp.nan_to_num(-rival_gaps(scores).max(axis=1), posinf=0)
        return {"confidence": jnp.log1p(margin)}

    def _anchors(self, classes: Candidates) -> Params:
        """What the kernel needs of the seen classes."""
        seen = classes.valid[:, None]
        centre = classes.attributes.mean(axis=0, where=seen)
        centred = jnp.where(seen, classes.attributes - centre, 0)
        spread = jnp.sqrt(jnp.sum(centred**2, axis=1).mean(where=classes.valid))
        radius = jnp.where(spread > 0, spread, 1)
        anchors = centred / radius
        return {"centre": centre, "radius": radius, "anchors": anchors, "seen_mask": classes.valid}

    def _regress(
        self, params: Params, classes: Candidates, targets: Array, ridge: float
    ) -> tuple[Array, Array]:
        """Kernel ridge about the targets' mean: [classes, d] coefficients, and that mean."""
        seen = classes.valid[:, None]
        kernel, mean = (
            jnp.where(seen, self._kernel(params, classes), 0),
            targets.mean(0, where=seen),
        )
        centred = jnp.where(seen, targets - mean, 0)
        return factor.solve_positive(add_diagonal(kernel, ridge), centred), mean

    def _kernel(self, params: Params, candidates: Candidates) -> Array:
        rows = (candidates.attributes - params["centre"]) / params["radius"]
        anchors = params["anchors"]
        distances = (rows**2).sum(1)[:, None] + (anchors**2).sum(1) - 2 * rows @ anchors.T
        kernel = jnp.exp(-self.kernel_decay * distances) / (2 * self.kernel_decay)
        return jnp.where(params["seen_mask"], kernel, 0)
