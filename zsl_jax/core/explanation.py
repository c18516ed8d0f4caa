"""The attributes that speak for a prediction against the runner-up."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zsl_jax.compiling import jit
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.column_scale import ColumnScale, scaled
from zsl_jax.core.fitted import Fitted
from zsl_jax.core.wrappers.wrapper import scores_by_embeddings, unwrapped
from zsl_jax.errors import InputError

BATCH = 256
# Each attribute tried costs an embedding of both classes, so only the most different are.
_TRIED = 64


class Explanation(NamedTuple):
    """A row a sample, the strongest attribute first. Spare places hold −1, 0 and false.

    Attributes:
        attributes: [n, top] columns of the signatures.
        weights: [n, top] how much each favours the prediction, in units of the method's score.
        present: [n, top] whether the prediction has more of it than the runner-up.
    """

    attributes: np.ndarray
    weights: np.ndarray
    present: np.ndarray


def explain(fitted: Fitted, features: Any, candidates: Candidates, top: int = 3) -> Explanation:
    """The attributes that most favour each sample's prediction over its runner-up.

    An attribute's weight is half the margin lost when the two classes swap their values of it.
    For a score that is linear in the attributes, the weights of all attributes add up to the
    margin. An attribute that is unknown for either class gets none. Of a transductive score, only
    the wrapped method's part is explained. A method that overrides `score` is refused.

    Args:
        fitted: a fitted method, such as `Sweep.fitted`.
        features: [n, d] raw features.
        candidates: the classes to choose among, with raw [c, k] signatures.
        top: how many attributes to give for each sample.

    Returns:
        The `attributes`, their `weights` and whether they are `present`, each [n, top].
    """
    if top < 1:
        raise InputError(f"top must be at least 1, not {top}.")
    if not scores_by_embeddings(method := unwrapped(fitted.method)):
        raise InputError(
            f"{type(method).__name__} has a score of its own, which cannot be explained. Define "
            "embed_samples, embed_candidates and compare instead."
        )
    decision = fitted.decide(features, candidates)
    pairs = np.column_stack([decision.predicted, decision.runner_up])
    return explain_pairs(fitted, features, candidates, pairs, top)


def explain_pairs(
    fitted: Fitted, features: Any, candidates: Candidates, pairs: np.ndarray, top: int
) -> Explanation:
    """As `explain`, for each sample's given [n, 2] pair. A score of its own has no attributes."""
    if not scores_by_embeddings(unwrapped(fitted.method)):
        weights = np.zeros((len(pairs), top))
        return Explanation(np.full(weights.shape, -1), weights, weights > 0)
    kernel = functools.partial(_explain, *jax.device_put((fitted, candidates)), top=top)
    return Explanation(*fitted.in_batches(kernel, BATCH, features, pairs))


def swap_attributes(
    margin: Callable[[Candidates], Array], both: Candidates, columns: ColumnScale | None, top: int
) -> tuple[Array, Array, Array]:
    """The fields of an `Explanation`, for any way of deciding.

    Args:
        margin: maps candidates like `both` to the [n] leads of the predictions over their rivals.
        both: the raw signatures of n predictions, and then of their n rivals.
        columns: the table's scale, by which the most different attributes are found.
    """
    width = both.attributes.shape[1]
    values = both.attributes.reshape(2, -1, width)
    differ = both.known.reshape(values.shape).all(axis=0) & (values[0] != values[1])
    if columns is not None:  # A text vector's values mean nothing to a reader.
        differ &= jnp.arange(width) < columns.num_attributes
    own, rival = scaled(columns, both).attributes.reshape(values.shape)
    difference = jnp.where(differ, own - rival, 0)
    gaps, tried = jax.lax.top_k(jnp.abs(difference), min(width, max(top, _TRIED)))

    def after(swapped: Array) -> Array:
        changed = jnp.where(jnp.arange(width) == swapped[:, None], values[::-1], values)
        return margin(both.replace(attributes=changed.reshape(-1, width)))

    margins = jax.lax.map(after, jnp.pad(tried.T, ((1, 0), (0, 0)), constant_values=-1))
    weights = jnp.where(gaps > 0, (margins[0] - margins[1:]).T / 2, 0)
    spare = (0, 0), (0, max(0, top - width))
    weights, places = jax.lax.top_k(jnp.pad(weights, spare), top)
    chosen, speaks = jnp.take_along_axis(jnp.pad(tried, spare), places, axis=1), weights > 0
    present = jnp.take_along_axis(difference, chosen, axis=1) > 0
    return jnp.where(speaks, chosen, -1), jnp.where(speaks, weights, 0), speaks & present


@jit(static_argnames="top")
def _explain(
    fitted: Fitted, candidates: Candidates, features: Array, pairs: Array, top: int
) -> tuple[Array, Array, Array]:
    method, params, preprocessing = fitted.method, fitted.params, fitted.preprocessing
    samples = method.embed_samples(params, preprocessing.samples(features))

    def margin(both: Candidates) -> Array:
        embedded = method.embed_candidates(params, preprocessing.candidates(both))
        embedded = embedded.reshape(2, len(pairs), *embedded.shape[1:])
        scores = jax.vmap(method.compare, (0, 1))(samples[:, None], embedded)[:, 0]
        return scores[:, 0] - scores[:, 1]

    both = jax.tree.map(lambda array: array[pairs.T.ravel()], candidates)
    return swap_attributes(margin, both, preprocessing.columns, top)
