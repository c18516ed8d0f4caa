"""Attributes as bits, for the methods that classify each attribute."""

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.core.problem import Batch, Problem


def seen_mean(rows: Array, problem: Problem) -> Array:
    """The mean of [classes, k] over the training classes."""
    return jnp.mean(rows, axis=0, where=problem.classes.valid[:, None])


def bits(probabilities: Array, threshold: Array) -> Array:
    """1 above the threshold and otherwise 0. Rounding must not decide a constant attribute."""
    return (probabilities > threshold + 1e-6).astype(probabilities.dtype)


def bit_loss(logits: Array, threshold: Array, batch: Batch, problem: Problem) -> Array:
    """The cross-entropy with a sample's known bits, summed over them and averaged over samples."""
    losses = jax.nn.softplus(logits) - logits * bits(batch.attributes, threshold)
    return jnp.sum(losses * problem.classes.known[batch.labels], axis=1).mean()
