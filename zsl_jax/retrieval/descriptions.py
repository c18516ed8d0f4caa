"""Descriptions: a few attributes that are wanted or negated, the rest being unknown."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.core.candidates import Candidates
from zsl_jax.errors import InputError


@dataclasses.dataclass(frozen=True)
class Query:
    """What a query asks for. `parse_query` makes one.

    Attributes:
        present: the wanted attributes, as indices into their names.
        negated: the unwanted ones, likewise.
        ignored: a sentence on each part that was left out or respelt. Show them to the user.
    """

    present: tuple[int, ...]
    negated: tuple[int, ...]
    ignored: tuple[str, ...]


def query_candidates(queries: Sequence[Query], signatures: ArrayLike) -> Candidates:
    """Turns queries into candidates, on the scale of the training classes' attributes.

    A present attribute takes the scale's top. A negated one lies as far below its usual value as
    the top lies above it, and at most at the bottom: a mere zero would leave a rare attribute
    almost unchanged. The others are unknown.

    Args:
        queries: q results of `zsl_jax.words.parse_query`.
        signatures: [classes, k] the training classes' attributes.

    Returns:
        Raw candidates for `search`, with [q, k] attributes.
    """
    signatures = np.asarray(signatures, np.float64)
    width = signatures.shape[1]
    signs = np.zeros((len(queries), width), np.int8)
    for row, query in zip(signs, queries, strict=True):
        named = [*query.present, *query.negated]
        if not named or not all(0 <= column < width for column in named):
            raise InputError(f"A query must name some of the {width} attributes, but has {named}.")
        row[list(query.present)], row[list(query.negated)] = 1, -1
    return Candidates.of(on_scale(signs, signatures))


def on_scale(signs: np.ndarray, signatures: np.ndarray) -> np.ndarray:
    """Attribute values for [n, k] signs: positive if present, negative if negated, else zero."""
    known, values = ~np.isnan(signatures), np.nan_to_num(signatures)
    usual = values.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    bottom, top = values.min(initial=0), values.max(initial=0)
    negated = np.minimum(bottom, 2 * usual - top)
    return np.select([signs > 0, signs < 0], [top, negated], np.nan)


def dominant_attributes(confidences: ArrayLike, count: int = 20, seed: int = 0) -> np.ndarray:
    """Describes each sample by its most confident attributes, among its positive ones.

    Args:
        confidences: [n, k] each sample's attribute values. NaN counts as 0.
        count: the most attributes in a description.
        seed: chooses among equally confident attributes.

    Returns:
        [n, k] booleans, of which at most `count` in a row are true.

    Examples:
        >>> dominant_attributes([[0.9, 0.0, 0.4, 0.7]], count=2).tolist()
        [[True, False, False, True]]
    """
    if count < 1:
        raise InputError(f"A description needs at least one attribute, not {count}.")
    values = np.nan_to_num(np.asarray(confidences, np.float64))
    order = np.lexsort((np.random.default_rng(seed).random(values.shape), -values), axis=1)
    return (order.argsort(axis=1) < count) & (values > 0)
