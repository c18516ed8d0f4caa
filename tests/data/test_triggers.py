"""Triggers from a maker's note, and under a clock that was reset."""

import struct

import pytest
from PIL import Image

from zsl_jax.io.photos.triggers import triggers


def events(folder, details):
    for name, own in details.items():
        tags = Image.Exif()
        tags.get_ifd(0x8769).update(own)
        Image.new("RGB", (8, 8)).save(folder / f"{name}.jpg", exif=tags)
    return triggers([folder / f"{name}.jpg" for name in details], list(details))


def reconyx(trigger, second, day=3):
    words = 0xF101, *[0] * 8, *divmod(trigger, 1 << 16), second, 30, 22, 11, day, 2019, 0, 0
    return {0x927C: struct.pack(f"<{len(words)}H", *words)}


def test_a_makers_note_numbers_the_triggers(tmp_path):
    notes = [(7, 0), (7, 10), (7, 20), (8, 21), (8, 22), (8 + (1 << 16), 23), (7, 0, 4), (9, 0, 0)]
    details = {f"R{number}": reconyx(*own) for number, own in enumerate(notes)}
    details["cut"] = {0x927C: b"\x01\xf1\x00"}
    assert events(tmp_path, details) == ["R0"] * 3 + ["R3"] * 2 + [""] * 4


@pytest.mark.parametrize(
    ("seconds", "firsts"),
    [
        ({"P08": 1, "P09": 2, "P730": 3, "P731": 4}, [0, 0, 2, 2]),
        ({"P1": 1, "P2": 2, "P3": 1, "P4": 2}, [0, 0, 2, 2]),
        ({"P1": 1, "P2": 2, "P3": 40, "P4": 41, "P5": 3, "P6": 4}, [0, 0, 2, 2, 4, 4]),
        ({"P9": 1, "P10": 1, "P13": 3}, [0, 0, 0]),
        ({"0501_125959": 1, "0501_130000": 2, "dusk": 3}, [0, 0, 0]),
    ],
)
def test_frames_numbers_tell_like_times_apart(tmp_path, seconds, firsts):
    details = {name: {0x9003: f"2020:01:01 00:00:{own:02}"} for name, own in seconds.items()}
    assert events(tmp_path, details) == [list(seconds)[first] for first in firsts]
