"""Small copies of pictures, as addresses that hold their own data."""

import base64
import functools
import io
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from tqdm import tqdm

from zsl_jax.errors import InputError, warn
from zsl_jax.io.photos.boxes import Box, square_round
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
    return _map(functools.partial(_thumbnail, side=side), "Thumbnails", pictures, boxes)


def crops(pictures: Sequence[Any], side: int, boxes: Sequence[Box | None]) -> list[str | None]:
    """The square round each box that a backbone sees; None for a picture without a box."""
    if not any(boxes):
        return [None] * len(pictures)
    return _map(functools.partial(_crop, side=side), "Crops", pictures, boxes)


def _map(
    make: Callable[..., str | None], title: str, pictures: Sequence[Any], boxes: Iterable[Any]
) -> list[str | None]:
    files = sum(isinstance(picture, str | Path) for picture in pictures)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        made = pool.map(make, pictures, chain(boxes, repeat(None)))
        return list(tqdm(made, title, len(pictures), disable=files < _MANY, delay=2, leave=False))


def _thumbnail(picture: Any, box: Box | None, side: int) -> str | None:
    if picture is None:
        return None
    if (image := _read(picture, side, bool(box))) is None:
        return ""
    image.thumbnail((side, side))
    if box:
        corner, size = np.reshape(box, (2, 2)) * image.size
        ImageDraw.Draw(image).rectangle([*corner, *(corner + abs(size))], outline="red", width=2)
    return _address(image)


def _crop(picture: Any, box: Box | None, side: int) -> str | None:
    if box is None:
        return None
    if (image := _read(picture, round(side / max(*box[2:], 0.01)), as_detected=True)) is None:
        return ""
    image = square_round(image, box)
    image.thumbnail((side, side))
    return _address(image)


def _read(picture: Any, least_side: int, as_detected: bool) -> Image.Image | None:
    if isinstance(picture, np.ndarray):
        return _from_array(picture)
    try:
        return read_image(picture, least_side=least_side, as_detected=as_detected)
    except InputError:
        return None


def _address(image: Image.Image) -> str:
    image.save(encoded := io.BytesIO(), "JPEG", quality=75, optimize=True)
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"


def _from_array(pixels: np.ndarray) -> Image.Image:
    if pixels.dtype != np.uint8:
        pixels = np.interp(pixels, (pixels.min(), pixels.max()), (0, 255)).astype(np.uint8)
    return Image.fromarray(pixels.squeeze()).convert("RGB")
