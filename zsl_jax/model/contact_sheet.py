"""Pictures with captions, as one self-contained HTML page."""

import base64
import io
import warnings
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from zsl_jax import InputError, ZslWarning
from zsl_jax.data.photos.images import read_image

_SIDE = 320
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif; }
body { margin: 1.5rem; overflow-wrap: anywhere; }
h1 { font-size: 1.4rem; }
main { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(11rem, 1fr)); }
figure { margin: 0; font-size: 0.85rem; }
img, .blank { width: 100%; aspect-ratio: 1; object-fit: contain; background: #8882; }
img, .blank { display: grid; place-items: center; margin-bottom: 0.3rem; }
</style>"""


def contact_sheet(
    title: str, notes: Sequence[str], pictures: Sequence[Any], captions: Sequence[Sequence[str]]
) -> str:
    """A figure for each picture, which is a file, an image array or None. Captions are lines."""
    files = [picture for picture in pictures if isinstance(picture, str | Path)]
    if lost := [file for file in files if not Path(file).exists()]:
        message = f"{len(lost):,} photos are not there, such as {lost[0]}."
        mend = "If their folder has moved, give the new place with --photos."
        warnings.warn(f"{message} {mend}", ZslWarning, stacklevel=3)
    figures = [
        f"<figure>{_thumbnail(picture, caption[-1])}"
        f"<figcaption>{'<br>'.join(map(escape, filter(None, caption)))}</figcaption></figure>"
        for picture, caption in zip(pictures, captions, strict=True)
    ]
    heading = f"<title>{escape(title)}</title>\n<h1>{escape(title)}</h1>"
    paragraphs = [f"<p>{escape(note)}</p>" for note in notes]
    return "\n".join([_HEAD, heading, *paragraphs, "<main>", *figures, "</main>\n</html>\n"])


def _thumbnail(picture: Any, description: str) -> str:
    if picture is None:
        return '<div class="blank">no picture</div>'
    try:
        image = _from_array(picture) if isinstance(picture, np.ndarray) else read_image(picture)
    except InputError as error:
        return f'<div class="blank" title="{escape(str(error))}">picture unreadable</div>'
    image.thumbnail((_SIDE, _SIDE))
    image.save(encoded := io.BytesIO(), "JPEG", quality=90)
    source = f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
    return f'<img src="{source}" alt="{escape(description)}">'


def _from_array(pixels: np.ndarray) -> Image.Image:
    if pixels.dtype != np.uint8:
        pixels = np.interp(pixels, (pixels.min(), pixels.max()), (0, 255)).astype(np.uint8)
    return Image.fromarray(pixels.squeeze()).convert("RGB")
