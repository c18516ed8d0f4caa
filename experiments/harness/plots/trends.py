"""How results change with one size."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from zsl_jax.files import PathLike
from zsl_jax.plots.style import figure, line_style


def plot_trends(
    name: str,
    sizes: Sequence[int],
    panels: Mapping[str, Mapping[str, Sequence[float]]],
    path: PathLike | None = None,
) -> Figure:
    """A panel for each quantity, with a line for each label, against a logarithmic axis."""
    with figure(path, 3.4 * len(panels), 3.0) as canvas:
        all_axes = canvas.subplots(1, len(panels), squeeze=False)[0]
        for axes, (quantity, lines) in zip(all_axes, panels.items(), strict=True):
            for index, (label, values) in enumerate(lines.items()):
                marker = "osD^v"[index % 5]
                axes.plot(sizes, values, marker=marker, ms=4, label=label, **line_style(index))
            axes.set(xlabel=name, ylabel=quantity, xscale="log")
            axes.set_xticks(sizes, map(str, sizes))
            axes.set_xticks([], minor=True)
        handles = all_axes[0].get_legend_handles_labels()
        canvas.legend(*handles, loc="outside upper center", ncols=4)
    return canvas
