"""Telling a sensor that is broken or missing from one that shows something new."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from zsl_jax.data.dataset import Dataset
from zsl_jax.data.rows import Matrix, batches
from zsl_jax.data.tables.samples import MISSING_CODES

_LEAST_REACH = 1.5
_DEAD_REACH = 0.25  # A reading of exactly 0 is suspect much sooner than any other.


@dataclasses.dataclass(frozen=True)
class Ranges:
    """What each named feature has read, in its own units.

    Attributes:
        low, high: [d] over all labelled samples.
        reach: how many times its range a sound reading may lie outside that range.
    """

    low: np.ndarray
    high: np.ndarray
    reach: float = _LEAST_REACH

    @classmethod
    def of(cls, training: Dataset) -> "Ranges":
        """A new class may stray twice as far as any seen class does from all the others."""
        lows = np.full((len(training.class_names), training.features.shape[1]), np.inf)
        highs = -lows
        for start, block in batches(training.features):
            labels = training.labels[start : start + len(block)]
            np.minimum.at(lows, labels, block)
            np.maximum.at(highs, labels, block)
        (low, next_low), (next_high, high) = np.sort(lows, 0)[:2], np.sort(highs, 0)[-2:]
        beyond, width = np.maximum(next_low - low, high - next_high), next_high - next_low
        strayed = np.max(beyond[width > 0] / width[width > 0], initial=0)
        return cls(low, high, max(_LEAST_REACH, 2 * float(strayed)))

    def including(self, rows: np.ndarray) -> "Ranges":
        """With the readings of more labelled samples."""
        low, high = np.minimum(self.low, rows.min(axis=0)), np.maximum(self.high, rows.max(axis=0))
        return dataclasses.replace(self, low=low, high=high)

    def faults(self, measured: Matrix, names: Sequence[str]) -> list[str]:
        """For each sample, which of its readings are missing or broken; "" if none is."""
        # A feature that never varied has no part in any answer.
        width = np.where(self.high > self.low, self.high - self.low, np.inf)
        found = [""] * len(measured)
        for start, block in batches(measured):
            outside = np.maximum(self.low - block, block - self.high) / width
            missing = np.isnan(block) | (np.isin(block, MISSING_CODES) & (outside > 0))
            broken = outside > np.where(block == 0, _DEAD_REACH, self.reach)
            for kind, cells in (("broken", broken), ("missing", missing)):
                for row in np.flatnonzero(cells.any(axis=1)):
                    faulty = np.flatnonzero(broken[row] | missing[row])
                    found[start + row] = f"{kind} reading: {', '.join(names[c] for c in faulty)}"
        return found
