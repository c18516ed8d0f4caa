"""Clusters of unlabelled samples, by the cosine in a world's space."""

from typing import NamedTuple, Self

import numpy as np
import scipy

from zsl_jax.data.rows import Matrix, batches, unit_rows
from zsl_jax.world.space import Space

# Ward's heights, from parts of a class to a whole one. They are for photos, whose noise is this
# share of their variance. Where classes are tighter, all gaps are stretched to match.
_HEIGHTS = 1.15, 1.5, 2.0
_USUAL_NOISE = 0.5
_LARGE = 40  # Larger clusters merge as if of this size, or a common class would fall apart.
_SHARPNESS = 30
_OUTSIDE = 0.65  # A sample with this gap to every cluster is as likely to be in none.


class ClusterSpace(NamedTuple):
    """A world's space, in which a gap is 1 less a cosine."""

    shift: np.ndarray
    projection: np.ndarray
    stretch: float

    @classmethod
    def of(cls, space: Space) -> Self:
        noise = 1 / (1 + float(np.mean(space.spread)))
        stretch = max(1.0, _USUAL_NOISE / noise)
        return cls(np.asarray(space.shift), np.asarray(space.projection), stretch)

    def points(self, features: Matrix) -> np.ndarray:
        """[n, r] the samples in this space, at unit length."""
        parts = [(unit_rows(rows) - self.shift) @ self.projection for _, rows in batches(features)]
        return unit_rows(np.concatenate(parts)).astype(np.float32)

    def gaps(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The gap of each pair: about 1 between unrelated points, and never much more."""
        gaps = 1 - points @ others.T
        return gaps if self.stretch == 1 else np.minimum(self.stretch * gaps, np.maximum(gaps, 1))

    def cluster(self, points: np.ndarray) -> np.ndarray:
        """[3, n] each point's cluster at three heights of Ward's tree, the finest first."""
        gaps = scipy.spatial.distance.squareform(1 - points @ points.T, checks=False)
        tree = scipy.cluster.hierarchy.ward(np.sqrt(2 * self.stretch * np.maximum(gaps, 0)))
        sizes = np.append(np.ones(len(points)), tree[:, 3])[tree[:, :2].astype(int)]
        tree[:, 2] *= np.sqrt(np.minimum(1, _LARGE * np.sum(1 / sizes, axis=1) / 4))
        cuts = [scipy.cluster.hierarchy.fcluster(tree, height, "distance") for height in _HEIGHTS]
        return np.array(cuts) - 1

    def memberships(self, points: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """[n, k] probabilities. What they lack of 1 is that of being in no cluster."""
        gaps = np.pad(self.gaps(points, centres), ((0, 0), (0, 1)), constant_values=_OUTSIDE)
        return scipy.special.softmax(-_SHARPNESS * gaps, axis=1)[:, :-1]


def means(rows: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """[k, width] the mean of each cluster's rows."""
    shares = (1 / np.bincount(clusters))[clusters].astype(rows.dtype)
    return scipy.sparse.csr_array((shares, (clusters, np.arange(len(rows))))) @ rows


def centres(points: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """[k, r] each cluster's mean direction."""
    return unit_rows(means(points, clusters)).astype(np.float32)
