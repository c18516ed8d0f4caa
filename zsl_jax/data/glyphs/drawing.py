"""Draws letters with the fonts that matplotlib ships, and describes them by their gradients."""

import functools
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

SIDE = 32
_BASELINE = 25
_CELL_ROWS, _CELL_COLUMNS, _DIRECTIONS = 8, 6, 8

# Each font file's name, with the words that describe it.
FACES = {
    "DejaVuSans": (),
    "DejaVuSans-Bold": ("bold",),
    "DejaVuSans-Oblique": ("italic",),
    "DejaVuSans-BoldOblique": ("bold", "italic"),
    "DejaVuSansMono": ("monospaced",),
    "DejaVuSansMono-Bold": ("monospaced", "bold"),
    "DejaVuSansMono-Oblique": ("monospaced", "italic"),
    "DejaVuSansMono-BoldOblique": ("monospaced", "bold", "italic"),
    "DejaVuSerif": ("serif",),
    "DejaVuSerif-Bold": ("serif", "bold"),
    "DejaVuSerif-Italic": ("serif", "italic"),
    "DejaVuSerif-BoldItalic": ("serif", "bold", "italic"),
    "STIXGeneral": ("serif",),
    "STIXGeneralBol": ("serif", "bold"),
    "STIXGeneralItalic": ("serif", "italic"),
    "STIXGeneralBolIta": ("serif", "bold", "italic"),
}


class Glyph(NamedTuple):
    """One letter in one face, at a size in pixels."""

    letter: str
    face: str
    size: int


@functools.cache
def letters_of(face: str) -> frozenset[str]:
    """The characters that a face can draw."""
    return frozenset(map(chr, FT2Font(_font_path(face)).get_charmap()))


def draw(glyph: Glyph, shift: int) -> np.ndarray:
    """A [32, 32] uint8 picture, black on white, `shift` pixels right of the centre."""
    picture = Image.new("L", (SIDE, SIDE), 255)
    font = _font(glyph.face, glyph.size)
    ImageDraw.Draw(picture).text((SIDE // 2 + shift, _BASELINE), glyph.letter, 0, font, "ms")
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
