"""The evidence that a sample is of a class, or of none, and the logits that weigh it."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from zsl_jax.compiling import UNOPTIMISED, jit, precise
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.explanation import swap_attributes
from zsl_jax.core.fitted import Fitted
from zsl_jax.core.wrappers.wrapper import innermost, scores_by_embeddings
from zsl_jax.linalg.basics import unit_length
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
_DISTANCES = "distance", "wary_distance"
_TINY = 1e-6


class Cues(NamedTuple):
    """A class's logit is Σ states·weights·cues, so its weights follow what is known of it."""

    of_classes: list[Array]  # each of CLASS_CUES, in a shape that broadcasts to [n, c]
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
    vagueness: Array
    sides: dict[str, Array]  # each class's side of the cues that follow from those Gaussians
    signatures: Candidates  # the training classes' and then the lineup's, ready for the method


@jit(compiler_options=UNOPTIMISED)
def known_of(space: Space, fitted: Fitted, lineup: Lineup) -> Known:
    (means, variances), regression = space.beliefs(lineup), space.regression
    known, valid = jnp.ones_like(regression.signatures, bool), regression.valid
    training = Candidates(attributes=regression.signatures, known=known, seen=valid, valid=valid)
    both = jax.tree.map(lambda *rows: jnp.concatenate(rows), training, lineup.signatures)
    both = fitted.preprocessing.candidates(both)
    if scores_by_embeddings(method := innermost(fitted.method)):
        both = both.replace(trained=method.train_for(fitted.params, both))
    sides = _sides(space, means, variances)
    hubness = _hubness(sides["wary_cosine"].T, lineup.trained)
    return Known(means, variances, hubness, jnp.log1p(variances).mean(axis=1), sides, both)


@precise
def cues(space: Space, fitted: Fitted, lineup: Lineup, known: Known, features: Array) -> Cues:
    """For [n, d] raw features."""
    samples = space.samples(features)
    oddness = _log_mean_square(samples * jax.lax.rsqrt(1 + space.spread))[:, None]
    named, states = _by_means(space, known.sides, samples), _states(lineup)
    unsampled = states[:, STATES.index("described")]
    named |= {name: named[name] - oddness for name in _DISTANCES} | {
        "bias": jnp.ones((), samples.dtype),
        "method_score": unsampled * _method_scores(space, fitted, known.signatures, features),
        "hubness": known.hubness,
        "vagueness": known.vagueness,
        "sample_length": _log_mean_square(samples)[:, None],
        "oddness": oddness,
        "telling_length": _log_mean_square(samples * _views(space)["telling_cosine"])[:, None],
    }
    of_trained = [jnp.where(lineup.trained, named[name], -1) for name in ("cosine", "wary_cosine")]
    of_none = jnp.hstack([jax.lax.top_k(each, 2)[0] for each in of_trained])
    return Cues([named[name] for name in CLASS_CUES], states, of_none)


@jit
def logits(
    space: Space, weights: Weights, fitted: Fitted, lineup: Lineup, known: Known, features: Array
) -> Array:
    """[n, c + 1] those of the classes with their priors, and last a stranger's without its own."""
    found = cues(space, fitted, lineup, known, features)
    by_cue = (found.states @ weights.of_classes).T
    of_classes = sum(cue * weight for cue, weight in zip(found.of_classes, by_cue, strict=True))
    return jnp.column_stack([of_classes + lineup.log_prior, found.of_none @ weights.of_none])


@jit(static_argnames="top")
def deciding_attributes(
    space: Space,
    weights: Weights,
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
    rows, samples = pairs.T.ravel(), space.samples(features)
    lineup, means, variances = jax.tree.map(lambda array: array[rows], (lineup, *known[:2]))
    by_cue = _states(lineup) @ weights.of_classes

    def lead(means: Array) -> Array:
        moved = _by_means(space, _sides(space, means, variances), samples)
        found = sum(cue * by_cue[:, CLASS_CUES.index(name)] for name, cue in moved.items())
        return jnp.trace(found) - jnp.trace(found, len(pairs))

    slopes = jax.grad(lead)(means) @ (space.regression.inverse @ space.means).T

    def margin(both: Candidates) -> Array:
        return jnp.sum(space.regression.kernel(both) * slopes, axis=1).reshape(2, -1).sum(axis=0)

    return swap_attributes(margin, lineup.signatures, space.regression.columns, top)


def _states(lineup: Lineup) -> Array:
    unsampled = jnp.where(lineup.described, 1 / (1 + lineup.counts), 0)
    few = jnp.where(lineup.described, 0, 1 / jnp.maximum(lineup.counts, 1))
    return jnp.column_stack([1 - unsampled, unsampled, 4 * unsampled * (1 - unsampled), few])


def _by_means(space: Space, sides: dict[str, Array], samples: Array) -> dict[str, Array]:
    """The cues that move with a class's own mean. Logs suit tails heavier than normal."""
    powers = jnp.hstack([samples**2, samples, jnp.ones_like(samples[:, :1])])
    return {
        **{name: unit_length(samples * view) @ sides[name] for name, view in _views(space).items()},
        **{name: jnp.log(jnp.maximum(powers @ sides[name], 0) + 0.01) for name in _DISTANCES},
        "class_length": sides["class_length"],
    }


def _views(space: Space) -> dict[str, Array]:
    """How each cosine stretches the directions."""
    return {
        "cosine": jnp.ones_like(space.miss),
        "wary_cosine": jax.lax.rsqrt(1 + space.miss),  # Discounts those in which predictions miss.
        "telling_cosine": jnp.sqrt(space.spread / (1 + space.spread)),  # In these, classes differ.
    }


def _sides(space: Space, means: Array, variances: Array) -> dict[str, Array]:
    """A column a class, so that a cosine or a distance is one product with the samples."""
    return {name: unit_length(means * view).T for name, view in _views(space).items()} | {
        "distance": _quadratic(means, 1 + variances),
        "wary_distance": _quadratic(means, 1 + variances + space.miss),
        "class_length": _log_mean_square(means),
    }


def _method_scores(space: Space, fitted: Fitted, signatures: Candidates, features: Array) -> Array:
    """In deviations of the sample's scores for the training classes, so that any scale serves."""
    samples, valid = fitted.preprocessing.samples(features), space.regression.valid
    scores = fitted.method.score(fitted.params, samples, signatures)
    usual, own = jnp.where(valid, scores[:, : len(valid)], 0), scores[:, len(valid) :]
    deviation = usual.std(axis=1, where=valid, keepdims=True)
    standard = (own - usual.mean(axis=1, where=valid, keepdims=True)) / deviation
    return jnp.clip(jnp.nan_to_num(standard), -10, 10)


def _quadratic(means: Array, variances: Array) -> Array:
    """[2r + 1, c] the factors of x², x and 1 in the mean squared Mahalanobis distance of x."""
    scaled = means / variances
    terms = 1 / variances, -2 * scaled, jnp.sum(means * scaled, axis=1)
    return jnp.column_stack(terms).T / means.shape[1]


def _log_mean_square(rows: Array) -> Array:
    return jnp.log(jnp.mean(rows**2, axis=1) + _TINY)


def _hubness(directions: Array, trained: Array) -> Array:
    """[c] a soft maximum of each class's cosines with the other trained classes."""
    others = trained & ~jnp.eye(len(directions), dtype=bool)
    return jax.nn.logsumexp(10 * directions @ directions.T, axis=1, where=others) / 10
