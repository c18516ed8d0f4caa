"""What the review page plots of samples that have no picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from zsl_jax.core.scalings import FeatureScaling
from zsl_jax.data.samples import Samples
from zsl_jax.model.state import State
from zsl_jax.model.windowing import readings_of

_ON_A_CARD, _IN_A_GROUP = 5, 8  # features
_MOST_POINTS, _MOST_UNNAMED = 48, 128


class ReadingPlots:
    """Readings as gaps: their distances from the usual value, in deviations."""

    def __init__(self, model: State, samples: Samples) -> None:
        self._names = _names(model) if samples.pictures is None else None
        self._readings, self._scaling = readings_of(samples), model.scaling
        if model.windows:
            self._scaling = FeatureScaling(
                "standardised", model.windows.centre, 1 / model.windows.unit
            )
        elif self._names and self._scaling.kind in (
            "none",
            "balanced",
        ):  # They know no usual value.
            self._scaling = FeatureScaling.of("standardised", self._readings)

    def of_card(self, rows: list[int]) -> list[tuple[str, str, list[float]]]:
        """The most unusual features: each one's name, mean reading and gaps along the rows."""
        if not self._names:
            return []
        readings, gaps = self._read(rows)
        columns = _most_unusual(gaps, _ON_A_CARD)
        means, series = readings[:, columns].mean(axis=0), _thinned(gaps[:, columns]).T
        return [
            (self._names[at], f"{mean:.5g}", points)
            for at, mean, points in zip(columns, means, series.round(1).tolist(), strict=True)
        ]

    def of_group(self, cards: list[list[int]]) -> dict[str, Any] | None:
        """The features that are most unusual in all the cards, and each card's mean gaps there."""
        if not self._names:
            return None
        gaps = np.array([self._read(rows)[1].mean(axis=0) for rows in cards])
        columns = _most_unusual(gaps, _IN_A_GROUP)
        names = [self._names[at] for at in columns]
        return {"names": names, "gaps": gaps[:, columns].round(1).tolist()}

    def _read(self, rows: list[int]) -> tuple[np.ndarray, np.ndarray]:
        readings = np.asarray(self._readings[rows], float)
        return readings, (readings - self._scaling.centre) * self._scaling.factor


def _names(model: State) -> Sequence[str] | None:
    """Features without names are numbered, unless they are a network's, which mean nothing."""
    if model.feature_names or model.backbone or model.spec.width > _MOST_UNNAMED:
        return model.feature_names
    return [f"feature {number}" for number in range(model.spec.width)]


def _most_unusual(gaps: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(-np.square(gaps).sum(axis=0), kind="stable")[:count]


def _thinned(gaps: np.ndarray) -> np.ndarray:
    """Keeps the largest gap of each stretch of rows, so that no spike is lost."""
    if len(gaps) <= _MOST_POINTS:
        return gaps
    starts = np.arange(_MOST_POINTS) * len(gaps) // _MOST_POINTS
    high, low = np.maximum.reduceat(gaps, starts), np.minimum.reduceat(gaps, starts)
    return np.where(high > -low, high, low)
