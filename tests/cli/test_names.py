"""Names, two backbones and an index, through real models that are tiny."""

import shutil
import string
from pathlib import Path

import numpy as np
from PIL import Image

from tests.cli.conftest import read_csv
from tests.data.test_photos import tiny_model
from tests.words.test_text_models import tiny_clip
from zsl_jax import load

NAMES = "red", "deer", "reed", "deed"


def lay_out():
    tiny_model(Path("vit"), 0)
    tiny_clip(Path("clip"), letters=string.ascii_lowercase + ".,")
    for number in range(12):
        (folder := Path("album", NAMES[number % 4])).mkdir(parents=True, exist_ok=True)
        image = Image.new("RGB", (8, 8), (number % 4 * 60, number * 9, 99))
        image.paste("white", (3, 3, 5, 5))
        image.save(folder / f"{number}.png")


def test_two_backbones_at_once_equal_two_joined(zsl):
    lay_out()
    assert "folders name the classes" in zsl("embed album --backbone=vit,clip --out=both")
    zsl("embed album --backbone=vit --out=one")
    zsl("embed album --backbone=clip --out=two")
    zsl("convert one --join=two --to=tables --out=joined")
    assert load("both").backbone == load("joined").backbone
    np.testing.assert_array_equal(load("both").features, load("joined").features)
    assert "the backbone's text tower" in zsl("fit both --world=closed --method=eszsl --out=m")
    Path("new.csv").write_text("class\nerr\ndeer\n")
    shutil.move("clip", "moved")
    zsl("predict m album --classes=new.csv --backbone=vit,moved --out=found.csv")
    assert {row["predicted_class"] for row in read_csv("found.csv")} <= {"err", "deer"}


def test_names_alone_need_no_photos_and_their_index_grows(zsl):
    lay_out()
    Path("names.csv").write_text("\n".join(["name", *NAMES]))
    assert "text tower" in zsl(
        "fit names.csv --use=names --world=closed --backbone=vit --out=m", status=1
    )
    fit = "fit names.csv --use=names --backbone=clip --out=m"
    assert "90% sure of" in zsl(fit, "--world=closed")
    zsl("predict m album --out=found.csv")
    for row in read_csv("found.csv"):
        assert (row["accepted"] == "true") == (float(row["confidence"]) >= 0.9)

    assert "12 items" in zsl("index m album --out=index")
    Image.new("RGB", (8, 8), "red").save("album/new.png")
    Path("album/broken.png").write_text("no photo")
    Path("album/red/0.png").unlink()
    Path("album/red/4.png").unlink()
    printed = zsl("index m album --out=index")
    assert "11 items" in printed and "broken.png" in printed
    assert "by the text tower" in zsl("search m index dre --out=indexed.csv --html=page.html")
    zsl("search m album dre --out=direct.csv")
    assert [row["id"] for row in read_csv("indexed.csv")] == [
        row["id"] for row in read_csv("direct.csv")
    ]
    assert list(read_csv("direct.csv")[0]) == ["id", "score"]
    assert Path("page.html").read_text().count("<img") == 11


def test_a_list_of_names_loses_none_and_takes_no_idle_option(zsl):
    Path("names.csv").write_text("Dodo\nEmu\nKiwi\n")
    fit = "fit names.csv --use=names --world=closed --backbone=any --out=m"
    assert "'Dodo' may be a class or a header" in zsl(fit, status=1)
    Path("names.csv").write_text("class\nDodo\nEmu\nKiwi\n")
    assert "nothing to tune" in zsl(fit, "--method=eszsl", status=1)
