"""Summaries of [n, c] scores in which −inf marks a masked candidate."""

import jax.numpy as jnp
from jax import Array


def rival_gaps(scores: Array) -> Array:
    """Each score less its row's best, with −inf in the best one's place."""
    is_best = jnp.arange(scores.shape[1]) == scores.argmax(axis=1, keepdims=True)
    return jnp.where(is_best, -jnp.inf, scores - scores.max(axis=1, keepdims=True))


def margins(scores: Array) -> Array:
    """Each row's best score less the next; 0 if it has no rival."""
    return jnp.nan_to_num(-rival_gaps(scores).max(axis=1), posinf=0)


def spread(scores: Array, valid: Array, rows: Array | None = None) -> Array:
    """How much a sample's scores typically differ among the valid candidates; 1 if not at all."""
    variance = jnp.where(valid, scores, 0).var(axis=1, where=valid).mean(where=rows)
    return jnp.sqrt(jnp.where(variance == 0, 1, variance))


def top_cosine(scores: Array, sample_lengths: Array, candidate_lengths: Array) -> Array:
    """The cosine behind each sample's top score, where scores are dot products."""
    lengths = sample_lengths * candidate_lengths[scores.argmax(axis=1)]
    return scores.max(axis=1) / jnp.where(lengths > 0, lengths, 1)
