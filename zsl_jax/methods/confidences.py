"""Confidences that several methods share."""

import jax.numpy as jnp
from jax import Array


def top_cosine(scores: Array, sample_lengths: Array, candidate_lengths: Array) -> Array:
    """The cosine behind each sample's top score, where scores are dot products."""
    lengths = sample_lengths * candidate_lengths[scores.argmax(axis=1)]
    return scores.max(axis=1) / jnp.where(lengths > 0, lengths, 1)
