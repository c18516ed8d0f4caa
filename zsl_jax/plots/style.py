"""The look that all figures share."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from zsl_jax.data.outputs import output
from zsl_jax.files import PathLike

# Okabe and Ito's colours, which stay distinct under colour blindness.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("-", "--", ":", "-.")
_SETTINGS: dict[Any, object] = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "text.parse_math": False,  # A "$" in a user's name stays a dollar sign.
}


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """Lets a notebook show the figure without pyplot."""
        picture = io.BytesIO()
        with matplotlib.rc_context(_SETTINGS):
            self.savefig(picture, format="png", dpi=120)
        return picture.getvalue()


@contextlib.contextmanager
def figure(path: PathLike | None, width: float = 5.0, height: float = 3.6) -> Iterator[Figure]:
    """Yields a figure to draw on, in inches, and then saves it if there is a path."""
    with matplotlib.rc_context(_SETTINGS):
        canvas = _Figure((width, height), dpi=200, layout="constrained")
        yield canvas
        if path is not None:
            with output(path, "figure") as scratch, warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing from font")
                canvas.savefig(scratch)


def line_style(index: int) -> dict[str, Any]:
    """A colour and a dash pattern that tell up to 28 lines apart."""
    lap, colour = divmod(index, len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[lap % len(_DASHES)], "linewidth": 1.4}
