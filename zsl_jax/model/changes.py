"""What has changed in a window of readings, in the sensors' own names."""

from collections.abc import Sequence

import numpy as np

from zsl_jax.core.windows import LEAST_CHANGE, STATISTICS, Windows

_MOST_SAID = 3
# Less is a trifle, however surely it is measured.
_LEAST_SHIFT, _LEAST_RATIO = 1.0, 1.5  # in usual spreads, and beside the usual spread or step


def changes(
    windows: Windows, names: Sequence[str] | None, features: np.ndarray
) -> list[tuple[str, ...]]:
    """For each of [n, 4d + 1] features, the sensors that differ most from the usual, and how."""
    sensors = names or _numbered(windows)
    found, (usual,) = (windows.in_own_units(x) for x in (features, np.zeros_like(features[:1])))
    gaps = np.abs(features[:, :-1]).reshape(found.shape)[:, :3]
    ratios = (found[:, 1:3] + 1e-30) / (usual[1:3] + 1e-30)
    gaps[:, 0] *= np.abs(found[:, 0] - usual[0]) >= _LEAST_SHIFT * windows.unit
    gaps[:, 1:] *= np.abs(np.log(ratios)) >= np.log(_LEAST_RATIO)
    gaps[gaps < LEAST_CHANGE] = 0
    # Noise raises the step with the spread, so the step is named only where it alone has changed.
    gaps[:, 1] = np.where(gaps[:, 1] > 0, gaps[:, 1:].max(axis=1), 0)
    sizes, kinds = gaps.max(axis=1), gaps.argmax(axis=1)
    return [
        tuple(
            f"{sensors[at]} {_change(kind[at], own[kind[at], at], usual[kind[at], at])}"
            for at in np.argsort(-size, kind="stable")[:_MOST_SAID]
            if size[at]
        )
        for own, size, kind in zip(found, sizes, kinds, strict=True)
    ]


def feature_names(windows: Windows, names: Sequence[str] | None) -> list[str]:
    """A name for each of a window's features."""
    sensors = names or _numbered(windows)
    return [*(f"{sensor} ({each})" for each in STATISTICS for sensor in sensors), "constant"]


def _numbered(windows: Windows) -> list[str]:
    return [f"feature {number}" for number in range(len(windows.centre))]


def _change(kind: int, value: float, usual: float) -> str:
    if STATISTICS[kind] == "level":
        side = "higher" if value > usual else "lower"
        return f"is {_figure(abs(value - usual))} {side} than usual"
    verb = "varies" if STATISTICS[kind] == "spread" else "changes from row to row"
    if value < 0.05 * usual:
        return "is almost constant"
    if usual < 0.001 * value:
        return f"{verb}, and is usually constant"
    return f"{verb} {_figure(value / usual)} times as much"


def _figure(value: float) -> str:
    return np.format_float_positional(value, 2, fractional=False, trim="-")
