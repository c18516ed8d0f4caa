"""The curves that results keep, of one run or averaged over several."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from experiments.harness.curves import CONFIDENCES, SHARES
from experiments.harness.names import printed
from experiments.harness.results import draw
from zsl_jax.files import PathLike
from zsl_jax.plots.style import figure, line_style

Lines = Mapping[str, Sequence[float]]


def draw_curves(records: Mapping[str, Mapping[str, Any]], workdir: Path) -> None:
    """Draws each kind of curve that all these methods have, so that like stands beside like."""

    def lines(kind: str) -> Lines:
        found = {printed(n): (each.get("curves") or {}).get(kind) for n, each in records.items()}
        return found if all(found.values()) else {}  # type: ignore[return-value]

    if risks := {f"{kind.title()} confidence": lines(kind) for kind in CONFIDENCES if lines(kind)}:
        draw(workdir, "risk_coverage", plot_curves, "Coverage", "Risk", risks)
    if trades := lines("seen_unseen"):
        axes = (f"Per-class accuracy, {side} classes" for side in ("unseen", "seen"))
        draw(workdir, "seen_unseen", plot_curves, *axes, {"": trades})


def plot_curves(
    across: str, up: str, panels: Mapping[str, Lines], path: PathLike | None = None
) -> Figure:
    """Panels side by side, in each of which the same labels have a value at each of `SHARES`."""
    with figure(path, 2.4 + 2.8 * len(panels)) as canvas:
        all_axes = canvas.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
            drawn = [
                axes.plot(SHARES, values, **line_style(index))[0]
                for index, values in enumerate(lines.values())
            ]
            axes.set(xlabel=across, xlim=(0, 1), title=title)
        # A risk among the first few samples swings between 0 and 1, and should not set the scale.
        highest = max(np.max(values[2:]) for each in panels.values() for values in each.values())
        all_axes[0].set(ylabel=up, ylim=(0, 1.05 * max(highest, 0.01)))
        canvas.legend(drawn, list(lines), loc="outside right upper")
    return canvas
