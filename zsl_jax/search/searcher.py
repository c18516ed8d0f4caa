"""The probability that a sample has each attribute."""

import dataclasses

import numpy as np

from zsl_jax.data.rows import Matrix, batches, unit_rows

_USUAL_SPREAD = 0.02  # Of photo-text cosines, where no training photo tells.


@dataclasses.dataclass(frozen=True)
class Searcher:
    """A linear map from features at unit length to each attribute's log-odds.

    A measurement's log-odds are those of lying above the seen classes' median.

    Attributes:
        mean: [d] of the training features.
        projection, offset: [d, k] and [k]. A column of zeros is an attribute that was not learnt.
        slope: [k] how fast a measurement's log-odds fall as the bound rises in rank.
        spread, rest: [d, r] and []: the features' covariance is near spread·spreadᵀ + rest·I.
    """

    mean: np.ndarray
    projection: np.ndarray
    offset: np.ndarray
    slope: np.ndarray
    spread: np.ndarray
    rest: np.ndarray

    @classmethod
    def untrained(cls, width: int, attributes: int) -> "Searcher":
        """It has learnt none of the attributes."""
        projection, zeros = np.zeros((width, attributes)), np.zeros(attributes)
        spread, rest = np.zeros((width, 0)), np.array(_USUAL_SPREAD**2)
        return cls(np.zeros(width), projection, zeros, zeros, spread, rest)

    @property
    def learnt(self) -> np.ndarray:
        return np.count_nonzero(self.projection, axis=0) > 0

    def log_odds(self, features: Matrix, attributes: np.ndarray | slice) -> np.ndarray:
        """[n, attributes]. Sums are in float64, so that a sample's do not depend on its batch."""
        values = self._along(features, self.projection[:, attributes]) + self.offset[attributes]
        return values.astype(np.float32)

    def deviations(self, features: Matrix, direction: np.ndarray) -> np.ndarray:
        """[n] how far along a direction each sample lies, in the training samples' deviations."""
        variance = np.sum((direction @ self.spread) ** 2) + self.rest * direction @ direction
        return self._along(features, direction[:, None])[:, 0] / np.sqrt(variance or 1)

    def _along(self, features: Matrix, directions: np.ndarray) -> np.ndarray:
        parts = [(unit_rows(block) - self.mean) @ directions for _, block in batches(features)]
        return np.concatenate(parts)
