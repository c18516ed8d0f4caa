"""The space in which a world compares samples with classes, and what it believes of each class."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import jit, precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.preprocessing import Preparation
from zsl_jax.core.problem import Problem
from zsl_jax.core.regression import Regression
from zsl_jax.linalg import factor
from zsl_jax.linalg.basics import add_diagonal, inner, unit_length
from zsl_jax.linalg.ridge import with_ridge
from zsl_jax.struct import Struct

PREPARATION = Preparation(attributes="raw")
_MOST_DIRECTIONS = 512
# Each covariance is mixed with this share of a sphere. Validation is flat from 0.1 to 0.6.
_SHRINKAGE = 0.3


class Lineup(Struct):
    """A row for each class that a sample may be of.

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
    """

    shift: Array
    projection: Array
    miss: Array
    spread: Array
    means: Array
    regression: Regression

    @precise
    def samples(self, features: Array) -> Array:
        """[n, d] raw features to [n, r]."""
        return (unit_length(features) - self.shift) @ self.projection

    @precise
    def beliefs(self, lineup: Lineup) -> Beliefs:
        """Bayes' rule. The prior comes from the signature, or else is that of any class."""
        weights, uncertainty = self.regression.blend(lineup.signatures)
        described, counts = lineup.described[:, None], lineup.counts[:, None]
        prior_means = jnp.where(described, weights @ self.means, 0)
        prior_variances = jnp.where(described, uncertainty[:, None] * self.miss, self.spread)
        sums = (lineup.sums - counts * self.shift) @ self.projection
        variances = prior_variances / (1 + counts * prior_variances)
        return Beliefs(prior_means + variances * (sums - counts * prior_means), variances)


@jit
def fit_space(problem: Problem, classes: Candidates) -> Space:
    """From a problem made with `PREPARATION`, whose leading directions it keeps.

    `classes` are its training classes with their raw signatures.
    """
    assert problem.preprocessing.basis is not None
    basis = problem.preprocessing.basis[:, :_MOST_DIRECTIONS]
    means, total = problem.class_means[:, :_MOST_DIRECTIONS], problem.gram[:_MOST_DIRECTIONS]
    scatter = jnp.diag(total) - inner(means * problem.counts[:, None], means)
    # The floor serves classes whose samples are all alike.
    scatter = add_diagonal(scatter, 1e-4 * total.mean())
    within = _shrunken(scatter / jnp.maximum(problem.num_samples - problem.num_classes, 1))
    whitening = factor.cholesky(factor.invert_positive(within))
    regression = Regression.of(classes, problem.preprocessing.columns)
    misses = regression.misses(means @ whitening)
    miss, rotation = factor.eigh(_shrunken(inner(misses, misses) / problem.num_classes))
    means = means @ whitening @ rotation
    spread = jnp.sum(means**2, axis=0) / problem.num_classes
    return Space(
        shift=problem.preprocessing.features.shift,
        projection=basis @ whitening @ rotation,
        miss=miss,
        spread=(1 - _SHRINKAGE) * spread + _SHRINKAGE * spread.mean(),
        means=means,
        regression=regression,
    )


@jit
def raw_sums(problem: Problem) -> Array:
    """[classes, d] the sums of each training class's raw features at unit length."""
    preprocessing = problem.preprocessing
    assert preprocessing.basis is not None
    centred = problem.class_sums @ preprocessing.basis.T
    return centred + problem.counts[:, None] * preprocessing.features.shift


def _shrunken(covariance: Array) -> Array:
    return (1 - _SHRINKAGE) * with_ridge(covariance, _SHRINKAGE / (1 - _SHRINKAGE))
