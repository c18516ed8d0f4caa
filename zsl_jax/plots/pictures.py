"""Samples' pictures with captions."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from zsl_jax.data.photos.images import read_image
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike
from zsl_jax.plots.style import figure

_COLUMNS = 8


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
    if pictures is None or len(pictures) != len(captions) or any(p is None for p in pictures):
        raise InputError("Give a picture for each caption. Features alone have no pictures.")
    shown = np.linspace(0, len(pictures) - 1, min(most, len(pictures)), dtype=int)
    rows = max(1, math.ceil(len(shown) / _COLUMNS))
    with figure(path, 7.0, 0.3 + 1.35 * rows) as canvas:
        canvas.suptitle(title)
        for number, index in enumerate(shown, 1):
            axes = canvas.add_subplot(rows, _COLUMNS, number)
            draw_picture(axes, pictures[index])
            caption = textwrap.fill(str(captions[index]), 17, max_lines=5, placeholder=" …")
            axes.text(
                0.5, -0.04, caption, ha="center", va="top", size=5.5, transform=axes.transAxes
            )
    return canvas


def draw_picture(axes: Axes, picture: Any) -> None:
    """Fills the axes with an image file or an array of pixels."""
    pixels = np.asarray(read_image(str(picture))) if np.ndim(picture) == 0 else picture
    axes.imshow(pixels, cmap="gray", interpolation="lanczos")
    axes.set_axis_off()
