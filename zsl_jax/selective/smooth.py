"""Losses for gradients to follow, since accuracy and AURCC change only in steps."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import digamma

from zsl_jax.compiling import jit

_SHARPNESS = 1e-2, 1e3  # The range of the softmax's, in units of the scores' spread.
_HALVINGS = 24


@jit
def cross_entropy(scores: Array, labels: Array) -> Array:
    """A stand-in for per-class accuracy: the softmax loss, averaged over the classes in `labels`.

    The softmax takes its best temperature, so that a method gains nothing by scaling its scores.

    Args:
        scores: [n, c] from `Method.score`, with −inf for a masked candidate.
        labels: [n] each sample's true column.

    Returns:
        The loss in nats. Guessing among c candidates gives log c.

    Examples:
        >>> round(cross_entropy(jnp.zeros((2, 2)), jnp.arange(2)).item(), 3)
        0.693
    """
    valid = ~jnp.isneginf(scores)
    scores = jnp.where(valid, scores, 0)
    variance = scores.var(axis=1, where=valid).mean()
    leads = scores - jnp.take_along_axis(scores, labels[:, None], axis=1)
    leads *= jax.lax.rsqrt(jnp.where(variance == 0, 1, variance))
    weights = 1 / jnp.bincount(labels, length=scores.shape[1])[labels].astype(scores.dtype)

    def loss(log_sharpness: Array, leads: Array) -> Array:
        logits = jnp.where(valid, jnp.exp(log_sharpness) * leads, -jnp.inf)
        return jnp.average(jax.nn.logsumexp(logits, axis=1), weights=weights)

    def halve(_: int, ends: Array) -> Array:
        # At its best the temperature adds nothing to a gradient.
        rises = jax.grad(loss)(ends.mean(), jax.lax.stop_gradient(leads)) > 0
        return ends.at[rises.astype(int)].set(ends.mean())

    ends = jax.lax.fori_loop(0, _HALVINGS, halve, jnp.log(jnp.array(_SHARPNESS, scores.dtype)))
    return loss(ends.mean(), leads)


@jit
def smooth_aurcc(confidence: Array, correct: Array, width: float = 0.1) -> Array:
    """A stand-in for `aurcc`, in which ranks are soft. It holds an n × n matrix.

    An error at rank r adds (1/r + ... + 1/n) / n to AURCC. Here r counts each other sample by a
    sigmoid of its lead in confidence.

    Args:
        confidence: [n] numbers, higher for a more trusted prediction.
        correct: [n] booleans, or chances of being right, which gradients then follow too.
        width: of the sigmoid, in standard deviations of the confidence. Towards 0 the result
            becomes `aurcc`, if no confidences tie.

    Returns:
        An area from 0 to 1. Lower is better.

    Examples:
        >>> round(smooth_aurcc(jnp.arange(4.0), jnp.arange(4) > 0, width=0.01).item(), 4)
        0.0625
    """
    variance = confidence.var()
    values = confidence * jax.lax.rsqrt(jnp.where(variance == 0, 1, variance)) / width
    ranks = 0.5 + jax.nn.sigmoid(values - values[:, None]).sum(axis=1)
    return jnp.mean(
        (1 - correct.astype(ranks.dtype)) * (digamma(len(ranks) + 1.0) - digamma(ranks))
    )
