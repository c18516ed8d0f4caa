"""Whatever happens to a file, its reader returns or raises an InputError."""

import contextlib

import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings, strategies as st
from PIL import Image

from tests.data.samples import awkward_dataset, save_v73, write_xlsa17
from tests.data.test_releases import write_apy, write_awa, write_cub
from tests.data.test_spreadsheets import TURNED, workbook
from zsl_jax.data import Dataset, load, read_classes, save
from zsl_jax.errors import InputError
from zsl_jax.io.photos.images import read_image

pytestmark = pytest.mark.filterwarnings("error", "ignore::zsl_jax.ZslWarning")

EDITS = st.lists(
    st.tuples(
        st.integers(0, 10_000),
        st.sampled_from([0, 1, 1, 4, 10**6]),
        st.binary(max_size=4) | st.sampled_from([b",", b'"', b"\n", b"-", b"9e99", b" ", b"nan"]),
    ),
    min_size=1,
    max_size=3,
)


def survives(read, files, examples):
    @settings(max_examples=examples)
    @given(st.sampled_from(sorted(files)), EDITS)
    def check(path, edits):
        content = original = path.read_bytes()
        for place, removed, inserted in edits:
            start = place * 7919 % (len(content) + 1)
            content = content[:start] + inserted + content[start + removed :]
        path.write_bytes(content)
        try:
            with contextlib.suppress(InputError):
                assert type(read()) is kind
        finally:
            path.write_bytes(original)

    kind = type(read())
    check()


@pytest.mark.parametrize(
    "write", [lambda folder: save(awkward_dataset(), folder), write_awa, write_cub, write_apy]
)
def test_folders_of_text(tmp_path, write):
    write(tmp_path)
    assert isinstance(load(tmp_path), Dataset)
    survives(lambda: load(tmp_path), tmp_path.rglob("*.*"), 120)


@pytest.mark.parametrize("writer", [scipy.io.savemat, save_v73])
def test_mat_files(tmp_path, writer):
    survives(lambda: load(tmp_path), write_xlsa17(tmp_path, writer).iterdir(), 5)


def test_class_tables(tmp_path):
    workbook().save(book := tmp_path / "a.xlsx")
    survives(lambda: read_classes(book), [book], 30)
    (turned := tmp_path / "a.csv").write_text(TURNED, encoding="utf-8")
    survives(lambda: read_classes(turned), [turned], 100)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff", "webp"])
def test_images(tmp_path, suffix):
    pixels = np.random.default_rng(0).integers(0, 255, (9, 12, 3), np.uint8)
    Image.fromarray(pixels).save(path := tmp_path / f"a.{suffix}")
    survives(lambda: read_image(path), [path], 30)
