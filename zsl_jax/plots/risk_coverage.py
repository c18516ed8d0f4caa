"""The risk-coverage plot."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from zsl_jax.files import PathLike
from zsl_jax.plots.style import figure, line_style
from zsl_jax.selective.metrics import risk_coverage_curve

_MOST_POINTS = 2000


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
