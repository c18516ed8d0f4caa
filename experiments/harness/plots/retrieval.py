"""Figures of retrieval: panels of curves, and rows of retrieved pictures."""

import dataclasses
import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from PIL import Image

from zsl_jax.files import PathLike
from zsl_jax.plots.style import figure, line_style

DIRECTIONS = {"a2i": "Attributes to image", "i2a": "Image to attributes"}
_CHANCE: dict[str, Any] = {"color": "0.5", "linestyle": ":", "linewidth": 1.2}
_MARKER: dict[str, Any] = {"marker": "o", "markersize": 2.5}
_MOST_ATTRIBUTES_SHOWN = 8


@dataclasses.dataclass(frozen=True)
class Panel:
    """Curves over one axis. A label has the same look in all panels, and "chance" is grey.

    Attributes:
        options: for `Axes.set`, such as `title`, `xlabel` and `xscale`.
    """

    x: Sequence[float]
    curves: Mapping[str, ArrayLike]
    options: Mapping[str, Any]


def plot_panels(
    panels: Sequence[Panel], path: PathLike | None = None, *, columns: int = 2
) -> Figure:
    """The panels in a grid, with one legend below them if there are several labels."""
    labels = list(dict.fromkeys(label for panel in panels for label in panel.curves))
    rows = math.ceil(len(panels) / columns)
    with figure(path, 7.0, 0.3 + rows * 5.0 / columns) as canvas:
        lines = {}
        for number, panel in enumerate(panels, 1):
            axes = canvas.add_subplot(rows, columns, number)
            for label, values in panel.curves.items():
                style = line_style(labels.index(label)) | _MARKER
                style = _CHANCE if label == "chance" else style
                (lines[label],) = axes.plot(panel.x, values, **style)
            axes.set(**panel.options)
            if axes.get_yscale() == "log":  # The default labels need mathtext, which is off.
                axes.yaxis.set_major_formatter("{x:.0e}")
            if axes.get_xscale() == "log":
                axes.set_xticks(panel.x, [f"{value:g}" for value in panel.x])
                axes.minorticks_off()
            else:
                axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        if len(labels) > 1:
            handles = [lines[label] for label in labels]
            canvas.legend(handles, labels, loc="outside lower center", ncols=min(len(labels), 5))
    return canvas


def plot_hit_rates(
    methods: Mapping[str, Mapping[str, Any]], path: PathLike | None = None
) -> Figure:
    """Hit rate against rank in both directions, from each method's `a2i`, `i2a` and `chance`."""
    chance = next(iter(methods.values()))["chance"]
    panels = []
    for way, title in DIRECTIONS.items():
        rates = {name: record[way] for name, record in methods.items()} | {"chance": chance}
        curves = {name: 100 * np.array(list(by_rank.values())) for name, by_rank in rates.items()}
        options = {"title": title, "xlabel": "Rank", "ylabel": "Hit rate (%)", "xscale": "log"}
        panels.append(Panel([int(rank) for rank in chance], curves, options | {"ylim": (0, None)}))
    return plot_panels(panels, path)


def plot_retrieved(
    pictures: Any,
    descriptions: Sequence[Sequence[str]],
    wanted: Sequence[int],
    found: np.ndarray,
    path: PathLike | None = None,
) -> Figure:
    """A row a query: its attributes, the picture described, and the best pictures found.

    `wanted` [queries] and `found` [queries, top] index `pictures`: arrays, or paths of images.
    """
    rows, top = found.shape
    with figure(path, 7.0, 0.3 + 0.85 * rows) as canvas:
        widths = [2.8, 1, 0.15] + [1] * top
        grid = canvas.subplots(rows, len(widths), squeeze=False, width_ratios=widths)
        for cells, names, own, items in zip(grid, descriptions, wanted, found, strict=True):
            for axes in cells:
                axes.set_axis_off()
            shown = [
                *names[:_MOST_ATTRIBUTES_SHOWN],
                *["…"] * (len(names) > _MOST_ATTRIBUTES_SHOWN),
            ]
            text = textwrap.fill(", ".join(shown), 36, max_lines=5, placeholder=" …")
            cells[0].text(0, 0.5, text, va="center", fontsize=8)
            _show(cells[1], pictures[own], framed=False)
            for axes, item in zip(cells[3:], items, strict=True):
                _show(axes, pictures[item], framed=item == own)
        titles = ["Described", "", *(f"Rank {rank}" for rank in range(1, top + 1))]
        for axes, title in zip(grid[0, 1:], titles, strict=True):
            axes.set_title(title, fontsize=9)
    return canvas


def _show(axes: Axes, picture: Any, framed: bool) -> None:
    if np.ndim(picture) == 0:
        with Image.open(str(picture)) as image:
            picture = np.asarray(image.convert("RGB"))
    axes.imshow(picture, cmap="gray", interpolation="lanczos")
    colour, width = ("#009E73", 2.5) if framed else ("0.8", 0.6)
    axes.add_patch(
        Rectangle(
            (0, 0), 1, 1, transform=axes.transAxes, fill=False, ec=colour, lw=width, clip_on=False
        )
    )
