import struct

import numpy as np
import pytest
from PIL import Image, ImageOps

from zsl_jax.data.photos.images import STRETCHED, read_image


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
    assert len(np.unique(read_image(path, stretch=False))) < 20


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
