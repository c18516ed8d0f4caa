"""Summaries of [n, c] scores in which −inf marks a masked candidate."""

import jax
import jax.numpy as jnp
from jax import Array


@jax.custom_jvp
def top(scores: Array) -> Array:
    """Each row's best score."""
    return scores.max(axis=1)


# JAX's own rule looks for the score that equals the maximum. If XLA computes the scores again and
# rounds them otherwise, it finds none, and gives NaN.
top.defjvps(lambda change, _, scores: change[jnp.arange(len(scores)), scores.argmax(axis=1)])


def rival_gaps(scores: Array) -> Array:
    """Each score less its row's best, with −inf in the best one's place."""
    is_best = jnp.arange(scores.shape[1]) == scores.argmax(axis=1, keepdims=True)
    return jnp.where(is_best, -jnp.inf, scores - top(scores)[:, None])


def margins(scores: Array) -> Array:
    """Each row's best score less the next; 0 if it has no rival."""
    return jnp.nan_to_num(-top(rival_gaps(scores)), posinf=0)


def spread(scores: Array, valid: Array, rows: Array | None = None) -> Array:
    """How much a sample's scores typically differ among the valid candidates; 1 if not at all."""
    variance = jnp.where(valid, scores, 0).var(axis=1, where=valid).mean(where=rows)
    return jnp.sqrt(jnp.where(variance == 0, 1, variance))


def top_cosine(scores: Array, sample_lengths: Array, candidate_lengths: Array) -> Array:
    """The cosine behind each sample's top score, where scores are dot products."""
    lengths = sample_lengths * candidate_lengths[scores.argmax(axis=1)]
    return top(scores) / jnp.where(lengths > 0, lengths, 1)
