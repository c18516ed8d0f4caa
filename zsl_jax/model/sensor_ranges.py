"""Telling a sensor that is broken or missing from one that shows something new."""

import dataclasses
import itertools
import math
from collections.abc import Sequence

import numpy as np

from zsl_jax.data.dataset import Dataset
from zsl_jax.data.refusals import Refusal
from zsl_jax.data.rows import Matrix, batches
from zsl_jax.data.samples import Samples
from zsl_jax.io.tables.samples import MISSING_CODES
from zsl_jax.model.windowing import Windowed, readings_of

_SPIKES = 0.01
_ROUNDING, _TINY = 1e-6, 1e-30
_REACH = 1.5  # times its range, that a sound reading may lie outside that range
_DEAD_REACH = 0.25  # A reading of exactly 0 is suspect much sooner than any other.


@dataclasses.dataclass(frozen=True)
class SensorRanges:
    """What each named feature has read, in its own units.

    Attributes:
        low, high: [d] over the training samples, less each class's few most extreme readings.
        taught, readings: the label and the readings of each taught row that lay further out.
        windows: the features of those rows' windows, if the model judges windows.
    """

    low: np.ndarray
    high: np.ndarray
    taught: tuple[str, ...] = ()
    readings: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros((0, 0)))
    windows: np.ndarray | None = None

    @classmethod
    def of(cls, samples: Dataset) -> "SensorRanges":
        """Measures them. The unlabelled samples count as one class."""
        readings, labels = samples.features, samples.labels
        bounds = np.array([_bounds(readings[labels == label]) for label in np.unique(labels)])
        (lowest, low, _, _), (_, _, high, highest) = bounds.min(axis=0), bounds.max(axis=0)
        is_flag = low == high  # What it reads only now and then is then no spike.
        return cls(np.where(is_flag, lowest, low), np.where(is_flag, highest, high))

    def learning(self, lesson: Samples, labels: Sequence[str]) -> "SensorRanges":
        """A copy that keeps those rows of a lesson that lie out of range."""
        is_far = lesson.has_fault()
        if not is_far.any():
            return self
        far = lesson.select(is_far)
        changed = dataclasses.replace(
            self,
            taught=(*self.taught, *itertools.compress(labels, is_far)),
            readings=np.array([*self.readings, *np.asarray(readings_of(far))]),
        )
        if not isinstance(far, Windowed):
            return changed
        earlier = [] if self.windows is None else [self.windows]
        return dataclasses.replace(changed, windows=np.vstack([*earlier, np.asarray(far.features)]))

    @property
    def taught_features(self) -> np.ndarray:
        """What the model was taught of each of those rows."""
        return self.readings if self.windows is None else self.windows

    def select(self, kept: np.ndarray) -> "SensorRanges":
        """A copy with the taught rows of a mask."""
        return dataclasses.replace(
            self,
            taught=tuple(itertools.compress(self.taught, kept)),
            readings=self.readings[kept],
            windows=None if self.windows is None else self.windows[kept],
        )

    def widened(self, names: Sequence[str]) -> "SensorRanges":
        """The ranges that reach to the taught samples of these classes."""
        own = self.readings[np.isin(self.taught, names)]
        rows = np.array([self.low, self.high, *own])
        return SensorRanges(rows.min(axis=0), rows.max(axis=0))

    def faults(self, measured: Matrix, names: Sequence[str]) -> list[Refusal | None]:
        """For each sample, which of its readings are missing or broken; None if none is."""
        # Of a sensor that never varied, any other reading is news that no answer takes in.
        width = np.maximum(self.high - self.low, _ROUNDING * np.abs(self.high) + _TINY)
        found: list[Refusal | None] = [None] * len(measured)
        for start, block in batches(measured):
            outside = np.maximum(self.low - block, block - self.high) / width
            missing = np.isnan(block) | (np.isin(block, MISSING_CODES) & (outside > 0))
            broken = outside > np.where(block == 0, _DEAD_REACH, _REACH)
            for row in np.flatnonzero((broken | missing).any(axis=1)):
                faulty = tuple(itertools.compress(names, broken[row] | missing[row]))
                found[start + row] = Refusal(
                    "missing reading" if missing[row].any() else "broken reading", faulty
                )
        return found


def _bounds(readings: np.ndarray) -> np.ndarray:
    """[4, d] each feature's lowest reading, the same less its spikes, and then its highest two."""
    spikes = min(math.ceil(_SPIKES * len(readings)), (len(readings) - 1) // 2)
    return np.sort(readings, axis=0)[[0, spikes, -1 - spikes, -1]]
