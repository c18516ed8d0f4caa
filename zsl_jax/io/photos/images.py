"""Finding and decoding photos. Everything that reads a photo goes through here."""

import contextlib
import functools
import io
import re
import sys
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageChops, ImageCms, ImageOps, ImageSequence

from zsl_jax.data import limits
from zsl_jax.data.backbones import SETTINGS, Settings
from zsl_jax.data.file_kinds import HEIC, JPEG, PHOTOS, RAW, what_else
from zsl_jax.data.folders import files_below, in_order
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.photos.videos import is_video, video_fault

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF", "HEIF")
_END_OF_JPEG = b"\xff\xd9"
_DEEP_COLOUR = re.compile(r"(RGB[AX]?;16)([BLN])")  # Pillow's names, which end in the byte order.
_TABLES = (".csv", ".tsv", ".xlsx")
# Keys of a decoded photo's `info`: whether `Settings.stretch` and `Settings.faithful` changed it.
STRETCHED, REDONE = "zsl_jax.stretched", "zsl_jax.redone"
_NEWEST = SETTINGS[max(SETTINGS)]
_STRIP = 0.12  # The share of the height, at the top and the bottom, where cameras print text.
_FLAT = 8  # In levels of 255. Sensor noise leaves about 2, and the dimmest real night frames 30.
_MUTING = threading.Lock()  # The filters of warnings are shared by all threads.


class Layout(NamedTuple):
    """How a photo is stored.

    Attributes:
        size: its width and height before it is turned.
        orientation: EXIF's number for the turn that sets it upright.
        as_detected: that for the turn that MegaDetector gives it.
    """

    size: tuple[int, int]
    orientation: int
    as_detected: int


def find_photos(folder: PathLike) -> list[Path]:
    """The files below a folder, 2 before 10, without tables, hidden files and thumbnails.

    Args:
        folder: its subfolders are searched too.

    Returns:
        The paths in order. They are not opened, so some may be no photos.
    """
    files = files_below(expanded(folder))
    return in_order(file for file in files if file.suffix.lower() not in _TABLES)


def may_be_photo(file: Path) -> bool:
    """Whether its suffix or its header is a photo's. A video counts, since it has a message."""
    if file.suffix.lower() in PHOTOS or is_video(file) or not file.is_file():
        return True
    try:
        return bool(layout_of(file))
    except InputError:
        return False


def is_in_memory(photo: object) -> bool:
    """Whether it is a PIL image, a photo's bytes, an open file or [height, width, 3] pixels."""
    if isinstance(photo, np.ndarray):
        return photo.dtype == np.uint8 and photo.ndim == 3 and photo.shape[2] in (3, 4)
    return isinstance(photo, Image.Image | bytes | bytearray | memoryview) or hasattr(photo, "read")


def read_image(
    photo: Any,
    settings: Settings = _NEWEST,
    *,
    least_side: int | None = None,
    as_detected: bool = False,
) -> Image.Image:
    """A photo's file, or a photo in memory, as upright 8-bit RGB, on white where transparent.

    Args:
        settings: with `stretch`, grey pixels of more than 8 bits run from black at the darkest to
            white at the brightest. Otherwise the type's whole range is kept.
        least_side: lets a large JPEG be decoded at a smaller size, which is faster.
        as_detected: gives MegaDetector's view, to which its boxes refer. That leaves some photos
            unturned, and has grey for the lost end of a JPEG.
    """
    name = Path("The photo" if is_in_memory(photo) else photo)
    if is_video(name):
        raise InputError(video_fault(name))
    if not is_in_memory(photo):
        limits.check_file(name)
    try:
        if as_detected and name.suffix.lower() in JPEG:
            photo = name.read_bytes() + _END_OF_JPEG
        if settings.faithful and name.suffix.lower() in RAW:
            return _developed(photo, name)
        with _opened(photo) as image:
            is_ours = image is not photo  # The caller's own image must stay as it is.
            if is_ours and settings.faithful and image.format == "TIFF":
                if _is_raw(image):
                    return _developed(photo, name)
                _turn_to_main_page(image, name)
            _check_size(name, *image.size)
            if is_ours and least_side:
                image.draft(None, (least_side, least_side))
            return _decoded(photo, image, settings, as_detected)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: is past the limit of {limits.IMAGE_PIXELS:,} pixels.") from error
    except Exception as error:  # Damage surfaces as any of the decoders' errors.
        lacks_heic = name.suffix.lower() in HEIC and "HEIF" not in _formats()
        if lacks_heic or isinstance(error, ModuleNotFoundError):
            raise InputError(
                f"{name}: HEIC and camera raw files need the images extra: in the project's "
                "folder, pip install '.[images]'. Or export the photo as a JPEG."
            ) from error
        raise InputError(
            what_else(name)
            or f"{name}: not a whole image: it is cut short, damaged or none of "
            f"{', '.join(_formats())} and camera raw."
        ) from error


def layout_of(file: Path) -> Layout:
    """Reads it from the file's header."""
    limits.check_file(file)
    try:
        with _opened(file) as image:
            return _layout(image)
    except Exception as error:  # Damage surfaces as any of the decoders' errors.
        raise InputError(f"{file}: is no photo that can be read.") from error


def _layout(image: Image.Image) -> Layout:
    """MegaDetector mirrors no photo, and loses the tag of a grey or transparent one."""
    is_tiff = image.format == "TIFF"  # Pillow turns those as it loads them.
    orientation = 1 if is_tiff else image.getexif().get(ExifTags.Base.Orientation, 1)
    is_turned = orientation in (3, 6, 8) and image.mode not in ("L", "RGBA")
    return Layout(image.size, orientation, orientation if is_turned else 1)


def is_blank(image: Image.Image) -> bool:
    """Whether a decoded photo is all one colour, but for noise and a camera's strips of text."""
    middle = 0, _STRIP * image.height, image.width, (1 - _STRIP) * image.height
    cells = np.asarray(image.resize((32, 32), Image.Resampling.BOX, middle))
    return bool(np.ptp(cells, axis=(0, 1)).max() <= _FLAT)


@functools.cache
def _formats() -> list[str]:
    Image.init()
    with contextlib.suppress(ImportError):  # It comes with the images extra.
        import pi_heif

        pi_heif.register_heif_opener()
    return [each for each in _FORMATS if each in Image.OPEN]


@contextlib.contextmanager
def _muted() -> Iterator[None]:
    with _MUTING, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")  # Of large sizes and odd tags.
        yield


def _opened(photo: Any) -> contextlib.AbstractContextManager[Any]:
    if isinstance(photo, Image.Image):
        return contextlib.nullcontext(photo)  # It is the caller's to close.
    if isinstance(photo, np.ndarray):
        return Image.fromarray(photo)
    with _muted():
        image = Image.open(_as_file(photo), formats=_formats())
        if "exif" in image.info:
            image.getexif()
    return image


def _as_file(photo: Any) -> Any:
    if isinstance(photo, bytes | bytearray | memoryview):
        return io.BytesIO(photo)
    return photo if hasattr(photo, "read") else str(photo)


def _check_size(name: Path, width: int, height: int) -> None:
    limits.check_limit(name, width * height, limits.IMAGE_PIXELS, "pixels")
    aspect = max(width, height) // min(width, height)
    limits.check_limit(name, aspect, limits.IMAGE_ASPECT, "times as long as wide")


def _is_raw(tiff: Any) -> bool:
    """Most raw files are TIFFs that show a preview and keep the sensor's data in a branch."""
    tags, names = tiff.tag_v2, ExifTags.Base
    is_preview = tags.get(names.NewSubfileType) == 1
    return names.DNGVersion in tags or (is_preview and names.Make in tags and names.SubIFDs in tags)


def _developed(photo: Any, name: Path) -> Image.Image:
    import rawpy

    if hasattr(photo, "seek"):
        photo.seek(0)
    with rawpy.imread(_as_file(photo)) as raw:
        _check_size(name, raw.sizes.width, raw.sizes.height)
        # Without the camera's white balance, daylight is safer than LibRaw's guess from the scene.
        is_balanced = raw.camera_whitebalance[0] > 0
        pixels = raw.postprocess(use_camera_wb=is_balanced, gamma=(2.4, 12.92))  # Upright sRGB.
    image = Image.fromarray(pixels)
    image.info = {STRETCHED: False, REDONE: True}
    return image


def _turn_to_main_page(tiff: Image.Image, name: Path) -> None:
    """The largest. Smaller ones are previews."""
    with _muted():
        areas = [page.width * page.height for page in ImageSequence.Iterator(tiff)]
        tiff.seek(areas.index(max(areas)))
    if (count := areas.count(max(areas))) > 1:
        raise InputError(
            f"{name}: is a TIFF of {count} pages, and a sample is one picture. Save each page as "
            "a file of its own, as `magick IN.tif OUT-%d.png` does."
        )


def _decoded(photo: Any, opened: Image.Image, settings: Settings, as_detected: bool) -> Image.Image:
    low = _low_bytes(photo, opened) if settings.faithful and opened is not photo else None
    opened.load()  # Which turns a TIFF, and drops its tag.
    upright = opened.getexif().get(ExifTags.Base.Orientation, 1)
    orientation = _layout(opened).as_detected if as_detected else upright
    image, stretched = opened, False
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255.
        image, stretched = _eight_bits(image, settings.stretch)
    plain = image
    if low is not None:
        image = _deep_colour(image, low)
    if settings.faithful and (profile := opened.info.get("icc_profile")):
        image = _in_srgb(image, profile)
    is_later_page = opened is not photo and opened.format == "TIFF" and opened.tell() > 0
    redone = image is not plain or is_later_page
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    # Turning rewrites all tags and fails if one is mistyped, so it is given only its own.
    image.info = {STRETCHED: stretched, REDONE: redone}
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _low_bytes(photo: Any, opened: Any) -> np.ndarray | None:
    """Of 16-bit colour Pillow keeps the high bytes. Told the other byte order, it gives these."""
    if opened.format not in ("PNG", "TIFF"):
        return None
    args = opened.tile[0].args
    if not (deep := _DEEP_COLOUR.fullmatch(args if opened.format == "PNG" else args[0])):
        return None
    is_big = deep[2] == "B" or (deep[2] == "N" and sys.byteorder == "big")
    other = deep[1] + ("L" if is_big else "B")
    with _opened(photo) as again:
        again.seek(opened.tell())
        args = other if opened.format == "PNG" else (other, *args[1:])
        again.tile = [tile._replace(args=args) for tile in again.tile]
        return np.asarray(again)


def _deep_colour(high: Image.Image, low: np.ndarray) -> Image.Image:
    """Stretched by one scale for all three colours."""
    pixels = np.array(high)
    exact = pixels[..., :3] * np.float32(256) + low[..., :3]
    if not np.ptp(exact):
        return high
    pixels[..., :3] = _to_bytes((exact - exact.min()) / np.ptp(exact))
    return Image.fromarray(pixels)


def _in_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    """The image itself if its profile changes nothing, as most do, or is damaged."""
    colours = image.convert({"CMYK": "CMYK", "L": "L", "LA": "L"}.get(image.mode, "RGB"))
    try:
        srgb = ImageCms.createProfile("sRGB")
        shown = ImageCms.profileToProfile(colours, io.BytesIO(profile), srgb, outputMode="RGB")
    except ImageCms.PyCMSError:
        return image
    assert shown is not None
    if np.max(ImageChops.difference(shown, colours.convert("RGB")).getextrema()) <= 1:
        return image
    if image.has_transparency_data:
        shown.putalpha(image.convert("RGBA").getchannel("A"))
    return shown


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
