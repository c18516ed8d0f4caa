"""Fault description based attribute transfer (Feng and Zhao 2021), the baseline for sensors."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.method import Info, Method, Params
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Batch, Problem
from zsl_jax.core.scores import margins
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import inner, squared_distances, unit_length
from zsl_jax.struct import static

_SMOOTHING = 1e-9  # The share of the largest variance that is added to each.
_CERTAIN = 30.0  # The log-odds of an attribute that all training samples have.


class FDAT(Method):
    """Supervised PCA and Gaussian naive Bayes for each attribute, and then the nearest signature.

    As in its authors' code, the readings X are centred but keep their units. The components of
    an attribute a are the leading eigenvectors of 10⁻⁵·XᵀX + 1.26·ccᵀ, where c = Xᵀa. Every
    classifier reads the components of all attributes.

    Attributes:
        sharpness: multiplies each classifier's log-odds. The default rounds each attribute to 0
            or 1, as the paper does, and 1 keeps its probability.
        components: how many each attribute gives.
        draws: a larger training set is replaced by this many of its samples, drawn at random.
    """

    name = "fdat"
    feature_params = ()
    keeps_units = True
    # Standardised only so that float32 holds the readings well. `fit` restores their units.
    preparation = Preparation("standardised", "probability", "samples")

    sharpness: float = 1e9
    components: int = static(default=20)
    draws: int = static(default=8192)

    def fit(self, key: Array, problem: Problem) -> tuple[Params, Info]:
        (features, _, attributes), counted = self._samples(key, problem)
        units = jnp.where(problem.inverse_deviations > 0, problem.preprocessing.features.scale, 0)
        readings, present = counted * features * units, counted * jnp.clip(attributes, 0, 1)
        projection = self._components(readings, counted * (present - present[:1]))
        powers, absent = _powers(readings @ projection), counted - present
        floor = _SMOOTHING * jnp.var(readings @ projection, axis=0, where=counted > 0).max()
        odds = _log_density(powers, present, floor) - _log_density(powers, absent, floor)
        # An attribute that is the same for all training samples is predicted to stay so.
        always, never = ~absent.any(axis=0), ~present.any(axis=0)
        odds = jnp.where((always | never)[:, None], 0, odds)
        odds = odds.at[:, -1].add(jnp.where(always, _CERTAIN, jnp.where(never, -_CERTAIN, 0)))
        params = {"projection": units[:, None] * projection, "odds": odds}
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

    def _samples(self, key: Array, problem: Problem) -> tuple[Batch, Array]:
        """The training samples, and [n, 1] ones with zeros for those that a fold holds out."""
        assert problem.samples is not None
        if (size := len(problem.samples.order)) > self.draws:
            return problem.batch(key, self.draws), jnp.ones((self.draws, 1), problem.gram.dtype)
        places = jnp.arange(size)
        counted = places[:, None] < problem.num_samples.astype(places.dtype)
        return problem.take(places), counted.astype(problem.gram.dtype)

    def _components(self, readings: Array, attributes: Array) -> Array:
        """[d, attributes × components]. A constant attribute must be given as zeros.

        ccᵀ is so much the larger term that float32 would lose the other. But then the first
        component is c, and the rest are the principal components of what c leaves.
        """
        _, sizes, directions = factor.svd(readings)
        root = sizes[:, None] * directions  # Its Gram matrix is that of the readings.

        def leading(first: Array) -> Array:
            rest = root - jnp.outer(root @ first, first)
            return factor.svd(jnp.vstack([2 * sizes[0] * first, rest]))[2][: self.components].T

        return jnp.hstack(jax.lax.map(leading, unit_length(inner(attributes, readings))))


def _powers(values: Array) -> Array:
    """[x, x², 1], in which a Gaussian's log density is linear."""
    return jnp.hstack([values, values**2, jnp.ones_like(values[:, :1])])


def _log_density(powers: Array, members: Array, floor: Array) -> Array:
    """Weights on the powers: a Gaussian for each column of [n, k] members, times their number."""
    sums = inner(members, powers)
    counts = jnp.where(sums[:, -1] > 0, sums[:, -1], 1)
    means, squares = jnp.split(sums[:, :-1] / counts[:, None], 2, axis=1)
    variances = jnp.maximum(squares - means**2, 0) + floor
    constant = jnp.log(counts) - jnp.sum(means**2 / variances + jnp.log(variances), axis=1) / 2
    return jnp.column_stack([means / variances, -0.5 / variances, constant])
