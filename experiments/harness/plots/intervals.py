"""Estimates with their intervals, a row a method."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from zsl_jax.files import PathLike
from zsl_jax.plots.style import figure, line_style

_MARKERS = "osD^v"


def plot_intervals(
    rows: Sequence[str], panels: Mapping[str, Mapping[str, ArrayLike]], path: PathLike | None = None
) -> Figure:
    """A panel for each quantity, of named series: [rows, 3] values, lower ends and upper ends."""
    with figure(path, 3.4 * len(panels), 1.2 + 0.3 * len(rows)) as canvas:
        all_axes = canvas.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (quantity, series) in zip(all_axes, panels.items(), strict=True):
            for index, (label, numbers) in enumerate(series.items()):
                value, low, high = np.transpose(numbers)
                place = np.arange(len(rows)) + 0.24 * (index - (len(series) - 1) / 2)
                colour = line_style(index)["color"] if len(series) > 1 else "black"
                axes.hlines(place, low, high, colour, linewidth=1)
                axes.plot(value, place, _MARKERS[index % 5], color=colour, ms=3.5, label=label)
            axes.set(xlabel=quantity, ylim=(len(rows) - 0.5, -0.5))
            axes.set_yticks(range(len(rows)), rows)
            if len(series) > 1:
                axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, handletextpad=0)
    return canvas
