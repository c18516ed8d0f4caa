import io
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw, ImageOps

from zsl_jax.data import load
from zsl_jax.data.backbones import SETTINGS
from zsl_jax.errors import InputError
from zsl_jax.io.photos.images import REDONE, STRETCHED, find_photos, is_blank, read_image

# Black, with a red, a white and a grey quarter.
FLAG = np.uint8([[[200, 40, 40], [255] * 3], [[0] * 3, [128] * 3]]).repeat(24, 0).repeat(32, 1)


def ramp(low, high, dtype=np.uint16):
    return Image.fromarray(np.linspace(low, high, 600).astype(dtype).reshape(20, 30))


@pytest.mark.parametrize(
    ("image", "suffix"),
    [
        (ramp(0, 1023), "png"),
        (ramp(0, 4095), "png"),
        (ramp(29000, 29500), "png"),
        (ramp(-1000, 3000, np.int32), "tiff"),
        (ramp(290.5, 291.5, np.float32), "tiff"),
    ],
)
def test_deep_pixels_keep_their_contrast(tmp_path, image, suffix):
    image.save(path := tmp_path / f"a.{suffix}")
    grey = np.asarray(read_image(path))[..., 0].ravel()
    assert len(np.unique(grey)) == 256
    assert (np.sort(grey) == grey).all()
    assert len(np.unique(read_image(path, SETTINGS[1]))) < 20


def test_values_that_are_not_finite_do_not_set_the_range():
    image = Image.fromarray(np.float32([[np.nan, -np.inf, 10, 11, 15, np.inf]]))
    assert np.asarray(read_image(image))[0, :, 0].tolist() == [0, 0, 0, 51, 255, 255]


def test_only_a_picture_that_changes_counts_as_stretched():
    images = ramp(0, 1023), ramp(0, 65535), ramp(7, 7), ramp(90, 99, np.uint8)
    assert [read_image(image).info[STRETCHED] for image in images] == [True, False, False, False]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientations_are_pillows(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    ramp(0, 255, np.uint8).convert("RGB").save(path := tmp_path / f"a.{suffix}", exif=exif)
    with Image.open(path) as image:
        expected = ImageOps.exif_transpose(image)
    np.testing.assert_array_equal(read_image(path), expected)
    np.testing.assert_array_equal(read_image(read_image(path)), expected)


def test_a_mistyped_tag_does_not_stop_the_turn(tmp_path):
    orientation = struct.pack("<HHIHH", 0x0112, 3, 1, 6, 0)
    resolution_as_text = struct.pack("<HHI4s", 0x011A, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + orientation + resolution_as_text + bytes(4)
    ramp(0, 255, np.uint8).save(tmp_path / "a.jpg", exif=exif)
    upright = np.asarray(read_image(tmp_path / "a.jpg"))[..., 0]
    assert upright.shape == (30, 20)
    assert upright[:, 0].min() > upright[:, -1].max()


def test_the_callers_own_image_is_not_turned():
    image = ramp(0, 255, np.uint8).convert("RGB")
    image.getexif()[0x0112] = 6
    assert [read_image(image).size for _ in range(2)] == [(20, 30)] * 2
    assert image.size == (30, 20)


def deep_png(path, pixels):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", *pixels.shape[1::-1], 16, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels))
    chunks = map(chunk, (b"IHDR" + header, b"IDAT" + rows, b"IEND"))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))


@pytest.mark.parametrize(
    "options", [None, {}, {"byteorder": ">"}, {"compression": "zlib"}, {"rowsperstrip": 5}]
)
def test_deep_colour_is_stretched(tmp_path, options):
    pixels, path = FLAG.astype(np.uint16) * 4 + 300, tmp_path / "deep"
    if options is None:
        deep_png(path, pixels)
    else:
        pytest.importorskip("tifffile").imwrite(path, pixels, **options)
    for photo in (path, path.read_bytes(), io.BytesIO(path.read_bytes())):
        np.testing.assert_array_equal(read_image(photo), FLAG)
    assert read_image(path).info[REDONE]
    np.testing.assert_array_equal(read_image(path, SETTINGS[2]), pixels >> 8)


def test_of_a_tiffs_pages_the_largest_is_read(tmp_path):
    full, path = Image.fromarray(FLAG), tmp_path / "a.tif"
    full.reduce(8).save(path, append_images=[full, full.reduce(2)])
    np.testing.assert_array_equal(read_image(path), FLAG)
    assert read_image(path).info[REDONE]
    assert read_image(path, SETTINGS[2]).size == (8, 6)
    full.save(path, append_images=[full.rotate(180)])
    with pytest.raises(InputError, match=r"TIFF of 2 pages.*Save each page"):
        read_image(path)
    np.testing.assert_array_equal(read_image(path, SETTINGS[2]), FLAG)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_colour_profile_is_applied(tmp_path, mode):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    image, path = Image.fromarray(FLAG).quantize().convert(mode), tmp_path / "a.png"
    for profile, pixels in ((swapped, FLAG[..., ::-1]), (srgb, FLAG), (b"damaged", FLAG)):
        image.save(path, icc_profile=profile)
        np.testing.assert_allclose(np.asarray(read_image(path), int), pixels, atol=1)
        assert read_image(path).info[REDONE] == (profile is swapped)
        np.testing.assert_array_equal(read_image(path, SETTINGS[2]), FLAG)


def test_heic_is_read_upright():
    """The file is FLAG, encoded by libheif at quality 95 with EXIF's orientation 6."""
    pytest.importorskip("pi_heif")
    path = Path(__file__).with_name("flag.heic")
    assert np.abs(np.asarray(read_image(path), int) - np.rot90(FLAG, -1)).mean() < 5


@pytest.mark.parametrize("balance", [[], [(50728, "2I", 3, (1,) * 6)]])
def test_a_raw_file_is_developed_and_not_previewed(tmp_path, monkeypatch, balance):
    pytest.importorskip("rawpy")
    rows, columns = np.indices(FLAG.shape[:2])
    mosaic = ((FLAG[rows, columns, rows % 2 + columns % 2] / 255) ** 2.2 * 65535).astype(np.uint16)
    version, pattern = (50706, "B", 4, (1, 4, 0, 0)), (33422, "B", 4, (0, 1, 1, 2))
    with pytest.importorskip("tifffile").TiffWriter(path := tmp_path / "a.dng") as file:
        file.write(FLAG[::8, ::8], subfiletype=1, subifds=1, extratags=[version, *balance])
        file.write(mosaic, photometric="cfa", extratags=[(33421, "H", 2, (2, 2)), pattern])
    for photo in (path, path.read_bytes(), io.BytesIO(path.read_bytes())):
        assert np.abs(np.asarray(read_image(photo), int) - FLAG).mean() < 10
    assert read_image(path, SETTINGS[2]).size == (8, 6)
    (tmp_path / "cut.nef").write_bytes(path.read_bytes()[:99])
    with pytest.raises(InputError, match="not a whole image"):
        read_image(tmp_path / "cut.nef")
    monkeypatch.setitem(sys.modules, "rawpy", None)
    with pytest.raises(InputError, match="raw files need the images extra"):
        read_image(path)


@pytest.mark.parametrize(("level", "noise"), [(0, 0), (255, 0), (110, 0), (14, 6)])
def test_a_frame_is_blank_until_something_is_in_it(level, noise):
    pixels = np.random.default_rng(0).normal(level, noise, (240, 400, 3)).clip(0, 255)
    draw = ImageDraw.Draw(image := Image.fromarray(pixels.astype(np.uint8)))
    draw.rectangle((0, 222, 400, 240), "black")
    draw.text((4, 225), "TRAIL 7   03:12   -2 C", "white")
    assert is_blank(image)
    draw.ellipse((380, 100, 399, 115), (abs(level - 40),) * 3)
    assert not is_blank(image)


def test_no_glyph_is_blank():
    glyphs = load("glyphs").pictures[::10]
    assert not any(is_blank(read_image(Image.fromarray(glyph))) for glyph in glyphs)


def test_no_night_frame_with_an_animal_is_blank(real_data):
    frames = find_photos(real_data / "camera-traps/images")
    assert not any(is_blank(read_image(frame)) for frame in frames)
