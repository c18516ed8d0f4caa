"""Draws letters with the fonts that matplotlib ships, and describes them by their gradients."""

import functools
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

SIDE = 32
_BASELINE = 25
_CELL_ROWS, _CELL_COLUMNS, _DIRECTIONS = 8, 6, 8

# Each font family's words, and the ends of its files' names: plain, bold, italic and both.
_FAMILIES = {
    "DejaVuSans": ((), ("", "-Bold", "-Oblique", "-BoldOblique")),
    "DejaVuSansMono": (("monospaced",), ("", "-Bold", "-Oblique", "-BoldOblique")),
    "DejaVuSerif": (("serif",), ("", "-Bold", "-Italic", "-BoldItalic")),
    "STIXGeneral": (("serif",), ("", "Bol", "Italic", "BolIta")),
}
FACES = {
    family + end: words + style
    for family, (words, ends) in _FAMILIES.items()
    for end, style in zip(ends, [(), ("bold",), ("italic",), ("bold", "italic")], strict=True)
}


@functools.cache
def letters_of(face: str) -> frozenset[str]:
    """The characters that a face can draw."""
    return frozenset(map(chr, FT2Font(_font_path(face)).get_charmap()))


def draw(letter: str, face: str, size: int, shift: int) -> np.ndarray:
    """A [32, 32] uint8 picture, black on white, `shift` pixels right of the centre."""
    picture = Image.new("L", (SIDE, SIDE), 255)
    ImageDraw.Draw(picture).text((SIDE // 2 + shift, _BASELINE), letter, 0, _font(face, size), "ms")
    return np.asarray(picture)


def gradient_histograms(pictures: np.ndarray) -> np.ndarray:
    """[n, 384] unit rows: the edge strength in 8 directions on 8 × 6 overlapping cells."""
    down, right = np.gradient(pictures.astype(np.float32), axis=(1, 2))
    strength = np.hypot(down, right)
    direction = np.arctan2(down, right) * (_DIRECTIONS / (2 * np.pi))
    # Letters are narrower than they are tall, so the cells leave out the side margins.
    rows, columns = _cells(_CELL_ROWS, margin=2), _cells(_CELL_COLUMNS, margin=7)
    histograms = []
    for centre in range(_DIRECTIONS):
        turn = np.abs(direction - (centre - _DIRECTIONS // 2))
        share = np.maximum(1 - np.minimum(turn, _DIRECTIONS - turn), 0)
        histograms.append(rows @ (strength * share) @ columns.T)
    features = np.sqrt(np.stack(histograms, axis=-1).reshape(len(pictures), -1))
    return features / np.linalg.norm(features, axis=1, keepdims=True)


def _cells(count: int, margin: int) -> np.ndarray:
    """[count, 32] triangular weights, which share each pixel between its two nearest cells."""
    centres, step = np.linspace(margin, SIDE - 1 - margin, count, retstep=True)
    return np.maximum(1 - np.abs(np.arange(SIDE) - centres[:, None]) / step, 0).astype(np.float32)


def _font_path(face: str) -> str:
    return str(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{face}.ttf"))


@functools.cache
def _font(face: str, size: int) -> ImageFont.FreeTypeFont:
    # The default layout engine depends on the system's libraries.
    return ImageFont.truetype(_font_path(face), size, layout_engine=ImageFont.Layout.BASIC)
