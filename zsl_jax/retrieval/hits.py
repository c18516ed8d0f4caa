"""Hit rates: how often a sample and its own description find each other (LIAD, Eq. 16-17)."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.core.candidates import Candidates
from zsl_jax.core.fitted import Fitted
from zsl_jax.errors import InputError

RANKS = (1, 5, 10, 20, 50)
_CHUNK_VALUES = 1 << 25


class Standing(NamedTuple):
    """Where each query's own item stands in the gallery."""

    better: Any  # how many items score higher
    tied: Any  # how many score the same, itself included

    @classmethod
    def of(cls, scores: Any, own: Any) -> "Standing":
        """From [queries, items] scores and each query's own item. Takes NumPy or JAX arrays."""
        mark = scores[np.arange(len(own)), own][:, None]
        return cls((scores > mark).sum(axis=1), (scores == mark).sum(axis=1))

    def hit_rates(self, labels: ArrayLike, ranks: Sequence[int] = RANKS) -> dict[int, float]:
        """The class-averaged hit rate at each rank: its mean over all orders of tied items."""
        better, tied = np.asarray(self.better), np.asarray(self.tied)
        return {rank: _class_mean(np.clip((rank - better) / tied, 0, 1), labels) for rank in ranks}


@dataclasses.dataclass(frozen=True)
class HitRates:
    """The answer of `hit_rates`. Rates are fractions, averaged over the classes.

    Attributes:
        a2i: by rank r, how often a description has its own image among its r best.
        i2a: by rank r, how often an image has its own description among its r best.
        chance: by rank, the rate of a random order.
        top_hit_accuracy: how often an image's best description is one of its own class.
    """

    a2i: dict[int, float]
    i2a: dict[int, float]
    chance: dict[int, float]
    top_hit_accuracy: float


def hit_rates(
    fitted: Fitted,
    features: Any,
    descriptions: Candidates,
    labels: ArrayLike,
    *,
    rows: ArrayLike | None = None,
    ranks: Sequence[int] = RANKS,
) -> HitRates:
    """Measures how often a gallery's samples and their own descriptions find each other.

    Args:
        fitted: a fitted method, such as `Sweep.fitted`.
        features: [n, d] raw features, which are read into memory.
        descriptions: raw candidates with [n, k] attributes, a row for each sample.
        labels: [n] each sample's class.
        rows: the samples that ask, as indices or an [n] mask; by default all. The rest only crowd
            the gallery.
        ranks: the ranks at which to count hits.

    Returns:
        The hit rates in both directions, by rank.
    """
    labels = np.asarray(labels)
    rows = np.arange(len(labels))[slice(None) if rows is None else np.asarray(rows)]
    if not len(rows):
        raise InputError("The gallery is empty, or none of its items is a query.")
    if not len(features) == len(descriptions.valid) == len(labels):
        raise InputError(
            f"There are {len(features)} samples, {len(descriptions.valid)} descriptions and "
            f"{len(labels)} labels. Each sample needs one of each."
        )
    # Equal rows are scored once, since rounding could otherwise break their tie.
    features = np.asarray(features)
    images, image_of = distinct(features)
    texts, text_of = distinct(np.hstack([descriptions.attributes, descriptions.known]))

    def score(samples: np.ndarray, described: np.ndarray) -> np.ndarray:
        scores = fitted.score(features[samples], jax.tree.map(lambda x: x[described], descriptions))
        if np.isnan(scores).any():
            raise InputError("Some scores are NaN. Check the features and the descriptions.")
        return scores

    parts = []
    for own in np.array_split(rows, math.ceil(len(rows) * len(labels) / _CHUNK_VALUES)):
        to_images, to_texts = score(images, own)[image_of].T, score(own, texts)[:, text_of]
        top = to_texts == to_texts.max(axis=1, keepdims=True)
        right = (top & (labels == labels[own, None])).sum(axis=1) / top.sum(axis=1)
        parts.append((Standing.of(to_images, own), Standing.of(to_texts, own), right))
    a2i, i2a, right = jax.tree.map(lambda *arrays: np.concatenate(arrays), *parts)
    return HitRates(
        a2i.hit_rates(labels[rows], ranks),
        i2a.hit_rates(labels[rows], ranks),
        {rank: min(1.0, rank / len(labels)) for rank in ranks},
        _class_mean(right, labels[rows]),
    )


def distinct(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The index of one copy of each distinct row, and each row's place among those."""
    matrix = np.ascontiguousarray(matrix)
    rows = matrix.view(np.dtype((np.void, matrix[0].nbytes))).ravel()
    return np.unique(rows, return_index=True, return_inverse=True)[1:]


def _class_mean(values: np.ndarray, labels: ArrayLike) -> float:
    classes = np.unique(labels, return_inverse=True)[1]
    return float(np.mean(np.bincount(classes, values) / np.bincount(classes)))
