"""Plots of confidences, of a sweep's results, and of samples' pictures."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from zsl_jax.errors import InputError
from zsl_jax.files import PathLike
from zsl_jax.plots.style import figure, line_style
from zsl_jax.selective.metrics import calibration_error, reliability, risk_coverage_curve

if TYPE_CHECKING:
    from zsl_jax.tuning.sweep import Sweep

_MOST_POINTS = 2000
_COLUMNS = 8


def plot_risk_coverage(
    curves: Mapping[str, tuple[ArrayLike, ArrayLike]],
    path: PathLike | None = None,
    *,
    title: str = "",
) -> Figure:
    """Risk against coverage, with each curve's AURCC in the legend.

    Args:
        curves: maps each curve's label to its (confidence, correct), both [n].
        path: where to save the figure, in the format of its suffix; None saves nothing.
        title: the text above the plot.

    Returns:
        The matplotlib figure.
    """
    with figure(path, width=6.4) as canvas:
        axes, highest = canvas.subplots(), 0.01
        lines, labels = [], []
        for index, (label, outcomes) in enumerate(curves.items()):
            coverage, risk = risk_coverage_curve(*outcomes)
            shown = np.unique(np.linspace(0, len(risk) - 1, _MOST_POINTS, dtype=int))
            lines += axes.plot(coverage[shown], risk[shown], **line_style(index))
            labels.append(f"{label} ({risk.mean():.3f})")
            # The first few samples swing between 0 and 1, and should not set the scale.
            highest = max(highest, risk[coverage >= 0.02].max())
        axes.set(
            xlabel="Coverage", ylabel="Risk", xlim=(0, 1), ylim=(0, 1.05 * highest), title=title
        )
        canvas.legend(lines, labels, loc="outside right upper", title="AURCC in brackets")
    return canvas


def plot_reliability(
    curves: Mapping[str, tuple[ArrayLike, ArrayLike]], path: PathLike | None = None
) -> Figure:
    """Accuracy against the estimated probability of being right, with the calibration error.

    Args:
        curves: maps each curve's label to its (confidence, correct), both [n]. The confidences
            must be probabilities.
        path: where to save the figure, in the format of its suffix; None saves nothing.

    Returns:
        The matplotlib figure.
    """
    with figure(path, width=4.2, height=4.0) as canvas:
        axes, lines, labels = canvas.subplots(), [], []
        axes.plot([0, 1], [0, 1], color="grey", linewidth=0.7)
        for index, (label, outcomes) in enumerate(curves.items()):
            bins, style = reliability(*outcomes), line_style(index)
            lines += axes.plot(bins.confidence, bins.accuracy, **style)
            areas = 250 * bins.size / bins.size.sum()
            axes.scatter(bins.confidence, bins.accuracy, areas, color=style["color"])
            labels.append(f"{label} ({calibration_error(*outcomes):.1%})")
        axes.set(xlabel="Estimated probability of being right", ylabel="Accuracy")
        axes.legend(lines, labels, loc="upper left", title="Calibration error in brackets")
    return canvas


def plot_sweep(
    tuned: "Sweep", x: str, y: str, path: PathLike | None = None, *, metric: str | None = None
) -> Figure:
    """A heat map of the metric, each cell at its best other settings. A failed cell is blank.

    Args:
        tuned: the result of `sweep`.
        x: the setting along the horizontal axis.
        y: the setting along the vertical axis.
        path: where to save the figure, in the format of its suffix; None saves nothing.
        metric: a key of `tuned.validation`; by default the first.

    Returns:
        The matplotlib figure.
    """
    from zsl_jax.tuning.tasks import MINIMISED  # Imports JAX, which other plots do without.

    metric = metric or next(iter(tuned.validation))
    trials = [trial for trial in tuned.trials if {x, y} <= trial.settings.keys()]
    if not trials or metric not in tuned.validation:
        raise InputError(f"No stage of this sweep measured {metric!r} over both {x!r} and {y!r}.")
    columns, rows = (sorted({trial.settings[name] for trial in trials}) for name in (x, y))
    cells = np.full((len(rows), len(columns)), np.nan)
    better = np.fmin if metric in MINIMISED else np.fmax
    for trial in trials:
        where = rows.index(trial.settings[y]), columns.index(trial.settings[x])
        cells[where] = better(cells[where], trial.metrics[metric])
    with figure(path) as canvas:
        axes = canvas.subplots()
        image = axes.imshow(cells, origin="lower", aspect="auto")
        for (row, column), value in np.ndenumerate(cells):
            colour = "black" if value > 0.4 * np.nanmin(cells) + 0.6 * np.nanmax(cells) else "white"
            axes.text(column, row, f"{value:.3f}", ha="center", va="center", color=colour, size=8)
        axes.set_xticks(range(len(columns)), map(_short, columns))
        axes.set_yticks(range(len(rows)), map(_short, rows))
        axes.set(xlabel=x, ylabel=y)
        axes.grid(False)
        canvas.colorbar(image, label=f"Validation {metric.replace('_', ' ')}")
    return canvas


def plot_pictures(
    pictures: Sequence[Any] | np.ndarray,
    captions: Sequence[str] | np.ndarray,
    path: PathLike | None = None,
    *,
    title: str = "",
    most: int = 16,
) -> Figure:
    """Pictures with captions, eight to a row.

    Args:
        pictures: n image files, or n arrays of [height, width] or [height, width, 3] pixels.
        captions: [n] a text for each.
        path: where to save the figure, in the format of its suffix; None saves nothing.
        title: the text above them all.
        most: how many to show. If there are more, they are taken at even steps.

    Returns:
        The matplotlib figure.
    """

    from zsl_jax.io.photos.images import read_image

    if pictures is None or len(pictures) != len(captions) or any(p is None for p in pictures):
        raise InputError("Give a picture for each caption. Features alone have no pictures.")
    shown = np.linspace(0, len(pictures) - 1, min(most, len(pictures)), dtype=int)
    rows = max(1, math.ceil(len(shown) / _COLUMNS))
    with figure(path, 7.0, 0.3 + 1.35 * rows) as canvas:
        canvas.suptitle(title)
        for number, index in enumerate(shown, 1):
            axes = canvas.add_subplot(rows, _COLUMNS, number)
            picture = pictures[index]
            pixels = np.asarray(read_image(str(picture))) if np.ndim(picture) == 0 else picture
            axes.imshow(pixels, cmap="gray", interpolation="lanczos")
            axes.set_axis_off()
            caption = textwrap.fill(str(captions[index]), 17, max_lines=5, placeholder=" …")
            axes.text(
                0.5, -0.04, caption, ha="center", va="top", size=5.5, transform=axes.transAxes
            )
    return canvas


def _short(value: object) -> str:
    return f"{value:.3g}" if isinstance(value, float) else str(value)
