"""Fault description based attribute transfer (Feng and Zhao 2021), the baseline for sensors."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Method, Params
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Problem
from zsl_jax.core.scores import margins
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import inner, squared_distances
from zsl_jax.struct import static

_LEAST_VARIANCE = 1e-4  # of a standardised feature's


class FDAT(Method):
    """Supervised PCA and Gaussian naive Bayes for each attribute, and then the nearest signature.

    An attribute's components are the leading eigenvectors of Xᵀ(I + L)X, where L is 1 for two
    samples that agree on it. Every classifier reads the components of all attributes.

    Attributes:
        sharpness: multiplies each classifier's log-odds. The paper takes their signs alone.
        components: how many each attribute gives.
        draws: how many training samples are drawn to estimate the Gaussians.
    """

    name = "fdat"
    feature_params = ()
    preparation = Preparation("standardised", "probability", "samples")

    sharpness: float = 1.0
    components: int = static(default=20)
    draws: int = static(default=8192)

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        weights = problem.inverse_deviations
        gram = problem.gram * jnp.outer(weights, weights)

        def leading(cross: Array) -> Array:
            return factor.eigh(gram + 2 * jnp.outer(cross, cross))[1][:, : self.components]

        bases = jax.lax.map(leading, problem.attribute_moments.cross.T * weights)
        projection = weights[:, None] * jnp.hstack(bases)
        features, _, attributes = problem.batch(key, self.draws)
        powers = _powers(features @ projection)

        def log_density(members: Array) -> Array:
            """Weights on the powers, for each attribute. Each side gains one average sample."""
            sums = inner(members, powers) + powers.mean(axis=0)
            means, squares = jnp.split(sums[:, :-1] / sums[:, -1:], 2, axis=1)
            variances = jnp.maximum(squares - means**2, _LEAST_VARIANCE)
            constant = (
                jnp.log(sums[:, -1]) - jnp.sum(means**2 / variances + jnp.log(variances), 1) / 2
            )
            return jnp.column_stack([means / variances, -0.5 / variances, constant])

        present = jnp.clip(attributes, 0, 1)
        params = {"projection": projection, "odds": log_density(present) - log_density(1 - present)}
        return params, Info.of(params)

    def embed_samples(self, params: Params, features: Array) -> Array:
        odds = _powers(features @ params["projection"]) @ params["odds"].T
        return jax.nn.sigmoid(self.sharpness * odds)

    def compare(self, samples: Array, candidates: Array) -> Array:
        return -squared_distances(samples, candidates)

    def confidences(
        self, params: Params, features: Array, candidates: Candidates, scores: Array
    ) -> dict[str, Array]:
        return {"confidence": margins(scores)}


def _powers(values: Array) -> Array:
    """[x, x², 1], in which a Gaussian's log density is linear."""
    return jnp.hstack([values, values**2, jnp.ones_like(values[:, :1])])
