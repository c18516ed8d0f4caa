"""The evidence that a sample is of a class, or of none, and the logits that weigh it."""

from typing import NamedTuple, Self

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
from zsl_jax.world.profiles import FaultProfiles
from zsl_jax.world.space import ClassEvidence, Space

# Model files store the weights in this order, so a change here needs an upgrade.
CLASS_CUES = (
    *("bias", "cosine", "wary_cosine", "distance", "wary_distance", "method_score"),
    *("hubness", "vagueness", "class_length", "sample_length", "oddness"),
    *("telling_cosine", "telling_length", "looseness"),
)
STATES = "sampled", "described", "both", "few_samples"
NONE_CUES = "best_cosine", "next_cosine", "best_wary_cosine", "next_wary_cosine"
_DISTANCES = "distance", "wary_distance"
_TINY = 1e-6


Scorer = Fitted | FaultProfiles | None


class Cues(NamedTuple):
    """A class's logit is Σ states·weights·cues, so its weights follow what is known of it."""

    of_classes: list[Array]  # each of CLASS_CUES, in a shape that broadcasts to [n, c]
    states: Array  # [c, STATES]
    of_none: Array  # [n, NONE_CUES]


class Weights(Struct):
    """How much each cue counts in a logit."""

    of_classes: Array  # [STATES, CLASS_CUES]
    of_none: Array  # [NONE_CUES]


class ClassTerms(NamedTuple):
    """The part of the cues that no sample changes. It costs the square of the classes."""

    means: Array  # [c, e]
    variances: Array
    hubness: Array  # [c]
    vagueness: Array
    sides: dict[str, Array]  # each class's side of the cues that follow from those Gaussians
    signatures: Candidates | None  # the training classes' and then these, ready for the method


class CueInputs(NamedTuple):
    """All that the cues need, beside the samples."""

    space: Space
    scorer: Scorer  # whose scores are the cue "method_score", in place of the space's own
    classes: ClassEvidence
    terms: ClassTerms

    @classmethod
    def of(cls, space: Space, scorer: Scorer, classes: ClassEvidence) -> Self:
        """Puts them on the device, and computes the terms."""
        space, scorer, classes = jax.device_put((space, scorer, classes))
        return cls(space, scorer, classes, class_terms(space, scorer, classes))


@jit(compiler_options=UNOPTIMISED)
def class_terms(space: Space, scorer: Scorer, classes: ClassEvidence) -> ClassTerms:
    """Computes each class's belief, and what follows from it."""
    means, variances = space.beliefs(classes)
    sides = _sides(space, means, variances)
    return ClassTerms(
        means=means,
        variances=variances,
        hubness=_hubness(sides["wary_cosine"].T, classes.trained),
        vagueness=jnp.log1p(variances).mean(axis=1),
        sides=sides,
        signatures=_for_scorer(space, scorer, classes.signatures)
        if isinstance(scorer, Fitted)
        else None,
    )


@precise
def cues(inputs: CueInputs, features: Array) -> Cues:
    """Computes the cues of [n, d] raw features."""
    space, _, classes, terms = inputs
    samples = space.samples(features)
    oddness = _log_mean_square(samples * jax.lax.rsqrt(1 + space.spread))[:, None]
    named, states = _by_means(space, terms.sides, samples), _states(classes)
    unsampled = states[:, STATES.index("described")]
    named |= {name: named[name] - oddness for name in _DISTANCES} | {
        "bias": jnp.ones((), samples.dtype),
        "method_score": unsampled * _method_scores(inputs, features, named["wary_cosine"]),
        "hubness": terms.hubness,
        "looseness": _looseness(classes),
        "vagueness": terms.vagueness,
        "sample_length": _log_mean_square(samples)[:, None],
        "oddness": oddness,
        "telling_length": _log_mean_square(samples * _views(space)["telling_cosine"])[:, None],
    }
    of_trained = [jnp.where(classes.trained, named[name], -1) for name in ("cosine", "wary_cosine")]
    of_none = jnp.hstack([jax.lax.top_k(each, 2)[0] for each in of_trained])
    return Cues([named[name] for name in CLASS_CUES], states, of_none)


@jit
def logits(inputs: CueInputs, weights: Weights, features: Array) -> Array:
    """[n, c + 1] the classes' logits with their priors, and last a stranger's without its own."""
    found = cues(inputs, features)
    by_cue = (found.states @ weights.of_classes).T
    of_classes = sum(cue * weight for cue, weight in zip(found.of_classes, by_cue, strict=True))
    return jnp.column_stack(
        [of_classes + inputs.classes.log_prior, found.of_none @ weights.of_none]
    )


@jit(static_argnames="top")
def deciding_attributes(
    inputs: CueInputs, weights: Weights, features: Array, pairs: Array, top: int
) -> tuple[Array, Array, Array]:
    """The attributes behind each sample's lead of one row over another, of [n, 2] such pairs.

    Swapping an attribute moves each class's mean as the regression predicts, and that costs the
    world's own logits some of their lead.
    """
    space, rows = inputs.space, pairs.T.ravel()
    samples, classes = space.samples(features), jax.tree.map(lambda x: x[rows], inputs.classes)
    means, variances = inputs.terms.means[rows], inputs.terms.variances[rows]
    by_cue = _states(classes) @ weights.of_classes

    def lead(means: Array) -> Array:
        moved = _by_means(space, _sides(space, means, variances), samples)
        found = sum(cue * by_cue[:, CLASS_CUES.index(name)] for name, cue in moved.items())
        return jnp.trace(found) - jnp.trace(found, len(pairs))

    slopes = jax.grad(lead)(means) @ (space.regression.inverse @ space.means).T

    def margin(both: Candidates) -> Array:
        return jnp.sum(space.regression.kernel(both) * slopes, axis=1).reshape(2, -1).sum(axis=0)

    return swap_attributes(margin, classes.signatures, space.regression.columns, top)


def _looseness(classes: ClassEvidence) -> Array:
    """[c] the log of how widely a class's samples scatter, beside those of a trained class."""
    counts = jnp.maximum(classes.counts, 1)
    scatter = jnp.maximum(classes.counts - jnp.sum(classes.sums**2, axis=1) / counts, 0)
    logs = jnp.log(scatter / jnp.maximum(counts - 1, 1) + _TINY)
    usual = jnp.exp(logs.mean(where=classes.trained))
    return jnp.log((scatter / usual + 1) / counts)


def _states(classes: ClassEvidence) -> Array:
    unsampled = jnp.where(classes.described, 1 / (1 + classes.counts), 0)
    few = jnp.where(classes.described, 0, 1 / jnp.maximum(classes.counts, 1))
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
        # It discounts the directions in which predictions miss.
        "wary_cosine": jax.lax.rsqrt(1 + space.caution * space.miss),
        "telling_cosine": jnp.sqrt(space.spread / (1 + space.spread)),  # In these, classes differ.
    }


def _sides(space: Space, means: Array, variances: Array) -> dict[str, Array]:
    """A column a class, so that a cosine or a distance is one product with the samples."""
    return {name: unit_length(means * view).T for name, view in _views(space).items()} | {
        "distance": _quadratic(means, 1 + variances),
        "wary_distance": _quadratic(means, 1 + variances + space.miss),
        "class_length": _log_mean_square(means),
    }


def _for_scorer(space: Space, scorer: Fitted, signatures: Candidates) -> Candidates:
    regression = space.regression
    known, valid = jnp.ones_like(regression.signatures, bool), regression.valid
    training = Candidates(attributes=regression.signatures, known=known, seen=valid, valid=valid)
    both = jax.tree.map(lambda *rows: jnp.concatenate(rows), training, signatures)
    both = scorer.preprocessing.candidates(both)
    if scores_by_embeddings(method := innermost(scorer.method)):
        return both.replace(trained=method.train_for(scorer.params, both))
    return both


def _method_scores(inputs: CueInputs, features: Array, wary_cosines: Array) -> Array:
    """[n, c] in deviations of the sample's scores for the training classes, so any scale serves.

    Without a scorer they are those of `Prototypes`: the wary cosine, less a penalty for hubs.
    """
    space, scorer, classes, terms = inputs
    if isinstance(scorer, FaultProfiles):
        usual = own = scorer.scores(space.regression.blend(classes.signatures)[0], features)
        valid = classes.trained
    elif scorer is None or terms.signatures is None:
        usual = own = wary_cosines - space.hub_penalty * terms.hubness
        valid = classes.trained
    else:
        samples, valid = scorer.preprocessing.samples(features), space.regression.valid
        scores = scorer.method.score(scorer.params, samples, terms.signatures)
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
