"""What an inbox shows without any label: where its samples vary, and which lie near which."""

import dataclasses
import functools
from typing import Self

import numpy as np
import scipy

from zsl_jax.data.rows import batches, unit_rows

_MOST_COMPONENTS, _MOST_ROWS = 128, 2000  # and the rows from which they are found
_CLUSTER = 5  # Ward's clusters of this mean size seldom mix classes.
_SPHERE = 0.3
_NEIGHBOURS, _ONWARD, _STEPS = 7, 0.9, 20


@dataclasses.dataclass(frozen=True)
class Neighbourhood:
    """The inbox as a graph in which each sample is linked to its nearest.

    Attributes:
        basis: [d, r] its principal directions.
        components: [n, r] its samples in those.
        whitening: [r, r] evens out the scatter within small clusters, which is mostly noise.
        neighbours: [n, k] each sample's nearest, itself included.
    """

    basis: np.ndarray
    components: np.ndarray
    whitening: np.ndarray
    neighbours: np.ndarray

    @classmethod
    def of(cls, centred: np.ndarray) -> Self:
        """Studies an inbox whose features have mean zero."""
        some = np.random.default_rng(0).permutation(centred)[:_MOST_ROWS]
        rank = min(_MOST_COMPONENTS, len(centred) // 3)
        basis = np.linalg.svd(some, full_matrices=False)[2][:rank].T
        components = centred @ basis
        tree = scipy.cluster.hierarchy.ward(unit_rows(components))
        clusters = scipy.cluster.hierarchy.fcluster(tree, len(centred) // _CLUSTER, "maxclust") - 1
        whitening = whitening_within(components, np.eye(clusters.max() + 1, dtype="f")[clusters])
        points = unit_rows(components @ whitening)
        return cls(basis, components, whitening, _nearest(points, points).astype(np.int32))

    def links(self, components: np.ndarray) -> scipy.sparse.csr_array:
        """[m, n] how any samples are tied to the inbox's. Each row adds up to 1."""
        points = unit_rows(components @ self.whitening)
        links = self._links(points, _nearest(points, self._points))
        return scipy.sparse.diags_array(1 / links.sum(axis=1)) @ links

    def spread(self, seeds: np.ndarray) -> np.ndarray:
        """Lets [n, c] masses flow along the links, fading as they go (Zhou et al. 2004)."""
        masses = seeds
        for _ in range(_STEPS):
            masses = seeds + _ONWARD * (self._graph @ masses)
        return masses

    @functools.cached_property
    def _points(self) -> np.ndarray:
        return unit_rows(self.components @ self.whitening)

    @functools.cached_property
    def _graph(self) -> scipy.sparse.csr_array:
        links = self._links(self._points, self.neighbours)
        links.setdiag(0)
        links = links + links.T
        scale = scipy.sparse.diags_array(links.sum(axis=1) ** -0.5)
        return (scale @ links @ scale).astype(np.float32)

    def _links(self, points: np.ndarray, neighbours: np.ndarray) -> scipy.sparse.csr_array:
        cosines = np.einsum("mr,mkr->mk", points, self._points[neighbours])
        rows = np.arange(len(points)).repeat(neighbours.shape[1])
        entries = np.maximum(cosines, 0.01).ravel() ** 3, (rows, neighbours.ravel())
        return scipy.sparse.csr_array(entries, (len(points), len(self._points)))


def whitening_within(rows: np.ndarray, memberships: np.ndarray) -> np.ndarray:
    """[r, r] whitens the scatter within groups, given [n, groups] shares of membership."""
    sizes, sums = memberships.sum(axis=0), memberships.T @ rows
    within = (rows.T * memberships.sum(axis=1)) @ rows - (sums.T / (sizes + 1e-9)) @ sums
    values, directions = np.linalg.eigh(within.astype(float))
    values = (1 - _SPHERE) * np.maximum(values, 0) + _SPHERE * np.abs(values).mean() + 1e-12
    return (directions / np.sqrt(values)).astype(np.float32)


def _nearest(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    parts = (block @ others.T for _, block in batches(points, len(others)))
    return np.vstack([np.argpartition(-own, _NEIGHBOURS)[:, : _NEIGHBOURS + 1] for own in parts])
