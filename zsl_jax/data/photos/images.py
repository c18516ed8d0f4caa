"""Finding and decoding photos. Everything that reads a photo goes through here."""

import contextlib
import functools
import io
import mimetypes
import re
import threading
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from zsl_jax.data import limits
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF")
# Thumbnails, deleted files and snapshots, as desktops and storage servers keep them.
_CLUTTER = {
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "$recycle.bin"),
    *("@eadir", "#recycle", "#snapshot", "@__thumb", "@recycle", "@recently-snapshot"),
}
_TABLES = (".csv", ".tsv", ".xlsx")
# A key of a decoded photo's `info`: true if stretching changed the picture.
STRETCHED = "zsl_jax.stretched"
_MUTING = threading.Lock()  # The filters of warnings are shared by all threads.


def find_photos(folder: PathLike) -> list[Path]:
    """The files below a folder, 2 before 10, without tables, hidden files and thumbnails.

    Args:
        folder: its subfolders are searched too.

    Returns:
        The paths in order. They are not opened, so some may be no photos.
    """
    found: list[Path] = []
    visited = {expanded(folder).resolve()}
    pending = [expanded(folder)]
    while pending:
        for path in pending.pop().iterdir():
            if path.name.startswith(".") or path.name.lower() in _CLUTTER:
                continue
            if not path.is_dir():
                if path.suffix.lower() not in _TABLES:
                    found.append(path)
            elif path.resolve() not in visited:  # Links are followed, but not in circles.
                visited.add(path.resolve())
                pending.append(path)
    padded = functools.partial(re.sub, r"\d+", lambda digits: digits[0].zfill(20))
    return sorted(found, key=lambda path: (padded(path.as_posix()), path))


def is_photo(path: Path) -> bool:
    """Whether a file exists and is a photo, by its name or by its content."""
    with contextlib.suppress(InputError):
        return bool(read_image(path))
    return path.is_file() and (mimetypes.guess_type(path)[0] or "").startswith("image/")


def is_in_memory(photo: object) -> bool:
    """Whether it is a PIL image, a photo's bytes, an open file or [height, width, 3] pixels."""
    if isinstance(photo, np.ndarray):
        return photo.dtype == np.uint8 and photo.ndim == 3 and photo.shape[2] in (3, 4)
    return isinstance(photo, Image.Image | bytes | bytearray | memoryview) or hasattr(photo, "read")


def read_image(photo: Any, *, stretch: bool = True, least_side: int | None = None) -> Image.Image:
    """A photo's file, or a photo in memory, as upright 8-bit RGB, on white where transparent.

    Args:
        stretch: for grey pixels of more than 8 bits, make the darkest black and the brightest
            white. Otherwise the type's whole range is kept.
        least_side: lets a large JPEG be decoded at a smaller size, which is faster.
    """
    name = Path("The photo" if is_in_memory(photo) else photo)
    if not is_in_memory(photo):
        limits.check_file(name)
    Image.init()
    formats = [each for each in _FORMATS if each in Image.OPEN]
    try:
        with _opened(photo, formats) as image:
            limits.check_limit(name, image.width * image.height, limits.IMAGE_PIXELS, "pixels")
            aspect = max(image.size) // min(image.size)
            limits.check_limit(name, aspect, limits.IMAGE_ASPECT, "times as long as wide")
            if least_side and image is not photo:
                image.draft(None, (least_side, least_side))
            return _upright_rgb(image, stretch)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: is past the limit of {limits.IMAGE_PIXELS:,} pixels.") from error
    except Exception as error:  # Damage surfaces as any of the decoders' errors.
        raise InputError(
            f"{name}: not a whole image: it is cut short, damaged or none of {', '.join(formats)}."
        ) from error


def _opened(photo: Any, formats: list[str]) -> contextlib.AbstractContextManager[Image.Image]:
    if isinstance(photo, Image.Image):
        return contextlib.nullcontext(photo)  # It is the caller's to close.
    if isinstance(photo, np.ndarray):
        return Image.fromarray(photo)
    is_bytes = isinstance(photo, bytes | bytearray | memoryview)
    with _MUTING, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")  # Of large sizes and odd tags.
        image = Image.open(io.BytesIO(photo) if is_bytes else photo, formats=formats)
        if "exif" in image.info:
            image.getexif()
    return image


def _upright_rgb(image: Image.Image, stretch: bool) -> Image.Image:
    image.load()  # Which turns a TIFF, and drops its tag.
    orientation, stretched = image.getexif().get(ExifTags.Base.Orientation, 1), False
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255.
        image, stretched = _eight_bits(image, stretch)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    # Turning rewrites all tags and fails if one is mistyped, so it is given only its own.
    image.info = {STRETCHED: stretched}
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _eight_bits(image: Image.Image, stretch: bool) -> tuple[Image.Image, bool]:
    """A deep grey picture in bytes, and whether stretching changed it."""
    pixels = np.nan_to_num(np.asarray(image, np.float32))
    white = 65535 if image.mode != "F" else max(1.0, float(pixels.max()))
    grey = whole = _to_bytes(pixels / white)
    exact = np.asarray(image, np.float64)
    finite = np.isfinite(exact)
    low, high = exact.min(where=finite, initial=np.inf), exact.max(where=finite, initial=-np.inf)
    if stretch and low < high:
        grey = _to_bytes(np.nan_to_num((exact - low) / (high - low)))
    return Image.fromarray(grey), not np.array_equal(grey, whole)


def _to_bytes(shares: np.ndarray) -> np.ndarray:
    return np.round(np.clip(shares, 0, 1) * 255).astype(np.uint8)
