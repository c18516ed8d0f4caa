"""Telling a sensor that is broken or missing from one that shows something new."""

import dataclasses
import itertools
import math
from collections.abc import Sequence

import numpy as np

from zsl_jax.data.dataset import Dataset
from zsl_jax.data.refusals import Refusal
from zsl_jax.data.rows import Matrix, batches
from zsl_jax.io.tables.samples import MISSING_CODES

_SPIKES = 0.01
_LEAST_REACH = 1.5
_DEAD_REACH = 0.25  # A reading of exactly 0 is suspect much sooner than any other.


@dataclasses.dataclass(frozen=True)
class SensorRanges:
    """What each named feature has read, in its own units.

    Attributes:
        low, high: [d] over the training samples, less each class's few most extreme readings.
        reach: how many times its range a sound reading may lie outside that range.
        taught, readings: the label and the readings of each taught sample that lay further out.
    """

    low: np.ndarray
    high: np.ndarray
    reach: float = _LEAST_REACH
    taught: tuple[str, ...] = ()
    readings: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros((0, 0)))

    @classmethod
    def of(cls, training: Dataset) -> "SensorRanges":
        """Measures them. A new class may stray twice as far as a seen one does from the rest."""
        rows = (np.flatnonzero(training.labels == own) for own in range(len(training.class_names)))
        lows, highs = zip(*(_without_spikes(training.features[own]) for own in rows), strict=True)
        (low, next_low), (next_high, high) = np.sort(lows, 0)[:2], np.sort(highs, 0)[-2:]
        beyond, width = np.maximum(next_low - low, high - next_high), next_high - next_low
        strayed = np.max(beyond[width > 0] / width[width > 0], initial=0)
        return cls(low, high, max(_LEAST_REACH, 2 * float(strayed)))

    @classmethod
    def around(cls, readings: Matrix) -> "SensorRanges":
        """Measures them on samples whose classes are too few, or not known."""
        return cls(*_without_spikes(np.asarray(readings)))

    def add(self, labels: Sequence[str], readings: np.ndarray) -> "SensorRanges":
        """A copy with more taught samples."""
        rows = np.array([*self.readings, *readings])
        return dataclasses.replace(self, taught=(*self.taught, *labels), readings=rows)

    def select(self, kept: np.ndarray) -> "SensorRanges":
        """A copy with the taught samples of a mask."""
        taught = tuple(itertools.compress(self.taught, kept))
        return dataclasses.replace(self, taught=taught, readings=self.readings[kept])

    def widened(self, names: Sequence[str]) -> "SensorRanges":
        """The ranges that reach to the taught samples of these classes."""
        own = self.readings[np.isin(self.taught, names)]
        rows = np.array([self.low, self.high, *own])
        return SensorRanges(rows.min(axis=0), rows.max(axis=0), self.reach)

    def faults(self, measured: Matrix, names: Sequence[str]) -> list[Refusal | None]:
        """For each sample, which of its readings are missing or broken; None if none is."""
        # A feature that never varied has no part in any answer.
        width = np.where(self.high > self.low, self.high - self.low, np.inf)
        found: list[Refusal | None] = [None] * len(measured)
        for start, block in batches(measured):
            outside = np.maximum(self.low - block, block - self.high) / width
            missing = np.isnan(block) | (np.isin(block, MISSING_CODES) & (outside > 0))
            broken = outside > np.where(block == 0, _DEAD_REACH, self.reach)
            for row in np.flatnonzero((broken | missing).any(axis=1)):
                faulty = tuple(itertools.compress(names, broken[row] | missing[row]))
                found[start + row] = Refusal(
                    "missing reading" if missing[row].any() else "broken reading", faulty
                )
        return found


def _without_spikes(readings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's lowest and highest reading, less the few most extreme."""
    own = np.sort(readings, axis=0)
    spikes = min(math.ceil(_SPIKES * len(own)), (len(own) - 1) // 2)
    return own[spikes], own[-1 - spikes]
