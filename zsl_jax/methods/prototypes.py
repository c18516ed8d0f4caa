"""Prototypes: predict each candidate's mean in a discriminant space, and score by cosine."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.column_scale import ColumnScale
from zsl_jax.core.method import Info, Method, Params, Stage, Upgrade
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Problem
from zsl_jax.core.regression import Regression
from zsl_jax.core.scores import margins
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import (
    add_diagonal,
    cosine,
    inner,
    power_where,
    signed_power,
)
from zsl_jax.linalg.ridge import cosine_kernel
from zsl_jax.struct import static

_HUBNESS = {"hubness": (0.0, 0.25, 0.5, 0.75, 1.0)}


class Prototypes(Method):
    """Regularised discriminant analysis, then kernel ridge from signatures to class means.

    Attributes:
        shrinkage: the within-class covariance gains this times the square root of the total
            covariance, both in units of the mean eigenvalue.
        attribute_power: signatures are raised to it (keeping their sign), centred and scaled to
            unit length.
        kernel_decay: κ of the kernel exp(−κ‖a − a′‖²).
        kernel_ridge: the regression's ridge, in units of κ.
        error_weight: how far to discount directions in which the regression misses the mean of a
            class that it has not seen.
        hubness: a candidate's score loses this share of what the nearest seen means would score.
        hub_sharpness: of the soft maximum of cosines that tells which seen means are nearest.
    """

    name = "prototypes"
    preparation = Preparation(attributes="raw")
    stages = (
        Stage(
            {"shrinkage": (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0), "error_weight": (0.0, 0.3, 1.0)},
            _HUBNESS,
        ),
        Stage(
            {
                "attribute_power": (0.5, 1.0),
                "kernel_decay": (0.03, 0.1, 0.3, 1.0),
                "kernel_ridge": (0.01, 0.1, 1.0),
            },
            _HUBNESS,
        ),
    )
    upgrades = (Upgrade({"hub_sharpness": 10.0}),)

    shrinkage: float = 1.0
    attribute_power: float = 0.5
    kernel_decay: float = 0.3
    kernel_ridge: float = 0.1
    error_weight: float = 0.3
    hubness: float = 0.25
    hub_sharpness: float = static(default=10.0)

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        projection, seen = self._discriminants(problem), problem.classes.valid
        means, regression = problem.class_means @ projection, self.regression(problem.classes)
        errors = regression.misses(means)
        # The mean error variance, over the directions that the seen means span.
        rank = jnp.any(projection != 0, axis=0).sum(dtype=errors.dtype)
        spread = self.error_weight * inner(errors, errors) * rank / jnp.sum(errors**2)
        metric = factor.cholesky(factor.invert_positive(add_diagonal(spread, 1.0)))
        params = {
            "centre": regression.centre,
            "anchors": regression.anchors,
            "seen_mask": seen,
            "projection": projection @ metric,
            "coefficients": regression.inverse @ means @ metric,
            "seen_means": means @ metric,
        }
        return params, Info.of(params)

    def embed_candidates(self, params: Params, candidates: Candidates) -> Array:
        """The predicted mean, and in one more column the penalty for being a hub."""
        centred = signed_power(candidates.attributes, self.attribute_power) - params["centre"]
        kernel = cosine_kernel(centred, params["anchors"], self.kernel_decay)
        means = kernel @ params["coefficients"]
        nearness = self.hub_sharpness * cosine(means, params["seen_means"])
        nearest = jax.nn.logsumexp(nearness, axis=1, where=params["seen_mask"])
        nearest -= jnp.log(params["seen_mask"].sum(dtype=means.dtype))
        return jnp.column_stack([means, self.hubness * nearest / self.hub_sharpness])

    def compare(self, samples: Array, candidates: Array) -> Array:
        return cosine(samples, candidates[:, :-1]) - candidates[:, -1]

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        """The margin, which tells errors far better than the top score does."""
        return {"confidence": margins(scores)}

    def regression(self, classes: Candidates, columns: ColumnScale | None = None) -> Regression:
        """The regression from these training classes' signatures, on the scale of `columns`."""
        ridge = self.kernel_ridge * self.kernel_decay
        return Regression.of(classes, columns, self.attribute_power, self.kernel_decay, ridge)

    def shrunken_spectrum(self, problem: Problem) -> Array:
        """[d] the total scatter with its shrinkage, in units of the mean eigenvalue."""
        relative = problem.gram / problem.mean_eigenvalue
        return relative + self.shrinkage * jnp.sqrt(relative + 1e-3)

    def _discriminants(self, problem: Problem) -> Array:
        """[d, e]: whitens the shrunken within-class covariance, and keeps the means' span.

        That covariance is the diagonal total less a term of low rank, so no d × d matrix is needed.
        """
        total = self.shrunken_spectrum(problem)
        weights = jnp.sqrt(problem.counts) / jnp.sqrt(problem.mean_eigenvalue)
        between = problem.class_means * weights[:, None]
        # The between-class shares of variance, from the smaller of the two Gram matrices.
        if len(between) > len(total):
            scaled = between / jnp.sqrt(total)
            shares, rotation = factor.eigh(inner(scaled, scaled))
            directions, variances = rotation / jnp.sqrt(total)[:, None], jnp.ones_like(shares)
        else:
            solved = (between / total).T
            shares, rotation = factor.eigh(between @ solved)
            directions, variances = solved @ rotation, shares
        within = variances * jnp.maximum(1 - shares, 1e-6)
        return directions * power_where(shares > 1e-5 * shares[0], within, -0.5)


def untuned_prototypes(columns: ColumnScale | None) -> Prototypes:
    """The default settings, with no second root of attributes that the columns' scale roots."""
    taken = 1.0 if columns is None or columns.power is None else float(columns.power)
    return Prototypes(attribute_power=Prototypes.attribute_power / taken)
