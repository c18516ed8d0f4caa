"""The features of a window of sensors' rows: how each sensor lies and how it moves."""

import dataclasses
from collections.abc import Iterator
from typing import Self, TypeVar

import numpy as np
from jax import Array

from zsl_jax.core.scalings import typical_gaps
from zsl_jax.data.rows import Matrix

_Array = TypeVar("_Array", np.ndarray, Array)

STATISTICS = "level", "spread", "step", "departure"
LEAST_CHANGE = 5.0  # A feature this far from 0 differs from the usual by more than chance.
_KNEE = 3.0  # spreads from the usual level, beyond which a level counts by its logarithm
_FLOOR = 0.1  # of the usual spread, so that a steady sensor has a logarithm too
_LEAST_SCATTER, _LEAST_WINDOWS = 0.01, 4
# Methods bring samples to unit length. A large constant feature keeps a fault's size through that.
_CONSTANT = 3.0
_MOST_MEASURED, _BLOCK = 1 << 22, 1 << 20  # readings


@dataclasses.dataclass(frozen=True, eq=False)
class Windows:
    """Turns `length` rows of d sensors into 4d + 1 features.

    For each sensor they are its level, which is its mean; its spread, which is its deviation; its
    step, which is its mean change from row to row; and its departure, which is its root mean square
    distance from the usual level. The last is the same whichever way a fault pushes the sensor, and
    is what the method `profiles` knows of a class.

    Attributes:
        centre, unit: [d] each sensor's usual level, and its usual spread in a window.
        usual, scatter: [4, d] each statistic's median, and how far like windows differ in it.
        interval: the seconds from row to row, if the training rows had dates.
    """

    length: int
    centre: np.ndarray
    unit: np.ndarray
    usual: np.ndarray
    scatter: np.ndarray
    interval: float | None = None

    @classmethod
    def learn(cls, readings: Matrix, rows: np.ndarray, labels: np.ndarray) -> Self:
        """Measures the scales, by medians over the windows.

        Args:
            rows: [windows, length] each window's rows of the readings, in time order.
            labels: [windows] their classes, with −1 where it is not known.
        """
        stride = -(-rows.size * readings.shape[1] // _MOST_MEASURED)
        values = _values(readings, rows[::stride])
        centre = np.median(values, axis=(0, 1))
        unit = typical_gaps((values - values[:, :1]).std(axis=1))
        # A set point changes only between windows, and a constant sensor not at all.
        unit = np.where(unit > 0, unit, typical_gaps(np.abs(values[:, 0] - centre)))
        unit = np.where(unit > 0, unit, 1)
        found = _statistics((values - centre) / unit, np.ones(values.shape[:2], bool))
        scatter = np.maximum(_scatter(found, labels[::stride]), _LEAST_SCATTER)
        return cls(rows.shape[1], centre, unit, np.median(found, axis=0), scatter)

    def features(
        self, readings: Matrix, rows: np.ndarray, counted: np.ndarray | None = None
    ) -> np.ndarray:
        """[windows, 4d + 1] features.

        Args:
            rows: [windows, length] each window's rows of the readings.
            counted: [windows, length] which of those count. Two in a row must, in each window.
        """
        counted = np.ones(rows.shape, bool) if counted is None else counted
        found = np.full((len(rows), self.usual.size + 1), _constant(self.usual.size), "f")
        for block in _blocks(len(rows), self.length * len(self.centre)):
            values = (_values(readings, rows[block]) - self.centre) / self.unit
            scaled = (_statistics(values, counted[block]) - self.usual) / self.scatter
            found[block, :-1] = scaled.reshape(len(scaled), -1)
        return found

    def in_own_units(self, features: np.ndarray) -> np.ndarray:
        """[n, 4, d] the statistics behind [n, 4d + 1] features, in the sensors' units."""
        found = self.usual + features[:, :-1].reshape(-1, *self.usual.shape) * self.scatter
        levels = self.centre + _KNEE * np.sinh(found[:, :1]) * self.unit
        return np.hstack([levels, np.maximum(np.exp(found[:, 1:]) - _FLOOR, 0) * self.unit])


def mean_features(sums: np.ndarray) -> np.ndarray:
    """[n, 4d] the mean features of windows, from [n, 4d + 1] sums of them at unit length."""
    return sums[:, :-1] / sums[:, -1:] * _constant(sums.shape[1] - 1)


def departures(statistics: _Array) -> _Array:
    """[n, d] the last of [n, 4d] features."""
    return statistics[:, -statistics.shape[1] // len(STATISTICS) :]


def _constant(statistics: int) -> float:
    return _CONSTANT * statistics**0.5


def _scatter(statistics: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The deviation within the median window's class, which takes in any drift or switch.

    Where classes are too small or not known, neighbours in time stand in for them.
    """
    deviations = np.full_like(statistics, np.nan)
    for label in np.flatnonzero(np.bincount(labels + 1)[1:] >= _LEAST_WINDOWS):
        deviations[labels == label] = statistics[labels == label].std(axis=0, ddof=1)
    if np.isfinite(deviations).any():
        return np.nanmedian(deviations, axis=0)
    gaps = np.abs(np.diff(statistics, axis=0))
    return np.median(gaps, axis=0) if len(gaps) else np.ones_like(statistics[0])


def _values(readings: Matrix, rows: np.ndarray) -> np.ndarray:
    return np.asarray(readings[rows.ravel()], np.float64).reshape(*rows.shape, -1)


def _blocks(count: int, values_each: int) -> Iterator[slice]:
    size = max(1, _BLOCK // values_each)
    return (slice(start, start + size) for start in range(0, count, size))


def _statistics(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """[windows, 4, d] of [windows, length, d] readings on their usual scale."""
    counted = counted[..., None]
    level, spread = values.mean(axis=1, where=counted), values.std(axis=1, where=counted)
    step = np.abs(np.diff(values, axis=1)).mean(axis=1, where=counted[:, 1:] & counted[:, :-1])
    sizes = [np.log(size + _FLOOR) for size in (spread, step, np.hypot(level, spread))]
    return np.stack([np.arcsinh(level / _KNEE), *sizes], axis=1)
