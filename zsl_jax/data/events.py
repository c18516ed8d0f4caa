"""Events, which are the units of evidence: a trigger's frames, a run's rows, a photo's copies."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from zsl_jax.data.rows import Matrix, batches, rows_by_class, unit_rows

SAME = 0.25  # Within this share of a near-copy's limit, it is the very sample, saved again.
_PAIRS = 4000
_SHARES = 0.25, 0.6, 0.9  # the quantiles of their distances that are matched
_BLOCK = 2000  # Copies lie near one another in a file, so a large class is searched in blocks.
_BY_CHANCE = 0.002  # The share of independent samples that may be taken for a copy.
_FARTHEST = 1 / 3  # of the usual squared distance
_ROUNDING = 1e-10


@dataclasses.dataclass(frozen=True)
class Spacing:
    """How far apart two independent samples of one class lie, at unit length.

    Their squared distance is taken to have a gamma distribution. By default only equal samples
    are copies.
    """

    mean: float = 0.0
    shape: float = 1.0

    @classmethod
    def of(cls, features: Matrix, labels: np.ndarray) -> "Spacing":
        """Measures the distances within classes, each of which counts once.

        Copies widen the spread of the smaller distances, and a class's several looks that of the
        larger ones, so the narrower of the two counts.
        """
        random, order = np.random.default_rng(0), np.argsort(labels, kind="stable")
        first = random.choice(rows_by_class(labels, 10 * _PAIRS), _PAIRS)
        starts = labels[order].searchsorted(labels[first])
        second = order[starts + random.integers(np.bincount(labels)[labels[first]])]
        gaps = unit_rows(features[first]) - unit_rows(features[second])
        if not (squares := np.sum(gaps**2, axis=1)[first != second]).any():
            return cls()
        found, shapes = np.quantile(squares[squares > 0], _SHARES), np.geomspace(0.5, 500, 100)
        expected = scipy.special.gammaincinv(shapes[:, None], _SHARES)
        best = np.abs(np.diff(np.log(expected / found))).argmin(axis=0).max()
        return cls(float(found[1] / expected[best, 1] * shapes[best]), float(shapes[best]))

    def limit(self, rivals: float) -> float:
        """The squared distance within which a sample is a copy of one of so many of its class."""
        share = scipy.special.gammaincinv(self.shape, _BY_CHANCE / max(rivals, 20)) / self.shape
        return max(self.mean * min(share, _FARTHEST), _ROUNDING)


def event_numbers(
    features: Matrix, labels: ArrayLike, named: Iterable[str] | None, spacing: Spacing
) -> np.ndarray:
    """Equal for samples that share a `named` event, or are near-copies with the same label."""
    links = [np.column_stack([np.arange(len(features)), first_of_event(named, len(features))])]
    classes = np.unique(np.asarray(labels), return_inverse=True)[1]
    for own in np.split(np.argsort(classes, kind="stable"), np.bincount(classes).cumsum()[:-1]):
        # Blocks overlap by a sample, so that a long run of copies is one event.
        for start in range(0, len(own) - 1, _BLOCK - 1):
            rows = own[start : start + _BLOCK]
            unit = unit_rows(features[rows])
            groups = _components(2 - 2 * unit @ unit.T < spacing.limit(len(rows)))
            firsts = np.unique(groups, return_index=True)[1]
            links.append(np.column_stack([rows, rows[firsts[groups]]]))
    pairs = np.concatenate(links)
    return _components(scipy.sparse.coo_array((np.ones(len(pairs)), pairs.T), (len(features),) * 2))


def _components(graph: Any) -> np.ndarray:
    linked = scipy.sparse.csr_array(graph)
    return scipy.sparse.csgraph.connected_components(linked, directed=False)[1]


def first_of_event(named: Iterable[str] | None, count: int) -> np.ndarray:
    """For each sample, the first of its event. One without a name is an event of its own."""
    first: dict[str, int] = {}
    names = [""] * count if named is None else named
    return np.array(
        [first.setdefault(name, row) if name else row for row, name in enumerate(names)]
    )


def nearest(features: Matrix, known: np.ndarray, limit: float) -> np.ndarray:
    """Each sample's nearest `known` row, or −1 where none is within the squared distance."""
    if not len(known):
        return np.full(len(features), -1)
    known, width = unit_rows(known), max(known.shape)
    cosines = (unit_rows(block) @ known.T for _, block in batches(features, width))
    rows = [np.where(2 - 2 * own.max(axis=1) < limit, own.argmax(axis=1), -1) for own in cosines]
    return np.concatenate(rows)
