"""Finding and decoding photos. Everything that reads a photo goes through here."""

import contextlib
import functools
import mimetypes
import re
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from zsl_jax.data import limits
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF")
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def find_photos(folder: PathLike) -> list[Path]:
    """The files below a folder, 2 before 10, without hidden files and thumbnail caches."""
    found: list[Path] = []
    visited = {expanded(folder).resolve()}
    pending = [expanded(folder)]
    while pending:
        for path in pending.pop().iterdir():
            if path.name.startswith(".") or path.name.lower() in _CLUTTER:
                continue
            if not path.is_dir():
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


def read_image(path: PathLike) -> Image.Image:
    """A photo as upright 8-bit RGB, on white where it is transparent."""
    path = Path(path)
    limits.check_file(path)
    Image.init()
    formats = [name for name in _FORMATS if name in Image.OPEN]
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=formats) as image:
            limits.check_limit(path, image.width * image.height, limits.IMAGE_PIXELS, "pixels")
            aspect = max(image.size) // min(image.size)
            limits.check_limit(path, aspect, limits.IMAGE_ASPECT, "times as long as wide")
            return _to_rgb(ImageOps.exif_transpose(image))
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: is past the limit of {limits.IMAGE_PIXELS:,} pixels.") from error
    except Exception as error:  # Damage surfaces as any of the decoders' errors.
        raise InputError(
            f"{path}: not a whole image: it is cut short, damaged or none of {', '.join(formats)}."
        ) from error


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255.
        pixels = np.nan_to_num(np.asarray(image, np.float32))
        white = 65535 if image.mode != "F" else max(1.0, float(pixels.max()))
        image = Image.fromarray(np.round(np.clip(pixels / white, 0, 1) * 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
