"""Second moments and class sums: all that the closed-form methods need of the samples."""

import math
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.linalg.basics import inner

_BLOCK = 512


class Moments(NamedTuple):
    """Sums over samples z, taken about some origin. Moments about one origin add."""

    gram: Array  # Σ zzᵀ, [d, d]
    sums: Array  # Σ z in each class, [classes, d]
    counts: Array  # [classes]
    squares: Array  # Σ z² in each class, [classes, d]


def moments_of(
    samples: Array, labels: Array, num_classes: int, weights: Array | None = None
) -> Moments:
    """The moments of [n, d] samples. A row with a negative label is padding.

    Args:
        weights: [classes] how many samples each of a class's counts as; by default 1.
    """
    chex.assert_shape(samples, (len(labels), None))
    counted = (labels >= 0).astype(samples.dtype)
    roots = counted if weights is None else counted * jnp.sqrt(weights)[labels]
    rooted = samples * roots[:, None]
    return Moments(
        _symmetric_product(rooted),
        jax.ops.segment_sum(rooted * roots[:, None], labels, num_classes),
        jax.ops.segment_sum(roots**2, labels, num_classes),
        jax.ops.segment_sum(rooted**2, labels, num_classes),
    )


def add(*terms: Moments) -> Moments:
    """The moments of the union of disjoint sets of samples."""
    return jax.tree.map(lambda first, *rest: sum(rest, first), *terms)


def affine(moments: Moments, shift: Array, scale: Array) -> Moments:
    """The moments of (z − shift) / scale, both [d]."""
    gram, sums, counts, squares = moments
    half = jnp.outer(shift, sums.sum(0) - counts.sum() * shift / 2)
    return Moments(
        (gram - half - half.T) / jnp.outer(scale, scale),
        (sums - jnp.outer(counts, shift)) / scale,
        counts,
        (squares - shift * (2 * sums - jnp.outer(counts, shift))) / scale**2,
    )


def _symmetric_product(samples: Array) -> Array:
    """samplesᵀ·samples from the blocks on and below the diagonal: nearly half the work."""
    blocks = jnp.array_split(samples, min(4, math.ceil(samples.shape[1] / _BLOCK)), axis=1)
    lower = [[inner(block, other) for other in blocks[: i + 1]] for i, block in enumerate(blocks)]
    order = range(len(blocks))
    return jnp.block([[lower[i][j] if j <= i else lower[j][i].T for j in order] for i in order])
