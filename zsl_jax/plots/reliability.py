"""The reliability plot."""

from collections.abc import Mapping

from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from zsl_jax.files import PathLike
from zsl_jax.plots.style import figure, line_style
from zsl_jax.selective.metrics import calibration_error, reliability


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
