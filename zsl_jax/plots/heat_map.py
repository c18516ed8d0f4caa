"""A sweep's validation results over two settings."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from zsl_jax.errors import InputError
from zsl_jax.files import PathLike
from zsl_jax.plots.style import figure

if TYPE_CHECKING:
    from zsl_jax.tuning.sweep import Sweep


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
    cells, better = np.full((len(rows), len(columns)), np.nan), np.fmax
    if metric in MINIMISED:
        better = np.fmin  # type: ignore[assignment]
    for trial in trials:
        where = rows.index(trial.settings[y]), columns.index(trial.settings[x])
        cells[where] = better(cells[where], trial.metrics[metric])
    with figure(path) as canvas:
        axes = canvas.subplots()
        image = axes.imshow(cells, origin="lower", aspect="auto")
        for (row, column), value in np.ndenumerate(cells):
            colour = "black" if value > 0.4 * np.nanmin(cells) + 0.6 * np.nanmax(cells) else "white"
            axes.text(column, row, f"{value:.3f}", ha="center", va="center", color=colour, size=8)
        axes.set_xticks(range(len(columns)), map(str, columns))
        axes.set_yticks(range(len(rows)), map(str, rows))
        axes.set(xlabel=x, ylabel=y)
        axes.grid(False)
        canvas.colorbar(image, label=f"Validation {metric.replace('_', ' ')}")
    return canvas
