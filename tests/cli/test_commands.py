import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image

from tests.cli.conftest import read_csv
from tests.data.samples import assert_same
from tests.data.test_photos import tiny_model
from tests.model.models import AWKWARD, BACKBONE, DATA, closed_model
from zsl_jax import Model, load
from zsl_jax.data import save


def test_from_a_folder_to_certified_predictions(zsl):
    assert "15 seen, 5 unseen" in zsl("inspect data")
    accuracy = np.mean(closed_model().expectation.accuracies)
    assert f"per-class accuracy was {accuracy:.0%}" in zsl(
        "fit data --world=closed --out=new/model"
    )
    assert "No certificate" in zsl("predict new/model data --out=out.csv")
    assert "Certified" in zsl("calibrate new/model data --risk=0.3 --confidence=0.9 --out=sure")
    assert "with probability 90%" in zsl("predict sure data --out=out.csv")
    rows, wanted = read_csv("out.csv"), Model.load("sure").predict(DATA)
    assert list(rows[0])[:4] == ["id", "predicted_class", "confidence", "accepted"]
    assert tuple(row["id"] for row in rows) == wanted.ids
    assert [float(row["confidence"]) for row in rows] == wanted.confidence.tolist()
    assert [json.loads(row["accepted"]) for row in rows] == wanted.accepted.tolist()
    assert "accepts nothing" in zsl("calibrate sure data --risk=0.001 --out=sure")


def test_a_tilde_is_the_home_folder(zsl, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    zsl("predict ~/model ~/data --out=~/out.csv")
    assert read_csv("out.csv")


def test_converting_there_and_back_loses_nothing(zsl):
    zsl("convert data --to=xlsa17 --out=mat")
    zsl("convert mat --to=tables --out=back")
    assert_same(load("data"), load("back"))


def test_awkward_names_stay_text(zsl):
    ids = ["=cmd", '"><script>', *DATA.ids[2:]]
    save(DATA.replace(ids=ids, pictures=None), "odd")
    zsl("predict model odd --out=out.csv")
    rows = read_csv("out.csv")
    assert {row["predicted_class"] for row in rows} >= {"'=1+1", *AWKWARD[1:]}
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    printed = zsl("search model odd --top=999 --html=out.html", "<i>crest</i>, <u>x</u>")
    page = BeautifulSoup(Path("out.html").read_text("utf-8"), "html.parser")
    assert all(name in printed and name in page.text for name in (*AWKWARD, *ids[:2]))
    assert len(page("figure")) == len(DATA)
    assert not page(["b", "i", "u", "script"])


def test_search_shows_what_it_ignored(zsl):
    printed = zsl("search model data --top=3", "red crown, not long bill, blak wnig")
    assert "Searched for red crown, not long bill." in printed
    assert "Did you mean 'black wing'?" in printed
    assert len(printed.splitlines()) == 2 + 3


def test_a_contact_sheet_shows_arrays_and_survives_lost_files(zsl):
    for pictures, images in ((np.ones((len(DATA), 4, 4)), 20), (["lost.jpg"] * len(DATA), 0)):
        closed_model().search(DATA.replace(pictures=pictures), "fur").write_html("out.html")
        page = BeautifulSoup(Path("out.html").read_text("utf-8"), "html.parser")
        assert (len(page("figure")), len(page("img"))) == (20, images)


def test_photos_from_embedding_to_search(zsl, monkeypatch):
    # The answers are compared to the last digit, which on an accelerator depends on the batch.
    monkeypatch.setattr("zsl_jax.networks.devices._BATCH", 1)
    random, lines = np.random.default_rng(0), ["class,split,red,green,blue"]
    for number, colour in enumerate(random.integers(20, 235, (13, 3))):
        lines.append(
            f"c{number},{'seen' if number < 10 else 'unseen'},{str(colour.tolist())[1:-1]}"
        )
        (folder := Path(f"album/images/c{number}")).mkdir(parents=True)
        for photo in range(3):
            pixels = colour + random.integers(-20, 20, (8, 8, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{photo}.jpg")
    Path("album/classes.csv").write_text("\n".join(lines))
    zsl("embed album --out=tables --backbone", tiny_model(Path("network"), 0))
    zsl("fit tables --world=closed --method=nov --out=colours")
    zsl("predict colours tables --out=all.csv")
    unlabelled = [dict(list(row.items())[:-1]) for row in read_csv("all.csv")]
    zsl("predict colours album/images/c10/1.jpg --out=one.csv")
    assert read_csv("one.csv") == [unlabelled[1] | {"id": "1.jpg"}]
    Path("album/images/broken.jpg").write_text("no photo")
    assert "broken.jpg" in zsl("predict colours album --out=album.csv")
    assert read_csv("album.csv")[-9:] == unlabelled
    zsl("search colours album/images red --top=4 --html=out.html")
    assert Path("out.html").read_text("utf-8").count("data:image/jpeg") == 4


def test_features_of_another_backbone_are_refused_at_equal_width(zsl):
    save(DATA.replace(backbone="other/model#v1-fedcba9876543210"), "other")
    for source in ("other", "other/features.npy"):
        assert BACKBONE in zsl(f"predict model {source} --out=out.csv", status=1)
    shutil.copy("other/features.npy", "alone.npy")
    assert "cannot be checked" in zsl("predict model alone.npy --out=out.csv")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inspect dta", "Did you mean 'data'"),
        ("fit data --out=x --method=prototype", "Did you mean 'prototypes'"),
        ("fit data --out=model/x", "not a writable folder"),
        ("predict data model --out=x", "is a folder"),
        ("predict data/classes.csv data --out=x", "not a whole model file"),
        ("predict modl data --out=x", "no such file"),
        ("predict model dat --out=x", "Did you mean 'data'"),
        ("predict model data --out=model", "is there already"),
        ("predict model data --classes=none.csv --out=x", "none.csv: there is no such file"),
        ("calibrate model data --risk=10 --out=x", "0.1 for 10%"),
        (
            "calibrate model data --risk=0.1 --confidence=95 --out=x",
            "confidence must be a fraction",
        ),
        ("calibrate model data/features.npy --risk=0.1 --out=x", "needs labelled test samples"),
        ("search model data strips --top=0", "top must be at least 1"),
        ("search model data qqq --html=x", "no known attribute"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(zsl, line, message):
    assert message in zsl(line, status=1)
    assert sorted(os.listdir()) == ["data", "model"]  # noqa: PTH208


def test_fit_takes_a_grid(zsl):
    printed = zsl(
        "fit data --world=closed --method=eszsl --out=m",
        *("--grid=feature_ridge=7,7.5", "--grid", "attribute_ridge=2"),
    )
    assert "feature_ridge=7" in printed and "attribute_ridge=2" in printed
    assert "Did you mean 'shrinkage'" in zsl("fit data --grid=shrinkge=1 --out=m", status=1)
