"""Blank frames and a detector's boxes are known on every path."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.cli.conftest import read_csv
from tests.data.test_boxes import LEFT, RIGHT, seen, written
from tests.data.test_photos import tiny_model
from zsl_jax import load

COLOURS = np.array([[200, 0, 0], [0, 200, 0], [0, 0, 200], [200, 200, 0], [0, 200, 200]])
WHOLE = "--backbone=net --world=closed --method=eszsl"


@pytest.fixture
def album(zsl):
    """Four classes of three frames and one that is only described. Frame 0 of each is black."""
    tiny_model(Path("net"), 0)
    random, entries = np.random.default_rng(0), {}
    for label, frame in np.ndindex(5, 3):
        (path := Path(f"album/kind {label}/{frame}.png")).parent.mkdir(parents=True, exist_ok=True)
        pixels = (random.integers(50, size=(16, 32, 3)) + COLOURS[label]) * bool(frame)
        Image.fromarray(np.uint8(pixels)).save(path)
        entries[str(path)] = [seen(0.9, LEFT), seen(0.5, RIGHT)][:frame] or [seen()]
    rows = [f"kind {n},{'un' * (n == 4)}seen,{r},{g},{b}" for n, (r, g, b) in enumerate(COLOURS)]
    Path("album/classes.csv").write_text("\n".join(["class,split,red,green,blue", *rows]))
    written(Path(), entries)
    return zsl


def blanks():
    return [row["id"] for row in read_csv("out.csv") if row["reason"] == "blank"]


def test_a_blank_frame_is_blank_on_every_path_and_never_trains(album):
    assert "Left out 4 blank samples" in album(f"fit album {WHOLE} --out=m")
    album("predict m album --boxes=boxes.json --out=out.csv")
    assert blanks() == [f"kind {n}/0.png" for n in range(5)]
    album("embed album --backbone=net --out=embedded")
    album("predict m embedded --out=out.csv")
    assert blanks() == ["kind 4/0.png"]
    album("predict m embedded/features.npy --out=out.csv")
    assert blanks() == ["0", "3", "6", "9", "12"]
    assert "Left out 4 blank samples" in album("fit embedded --world=closed --method=eszsl --out=m")
    album("convert embedded --join=embedded --to=tables --out=both")
    assert load("both").are_blank().sum() == 5


def test_a_model_of_boxes_asks_for_them_and_searches_by_them(album):
    album("embed album --backbone=net --boxes=boxes.json --out=embedded")
    assert load("embedded").boxed and json.loads(Path("embedded/dataset.json").read_text())["boxed"]
    album(f"fit album {WHOLE} --boxes=boxes.json --out=m")
    assert "with --boxes" in album("predict m album --out=out.csv")
    assert "--boxes" not in album("predict m album --boxes=boxes.json --out=out.csv")
    album("search m album red --boxes=boxes.json --out=direct.csv")
    album("index m album --boxes=boxes.json --out=index")
    album("search m index red --out=indexed.csv")
    ids = [[row["id"] for row in read_csv(f"{name}.csv")] for name in ("direct", "indexed")]
    assert ids[0] == ids[1] and len(ids[0]) == 20 and "kind 0/2.png#2" in ids[0]
