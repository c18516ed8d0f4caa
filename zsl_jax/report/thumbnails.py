"""Small copies of pictures, as addresses that hold their own data."""

import base64
import functools
import io
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from tqdm import tqdm

from zsl_jax.errors import InputError, warn
from zsl_jax.io.photos.boxes import Box
from zsl_jax.io.photos.images import read_image

_MANY = 500


def thumbnails(
    pictures: Sequence[Any], side: int, mend: str = "", boxes: Iterable[Box | None] = ()
) -> list[str | None]:
    """One for each file, array or photo in memory: "" if it is unreadable, and None for None.

    Args:
        mend: what to do about files that are not there.
        boxes: for each picture, a detector's box to draw on it, or None.
    """
    files = [picture for picture in pictures if isinstance(picture, str | Path)]
    if lost := [file for file in files if not Path(file).exists()]:
        warn(f"{len(lost):,} photos are not there, such as {lost[0]}. {mend}".strip())
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        made = pool.map(
            functools.partial(_thumbnail, side=side), pictures, chain(boxes, repeat(None))
        )
        return list(tqdm(made, "Thumbnails", len(pictures), disable=len(files) < _MANY))


def _thumbnail(picture: Any, box: Box | None, side: int) -> str | None:
    if picture is None:
        return None
    try:
        is_array = isinstance(picture, np.ndarray)
        image = (
            _from_array(picture)
            if is_array
            else read_image(picture, least_side=side, as_detected=bool(box))
        )
    except InputError:
        return ""
    image.thumbnail((side, side))
    if box:
        corner, size = np.reshape(box, (2, 2)) * image.size
        ImageDraw.Draw(image).rectangle([*corner, *(corner + abs(size))], outline="red", width=2)
    image.save(encoded := io.BytesIO(), "JPEG", quality=75, optimize=True)
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"


def _from_array(pixels: np.ndarray) -> Image.Image:
    if pixels.dtype != np.uint8:
        pixels = np.interp(pixels, (pixels.min(), pixels.max()), (0, 255)).astype(np.uint8)
    return Image.fromarray(pixels.squeeze()).convert("RGB")
