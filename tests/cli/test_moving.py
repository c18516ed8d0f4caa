"""A model, its backbone and its photos, taken to another machine."""

import shutil
from pathlib import Path

from PIL import Image

from tests.cli.conftest import read_csv
from tests.data.test_photos import tiny_model
from zsl_jax.io.photos import cache


def test_a_moved_backbone_and_moved_photos_work_given_the_new_place(zsl, monkeypatch):
    tiny_model(Path("old/net"), 0)
    tiny_model(Path("other"), 1)
    for number in range(36):
        (folder := Path(f"old/album/kind {number % 6}")).mkdir(parents=True, exist_ok=True)
        image = Image.new("RGB", (8, 8), (number % 6 * 40, number, 99))
        image.paste("white", (3, 3, 5, 5))  # A photo of one colour is blank, and does not train.
        image.save(folder / f"{number}.png")
    rows = [f"kind {n},{('pale', 'red')[n > 2]},{n + 1} cm\n" for n in range(8)]
    Path("guide.csv").write_text("class,hue,length\n" + "".join(rows))
    zsl("embed old/album --classes=guide.csv --backbone=old/net --out=embedded")
    zsl("fit embedded --world=closed --method=eszsl --out=kinds.zsl")
    zsl("predict kinds.zsl old/album --out=before.csv")
    shutil.move("old", "new")
    monkeypatch.setattr(cache, "user_folder", lambda: Path("new"))  # It has seen no photo.

    predict = "predict kinds.zsl new/album --out=after.csv"
    assert "give the new place with --backbone" in zsl(predict, status=1)
    assert "no longer has the weights" in zsl(predict, "--backbone=other", status=1)
    zsl(predict, "--backbone=new/net")
    assert read_csv("after.csv") == read_csv("before.csv")

    search = "search kinds.zsl embedded red --html=found.html"
    assert "give the new place with --photos" in zsl(search)
    assert "holds none of the data's photos" in zsl(search, "--photos=other", status=1)
    assert "Warning" not in zsl(search, "--photos=new/album")
    assert Path("found.html").read_text().count("<img") == 20
