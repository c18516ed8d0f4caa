"""The evidence that a sample is of a class, or of none, and the logits that weigh it."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import jit, precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.explanation import swap_attributes
from zsl_jax.core.fitted import Fitted
from zsl_jax.core.wrappers.wrapper import innermost, scores_by_embeddings
from zsl_jax.linalg.basics import cosine
from zsl_jax.struct import Struct
from zsl_jax.world.space import Lineup, Space

# Model files store the weights in this order, so a change here needs an upgrade.
CLASS_CUES = (
    *("bias", "cosine", "wary_cosine", "distance", "wary_distance", "method_score"),
    *("hubness", "vagueness", "class_length", "sample_length", "oddness"),
    *("telling_cosine", "telling_length"),
)
STATES = "sampled", "described", "both", "few_samples"
NONE_CUES = "best_cosine", "next_cosine", "best_wary_cosine", "next_wary_cosine"
_TINY = 1e-6


class Cues(NamedTuple):
    """A class's logit is Σ states·weights·cues, so its weights follow what is known of it."""

    of_classes: Array  # [n, c, CLASS_CUES]
    states: Array  # [c, STATES]
    of_none: Array  # [n, NONE_CUES]


class Weights(Struct):
    """Those of the cues."""

    of_classes: Array  # [STATES, CLASS_CUES]
    of_none: Array  # [NONE_CUES]


class Known(NamedTuple):
    """What the cues need of a lineup. It costs the square of the classes, so it is made once."""

    means: Array  # [c, e]
    variances: Array
    hubness: Array  # [c]
    signatures: Candidates  # the training classes' and then the lineup's, ready for the method


@jit
def known_of(space: Space, fitted: Fitted, lineup: Lineup) -> Known:
    (means, variances), regression = space.beliefs(lineup), space.regression
    known, valid = jnp.ones_like(regression.signatures, bool), regression.valid
    training = Candidates(attributes=regression.signatures, known=known, seen=valid, valid=valid)
    both = jax.tree.map(lambda *rows: jnp.concatenate(rows), training, lineup.signatures)
    both = fitted.preprocessing.candidates(both)
    if scores_by_embeddings(method := innermost(fitted.method)):
        both = both.replace(trained=method.train_for(fitted.params, both))
    return Known(means, variances, _hubness(means * _wary(space), lineup.trained), both)


@precise
def cues(space: Space, fitted: Fitted, lineup: Lineup, known: Known, features: Array) -> Cues:
    """For [n, d] raw features."""
    samples, wary = space.samples(features), _wary(space)
    means, variances = known.means, known.variances
    telling = jnp.sqrt(space.spread / (1 + space.spread))  # Favours those in which classes differ.
    cosines, wary_cosines = cosine(samples, means), cosine(samples * wary, means * wary)
    oddness = _log_mean_square(samples * jax.lax.rsqrt(1 + space.spread))[:, None]
    unsampled = jnp.where(lineup.described, 1 / (1 + lineup.counts), 0)
    named = {
        "bias": jnp.ones((), samples.dtype),
        "cosine": cosines,
        "wary_cosine": wary_cosines,
        "distance": _log_distance(samples, means, 1 + variances) - oddness,
        "wary_distance": _log_distance(samples, means, 1 + variances + space.miss) - oddness,
        "method_score": unsampled * _method_scores(space, fitted, known.signatures, features),
        "hubness": known.hubness,
        "vagueness": jnp.log1p(variances).mean(axis=1),
        "class_length": _log_mean_square(means),
        "sample_length": _log_mean_square(samples)[:, None],
        "oddness": oddness,
        "telling_cosine": cosine(samples * telling, means * telling),
        "telling_length": _log_mean_square(samples * telling)[:, None],
    }
    few = jnp.where(lineup.described, 0, 1 / jnp.maximum(lineup.counts, 1))
    best = [
        jax.lax.top_k(jnp.where(lineup.trained, each, -1), 2)[0] for each in (cosines, wary_cosines)
    ]
    return Cues(
        jnp.stack([jnp.broadcast_to(named[name], cosines.shape) for name in CLASS_CUES], axis=2),
        jnp.column_stack([1 - unsampled, unsampled, 4 * unsampled * (1 - unsampled), few]),
        jnp.hstack(best),
    )


@jit
def logits(
    space: Space, weights: Weights, fitted: Fitted, lineup: Lineup, known: Known, features: Array
) -> tuple[Array, Array]:
    """[n, c] logits of the classes with their priors, and [n] of a stranger without its prior."""
    found = cues(space, fitted, lineup, known, features)
    of_classes = jnp.sum(found.of_classes * (found.states @ weights.of_classes), axis=2)
    return of_classes + lineup.log_prior, found.of_none @ weights.of_none


@jit(static_argnames="top")
def deciding_attributes(
    space: Space,
    weights: Weights,
    fitted: Fitted,
    lineup: Lineup,
    known: Known,
    features: Array,
    pairs: Array,
    top: int,
) -> tuple[Array, Array, Array]:
    """The attributes behind each sample's lead of one row over another, of [n, 2] such pairs.

    Swapping an attribute moves each class's mean as the regression predicts, and that costs the
    world's own logits some of their lead.
    """
    rows, training = pairs.T.ravel(), len(space.means)
    lineup, paired = jax.tree.map(lambda array: array[rows], (lineup, known))
    listed = jnp.append(jnp.arange(training), training + rows)
    paired = paired._replace(signatures=jax.tree.map(lambda x: x[listed], known.signatures))

    def lead(means: Array) -> Array:
        found, _ = logits(space, weights, fitted, lineup, paired._replace(means=means), features)
        return jnp.trace(found) - jnp.trace(found, len(pairs))

    slopes = jax.grad(lead)(paired.means) @ space.means.T

    def margin(both: Candidates) -> Array:
        blends, _ = space.regression.blend(both)
        return jnp.sum(blends * slopes, axis=1).reshape(2, -1).sum(axis=0)

    return swap_attributes(margin, lineup.signatures, space.regression.columns, top)


def _wary(space: Space) -> Array:
    """Discounts the directions in which predictions miss."""
    return jax.lax.rsqrt(1 + space.miss)


def _method_scores(space: Space, fitted: Fitted, signatures: Candidates, features: Array) -> Array:
    """In deviations of the sample's scores for the training classes, so that any scale serves."""
    samples, valid = fitted.preprocessing.samples(features), space.regression.valid
    scores = fitted.method.score(fitted.params, samples, signatures)
    usual, own = jnp.where(valid, scores[:, : len(valid)], 0), scores[:, len(valid) :]
    deviation = usual.std(axis=1, where=valid, keepdims=True)
    standard = (own - usual.mean(axis=1, where=valid, keepdims=True)) / deviation
    return jnp.clip(jnp.nan_to_num(standard), -10, 10)


def _log_distance(samples: Array, means: Array, variances: Array) -> Array:
    """[n, c] of the mean squared Mahalanobis distance. The log suits tails heavier than normal."""
    scaled = means / variances
    squares = samples**2 @ (1 / variances).T - 2 * samples @ scaled.T + jnp.sum(means * scaled, 1)
    return jnp.log(jnp.maximum(squares / samples.shape[1], 0) + 0.01)


def _log_mean_square(rows: Array) -> Array:
    return jnp.log(jnp.mean(rows**2, axis=1) + _TINY)


def _hubness(means: Array, trained: Array) -> Array:
    """[c] a soft maximum of each class's cosines with the other trained classes."""
    others = trained & ~jnp.eye(len(means), dtype=bool)
    return jax.nn.logsumexp(10 * cosine(means, means), axis=1, where=others) / 10
