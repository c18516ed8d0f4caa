"""The space in which a world compares samples with classes, and what it believes of each class."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zsl_jax.compiling import jit, precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Problem
from zsl_jax.core.regression import Regression
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import inner, unit_length
from zsl_jax.linalg.ridge import with_ridge
from zsl_jax.methods.prototypes import Prototypes
from zsl_jax.struct import Struct

PREPARATION = Preparation(attributes="raw")
_MOST_DIRECTIONS = 512
# Few classes say little of how classes vary, so their covariances get this share of a sphere.
_SPHERE = 0.3


class ClassEvidence(Struct):
    """What is known of each class that a sample may be of, a row a class.

    Attributes:
        signatures: raw. Only those of the `described` rows are read.
        sums, counts: of each class's samples, as raw features at unit length.
        described: whether the class is known by its signature, beside any samples.
        trained: whether it was a training class.
        log_prior: −inf for a row that takes no part.
    """

    signatures: Candidates
    sums: Array
    counts: Array
    described: Array
    trained: Array
    log_prior: Array

    @classmethod
    def of(
        cls,
        *,
        signatures: Candidates,
        sums: np.ndarray,
        counts: np.ndarray,
        described: np.ndarray,
        log_prior: np.ndarray,
    ) -> Self:
        """Puts host arrays on the device. The signatures give the type and the trained rows."""
        dtype, put = signatures.attributes.dtype, jax.device_put
        return cls(
            signatures=signatures,
            sums=put(sums.astype(dtype)),
            counts=put(counts.astype(dtype)),
            described=put(described),
            trained=put(signatures.seen),
            log_prior=put(log_prior.astype(dtype)),
        )


class Beliefs(NamedTuple):
    """Where each class's mean lies: a Gaussian with a variance for each direction."""

    means: Array
    variances: Array


class Space(Struct):
    """Coordinates in which a class's samples have unit variance, and misses are uncorrelated.

    A miss is the gap between a class's mean and what its signature predicts.

    Attributes:
        shift, projection: map features at unit length to these coordinates.
        miss: [r] the variance of misses.
        spread: [r] the variance of class means.
        means: [training classes, r], which the `regression` blends.
        caution: how far a wary cosine discounts the directions of large misses.
        hub_penalty: the share of its hubness that a class's score loses.
    """

    shift: Array
    projection: Array
    miss: Array
    spread: Array
    means: Array
    regression: Regression
    caution: Array
    hub_penalty: Array

    @precise
    def samples(self, features: Array) -> Array:
        """Maps [n, d] raw features to [n, r]."""
        return (unit_length(features) - self.shift) @ self.projection

    @precise
    def beliefs(self, classes: ClassEvidence) -> Beliefs:
        """Applies Bayes' rule. The prior comes from the signature, or else is that of any class."""
        weights, uncertainty = self.regression.blend(classes.signatures)
        described, counts = classes.described[:, None], classes.counts[:, None]
        prior_means = jnp.where(described, weights @ self.means, 0)
        prior_variances = jnp.where(described, uncertainty[:, None] * self.miss, self.spread)
        sums = (classes.sums - counts * self.shift) @ self.projection
        variances = prior_variances / (1 + counts * prior_variances)
        return Beliefs(prior_means + variances * (sums - counts * prior_means), variances)


@jit
def fit_space(method: Prototypes, problem: Problem, classes: Candidates) -> Space:
    """Fits the method's model of class means, in all leading directions and not just the means'.

    Strangers and taught classes lie outside the span of the training classes.

    Args:
        problem: made with `PREPARATION`.
        classes: its training classes, with their raw signatures.
    """
    assert problem.preprocessing.basis is not None
    leading = slice(_MOST_DIRECTIONS)
    basis, means = problem.preprocessing.basis[:, leading], problem.class_means[:, leading]
    total, between = problem.gram[leading], inner(means * problem.counts[:, None], means)
    # The floor serves classes whose samples are all alike.
    scatter = jnp.maximum(total.sum() - jnp.trace(between), 0) + 1e-4 * total.sum()
    shrunken = method.shrunken_spectrum(problem)[leading] * problem.mean_eigenvalue
    within = jnp.diag(shrunken + 1e-4 * total.mean()) - between
    within *= (
        scatter / jnp.trace(within) / jnp.maximum(problem.num_samples - problem.num_classes, 1)
    )
    whitening = factor.cholesky(factor.invert_positive(_with_sphere(within)))
    regression = method.regression(classes, problem.preprocessing.columns)
    misses = regression.misses(means @ whitening)
    miss, rotation = factor.eigh(_with_sphere(inner(misses, misses) / problem.num_classes))
    means = means @ whitening @ rotation
    spread = jnp.sum(means**2, axis=0) / problem.num_classes
    return Space(
        shift=problem.preprocessing.features.shift,
        projection=basis @ whitening @ rotation,
        miss=miss,
        spread=(1 - _SPHERE) * spread + _SPHERE * spread.mean(),
        means=means,
        regression=regression,
        caution=method.error_weight * jnp.minimum(problem.num_classes, len(miss)) / miss.sum(),
        hub_penalty=jnp.asarray(method.hubness, miss.dtype),
    )


@jit
def raw_means(problem: Problem) -> Array:
    """[classes, d] the mean of each training class's raw features at unit length; else zero."""
    preprocessing = problem.preprocessing
    assert preprocessing.basis is not None
    centred = problem.class_means @ preprocessing.basis.T
    return centred + problem.classes.valid[:, None] * preprocessing.features.shift


def _with_sphere(covariance: Array) -> Array:
    return (1 - _SPHERE) * with_ridge(covariance, _SPHERE / (1 - _SPHERE))
