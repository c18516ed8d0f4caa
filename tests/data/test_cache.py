"""The cache of features: what it goes by, what it gives away, and how runs do without it."""

import contextlib
import os
import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from tests.data.test_albums import Colour
from tests.data.test_photos import overwrite_in_disguise
from zsl_jax.errors import ZslWarning
from zsl_jax.io.photos import cache, embedding, store

pytestmark = pytest.mark.filterwarnings("error::zsl_jax.ZslWarning")


class Counting(Colour):
    calls = 0

    def prepare(self, image):
        self.calls += 1
        return [*super().prepare(image), *[0] * 1000]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_folder", lambda: tmp_path / "user")
    return tmp_path / "user" / "features"


def paint(album, greys):
    album.mkdir(exist_ok=True)
    for grey in greys:
        Image.new("L", (4, 4), grey).save(album / f"holiday-{grey:03}.bmp")
    return album


@pytest.fixture
def album(tmp_path):
    return paint(tmp_path / "secret-place", [10, 20, 30])


def embedded(album, backbone=None, box=None):
    """Each photo's grey, and how many photos the backbone saw."""
    backbone, crops = backbone or Counting(), [(file, box) for file in sorted(album.iterdir())]
    found = embedding.embed_crops(crops, [backbone], album, False)
    return found.features[:, 0].tolist(), backbone.calls


def test_it_goes_by_content(album, tmp_path):
    assert embedded(album) == ([10, 20, 30], 3)
    other = paint(tmp_path / "other", [99]) / "holiday-099.bmp"
    overwrite_in_disguise(album / "holiday-020.bmp", other.read_bytes())
    assert embedded(album) == ([10, 99, 30], 1)
    assert embedded(shutil.move(album, tmp_path / "moved")) == ([10, 99, 30], 0)


def test_another_box_or_backbone_has_rows_of_its_own(album):
    embedded(album)
    other = Counting()
    other.identity = "colour#v3-fedcba9876543210"
    assert embedded(album, other)[1] == embedded(album, box=(0, 0, 0.5, 0.5))[1] == 3


def test_a_photo_that_changes_during_the_run_is_not_kept_as_its_old_self(album, tmp_path):
    before = shutil.copytree(album, tmp_path / "before")

    class Disturbed(Counting):
        workers = batch = 1

        def prepare(self, image):
            Image.new("L", (8, 8), 77).save(album / "holiday-030.bmp")
            return super().prepare(image)

    assert embedded(album, Disturbed())[0] == [10, 20, 77]
    assert embedded(before) == ([10, 20, 30], 1)


def test_it_is_private_and_holds_no_path(album, folder):
    folder.mkdir(0o755, parents=True)
    for name in ("0123456789abcdef01234567", "0123456789abcdef01234567-wal"):  # As 0.3.0 left.
        (folder / name).write_text(str(album))
    embedded(album)
    held = b"".join(file.read_bytes() for file in folder.iterdir())
    assert held and b"secret-place" not in held and b"holiday" not in held
    if os.name == "posix":
        assert not any(stat.S_IMODE(p.stat().st_mode) & 0o77 for p in (folder, *folder.iterdir()))


def on_day(monkeypatch, day):
    monkeypatch.setattr(store, "_today", lambda: day)


def test_what_is_not_used_for_a_month_is_dropped(album, tmp_path, monkeypatch):
    deleted = paint(tmp_path / "deleted", [1, 2])
    on_day(monkeypatch, 0)
    embedded(album), embedded(deleted)
    for day in (20, 40):
        on_day(monkeypatch, day)
        assert embedded(album)[1] == 0
    assert embedded(deleted)[1] == 2


def test_it_is_bounded_and_keeps_what_was_used_last(album, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 200_000)
    on_day(monkeypatch, 0)
    many = paint(tmp_path / "many", range(100, 200))
    assert embedded(many)[0] == list(range(100, 200))
    on_day(monkeypatch, 1)
    embedded(album)
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 200_000
    assert embedded(album)[1] == 0 and 50 < embedded(many)[1] < 100


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"no database" * 100,
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[:4096] + b"\xff" * (len(whole) - 4096),
    ],
    ids=["other bytes", "cut short", "overwritten"],
)
def test_a_damaged_cache_is_done_without_and_then_replaced(album, folder, damage):
    embedded(album)
    file = folder / "cache.sqlite"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.warns(ZslWarning, match="does without the cache") as caught:
        assert embedded(album) == ([10, 20, 30], 3)
    assert len(caught) == 1
    assert [embedded(album)[1] for _ in range(2)] == [3, 0]


@pytest.mark.parametrize("value", ["zeroblob(length(value))", "NULL", "'text'", "7"])
def test_a_damaged_row_is_embedded_again(album, folder, value):
    embedded(album)
    with contextlib.closing(sqlite3.connect(folder / "cache.sqlite")) as connection, connection:
        connection.execute(f"UPDATE entries SET value = {value} WHERE rowid = 2")
    assert [embedded(album) for _ in range(2)] == [([10, 20, 30], 1), ([10, 20, 30], 0)]


def test_a_full_disk_costs_only_the_new_rows(album, monkeypatch):
    embedded(album)
    real = sqlite3.connect

    def connect(*args, **options):
        connection = real(*args, **options)
        connection.execute("PRAGMA max_page_count = 1")  # It cannot grow.
        return connection

    with monkeypatch.context() as patch, pytest.warns(ZslWarning, match="disk is full"):
        patch.setattr(sqlite3, "connect", connect)
        assert embedded(paint(album, [40, 50])) == ([10, 20, 30, 40, 50], 2)
    assert embedded(album)[1] == 2


def test_a_folder_that_cannot_be_made_is_done_without(album, folder):
    folder.parent.write_text("A file is in the way.")
    with pytest.warns(ZslWarning, match="does without the cache"):
        assert embedded(album) == ([10, 20, 30], 3)


def test_several_runs_share_it(tmp_path):
    albums = [paint(tmp_path / str(n), range(20 * n, 20 * n + 20)) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert [calls for _, calls in pool.map(embedded, albums)] == [20] * 4
    assert [embedded(album)[1] for album in albums] == [0] * 4
