"""Classes as diagonal Gaussians, whose parameters are regressed on their signatures."""

import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Params, Stage
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Problem
from zsl_jax.core.scores import margins
from zsl_jax.linalg.basics import cosine, power_where, squared_distances
from zsl_jax.linalg.ridge import kernel_inverse
from zsl_jax.methods.bases import DotProduct

# In units of a feature's total variance. Under it, float32 sums of squares are mostly rounding.
_LEAST_VARIANCE = 1e-4
_FARTHEST = 1e6  # In standard deviations, so that no square overflows.


class Variances(DotProduct):
    """Kernel ridge predicts a class's log variances, and with the setting `mean_ridge` its means.

    Without that setting all classes lie at the training mean. A subclass gives the kernel.

    Attributes:
        variance_ridge: the ridge of the regression to the log variances. A large one gives all
            classes the same variances.
    """

    feature_params = ()
    preparation = Preparation("standardised", "raw", "moments")

    variance_ridge: float = 3.0

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        assert problem.class_squares is not None
        weights, classes = problem.inverse_deviations, problem.classes
        squares = problem.class_squares / jnp.maximum(problem.counts, 1)[:, None] * weights**2
        params = self._anchors(classes) | {"weights": weights, "seen_mask": classes.valid}
        if (ridge := self.settings().get("mean_ridge")) is not None:
            means = problem.class_means * weights
            params["to_mean"], params["mean"] = self._regress(params, classes, means, ridge)
            squares -= means**2
        logs = _log_variances(squares, problem.counts)
        regression = self._regress(params, classes, logs, self.variance_ridge)
        params["to_log_variance"], params["log_variance"] = regression
        return params, Info.of(params)

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        """The margin, through a logarithm since it grows with the square of an outlier."""
        return {"confidence": jnp.log1p(margins(scores))}

    def _regress(
        self, params: Params, classes: Candidates, targets: Array, ridge: float
    ) -> tuple[Array, Array]:
        """Kernel ridge about the targets' mean: [classes, d] coefficients, and that mean."""
        inverse = kernel_inverse(self._kernel(params, classes), classes.valid, ridge)
        mean = targets.mean(axis=0, where=classes.valid[:, None])
        return inverse @ jnp.where(classes.valid[:, None], targets - mean, 0), mean

    def _anchors(self, classes: Candidates) -> Params:
        """What the kernel needs of the seen classes."""
        raise NotImplementedError

    def _kernel(self, params: Params, candidates: Candidates) -> Array:
        """[candidates, classes], and zero for a class that is held out."""
        raise NotImplementedError


class Gaussians(Variances):
    """Scores by log density, averaged over features.

    Attributes:
        kernel_decay: κ of the kernel exp(−κ‖a − a′‖²) / 2κ, with distances in units of the seen
            signatures' spread. As κ falls, the regression becomes a linear one.
    """

    kernel_decay: float = 0.1

    def embed_samples(self, params: Params, features: Array) -> Array:
        values = jnp.clip(features * params["weights"], -_FARTHEST, _FARTHEST)
        return jnp.hstack([values**2, values, jnp.ones_like(values[:, :1])])

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        kernel = self._kernel(params, candidates)
        logs = params["log_variance"] + kernel @ params["to_log_variance"]
        means = params["mean"] + kernel @ params["to_mean"] if "mean" in params else 0
        precisions, varies = jnp.exp(-logs), params["weights"] > 0
        constant = jnp.sum(means**2 * precisions + logs, axis=1, where=varies)
        terms = jnp.column_stack([precisions, -2 * means * precisions, constant])
        return terms / (-2 * varies.sum(dtype=terms.dtype))

    def _anchors(self, classes: Candidates) -> Params:
        seen = classes.valid[:, None]
        centre = classes.attributes.mean(axis=0, where=seen)
        centred = jnp.where(seen, classes.attributes - centre, 0)
        spread = jnp.sum(centred**2, axis=1).mean(where=classes.valid)
        radius = jnp.sqrt(jnp.where(spread > 0, spread, 1))
        return {"centre": centre, "radius": radius, "anchors": centred / radius}

    def _kernel(self, params: Params, candidates: Candidates) -> Array:
        rows = (candidates.attributes - params["centre"]) / params["radius"]
        distances = squared_distances(rows, params["anchors"])
        kernel = jnp.exp(-self.kernel_decay * distances) / (2 * self.kernel_decay)
        return jnp.where(params["seen_mask"], kernel, 0)


class Spreads(Gaussians):
    """All classes are Gaussians about the training mean, with predicted log mean squares.

    So a shifted feature counts as a noisy one. That suits faults, whose attributes tell which
    sensors they disturb but not which way.
    """

    name = "spreads"
    stages = (Stage({"variance_ridge": (0.03, 0.3, 3.0, 30.0)}),)


class Profiles(Variances):
    """As `Spreads`, but only the proportions among a class's variances count, and not their size.

    Attributes tell where a fault acts, and seldom how strongly. So each sample is scored at the
    size that suits it best. The kernel is the cosine of two signatures, in which an attribute that
    few seen classes have weighs more.
    """

    name = "profiles"
    stages = Spreads.stages

    variance_ridge: float = 0.3

    def embed_samples(self, params: Params, features: Array) -> Array:
        return jnp.clip(features * params["weights"], -_FARTHEST, _FARTHEST) ** 2

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        """Precisions whose geometric mean is 1."""
        logs = params["log_variance"] + self._kernel(params, candidates) @ params["to_log_variance"]
        return jnp.exp(logs.mean(axis=1, keepdims=True, where=params["weights"] > 0) - logs)

    def compare(self, samples: Array, candidates: Array) -> Array:
        return -jnp.log(samples @ candidates.T + _LEAST_VARIANCE) / 2

    def _anchors(self, classes: Candidates) -> Params:
        squares = classes.attributes**2
        totals = jnp.maximum(squares.sum(axis=0), squares.max())
        rarity = power_where(totals > 0, totals, -0.5)
        return {"rarity": rarity, "anchors": classes.attributes * rarity}

    def _kernel(self, params: Params, candidates: Candidates) -> Array:
        return cosine(candidates.attributes * params["rarity"], params["anchors"])


def _log_variances(variances: Array, counts: Array) -> Array:
    """Each class gains one sample of the pooled variance, so a small one has a variance too."""
    pooled, counts = counts @ variances / counts.sum(), counts[:, None]
    return jnp.log(jnp.maximum((counts * variances + pooled) / (counts + 1), _LEAST_VARIANCE))
