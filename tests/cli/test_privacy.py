"""What a model and a page give away, and an index whose photos have changed."""

import shutil
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from tests.cli.conftest import read_csv
from tests.model import format2
from zsl_jax import Model

pytest.importorskip("transformers")
RED, BLUE = (210, 40, 40), (40, 40, 210)


def paint(colours):
    for path, colour in colours.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        image = Image.new("RGB", (8, 8), colour)
        image.putpixel((4, 4), (255, 255, 255))  # Or it would be blank, and would not train.
        image.save(path)


@pytest.fixture
def tints(zsl):
    """A model of photos, whose backbone is in a folder."""
    shutil.copytree(format2.FOLDER / "backbone", "private/net")
    Model.load(format2.FOLDER / "photos_v2.zsl").with_backbone("private/net").save("tints")


def hits(zsl):
    printed = zsl("search tints index red --out=hits.csv")
    return [row["id"] for row in read_csv("hits.csv")], printed


def test_a_model_holds_no_path_and_a_page_no_training_photo(zsl, tints, tmp_path):
    paint({f"private/album/tint {n % 6}/{n}.png": (n % 6 * 40, n, 99) for n in range(36)})
    rows = [f"tint {n},{n / 8},{1 - n % 2}\n" for n in range(8)]
    Path("private/album/classes.csv").write_text("class,red,even\n" + "".join(rows))
    zsl("embed private/album --backbone=private/net --out=private/embedded")
    zsl("fit private/embedded --out=fresh")
    for model in ("fresh", "tints"):
        record = zipfile.ZipFile(model).read("model.json").decode()
        assert not [part for part in (tmp_path.name, "private", "/srv") if part in record]

    paint({"inbox/1.png": (80, 15, 99)})
    zsl("predict fresh inbox --html=alone.html")
    zsl("predict fresh inbox --html=beside.html --examples=private/album")
    alone, beside = (Path(f"{name}.html").read_text() for name in ("alone", "beside"))
    assert alone.count("data:image/jpeg") == 1 < beside.count("data:image/jpeg")


def test_changed_and_deleted_photos_are_no_hits(zsl, tints):
    paint({"walk/a.png": RED, "walk/b.png": (200, 50, 40), "walk/c.png": BLUE})
    zsl("index tints walk --out=index")
    assert hits(zsl)[0][-1] == "c.png"
    paint({"walk/a.png": (0, 0, 255)})
    Path("walk/b.png").unlink()
    found, printed = hits(zsl)
    assert found == ["c.png"] and "'a.png'" in printed and "changed or deleted" in printed
    assert "c.png" in zsl("search tints index red --top=1")
    zsl("index tints walk --out=index")
    assert sorted(hits(zsl)[0]) == ["a.png", "c.png"]
    shutil.move("walk", "unplugged")
    assert sorted(hits(zsl)[0]) == ["a.png", "c.png"]


def test_the_hits_of_several_galleries_tell_their_folders(zsl, tints):
    paint({"trips/north/1.png": RED, "trips/south/1.png": BLUE})
    for gallery in ("trips/north", "trips/south"):
        zsl(f"index tints {gallery} --out=index")
    assert hits(zsl)[0] == ["north/1.png", "south/1.png"]
