"""From a folder of frames to answers: kept features, boxes, triggers and blank frames."""

import json
import string
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.cli.conftest import read_csv
from tests.data.test_boxes import LEFT, RIGHT, seen, written
from tests.words.test_text_models import tiny_clip
from zsl_jax import Model, load
from zsl_jax.io.photos.triggers import triggers
from zsl_jax.networks.backbone import Backbone

NAMES = "red", "deer", "reed", "deed"


def photo(path, seed, taken=None, camera="Trap"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pixels = (
        np.random.default_rng(seed).integers(60, size=(16, 32, 3)) + 190 * np.eye(4, 3)[seed % 4]
    )
    tags = Image.Exif()
    if taken:
        tags[0x0110], tags.get_ifd(0x8769)[0x9003] = camera, f"2024:05:01 {taken}"
    Image.fromarray(np.uint8(pixels)).save(path, exif=tags)
    return Path(path)


@pytest.fixture
def names(zsl):
    tiny_clip(Path("clip"), letters=string.ascii_lowercase + ".,")
    Path("names.csv").write_text("\n".join(["name", *NAMES]))
    assert "World       open" in zsl("fit names.csv --backbone=clip --out=m")
    return zsl


def test_fit_takes_photos_with_no_table_and_embeds_each_once(names, monkeypatch):
    for seed in range(32):
        photo(f"album/{NAMES[seed % 4]}/{seed}.png", seed)
    embedded, real = [], Backbone.features
    monkeypatch.setattr(Backbone, "features", lambda own, x: embedded.extend(x) or real(own, x))
    printed = names("fit album --backbone=clip --out=m")
    assert "Sources     names" in printed and "4 trained" in printed
    photo("album/red/new.png", 32)
    names("fit album --backbone=clip --risk=0.2 --out=m")
    names("predict m album --out=found.csv")
    assert len(embedded) == 33
    assert all(row["id"].startswith(row["predicted_class"]) for row in read_csv("found.csv"))


def test_each_animal_gets_an_answer_and_other_frames_pass_through(names):
    entries = {
        "two.png": [seen(0.5), seen(0.9, RIGHT), seen(category="3")],
        "walker.png": [seen(category="2")],
        "wind.png": [seen(0.05, LEFT)],
    }
    for seed, name in enumerate(entries):
        photo(f"inbox/{name}", seed)
    boxes = f"--boxes={written(Path.cwd(), entries)}"
    names("predict m inbox --out=found.csv --html=page.html", boxes)
    first, second, *others = read_csv("found.csv")
    assert (first["id"], second["id"]) == ("two.png", "two.png#2")
    assert first["confidence"] != second["confidence"] and first["event"] == second["event"]
    assert [(row["reason"], row["predicted_class"]) for row in others] == [
        ("person", ""),
        ("empty", ""),
    ]
    names("predict m inbox --out=found.json", boxes)
    output = json.loads(Path("found.json").read_text())
    weaker, surer, vehicle = output["images"][0]["detections"]
    for detection, row in ((surer, first), (weaker, second)):
        ((number, confidence),) = detection["classifications"]
        wanted = row["predicted_class"] if row["accepted"] == "true" else "unknown"
        assert output["classification_categories"][number] == wanted
        own = 1 - float(row["confidence"]) if wanted == "unknown" else float(row["confidence"])
        assert confidence == pytest.approx(own, abs=1e-4)
    assert "classifications" not in vehicle
    Path("labels.csv").write_text("id,class\ntwo.png#2,deer\nwind.png,(none)\n")
    printed = names("update m inbox --labels=labels.csv --out=taught", boxes)
    assert "1 labelled 'deer'" in printed and "teach nothing: 'wind.png'" in printed
    assert "only with --boxes" in names("predict m inbox --out=other.json", status=1)


@pytest.mark.parametrize("world", ["open", "closed"])
def test_no_world_accepts_a_frame_with_nothing_in_it(names, world):
    names(f"fit names.csv --backbone=clip --world={world} --risk=0.9 --out=m")
    found = Model.load("m").predict([Image.new("RGB", (40, 30), c) for c in ("black", "grey")])
    assert found.reason == ("blank", "blank") and not found.accepted.any()


def test_a_trigger_is_a_short_run_of_one_camera_in_one_folder(zsl):
    frames = {
        "a/1.jpg": ("23:59:50",),
        "a/3.jpg": ("23:59:56",),
        "a/2.jpg": ("23:59:52",),
        "a/later.jpg": ("12:00:00",),
        "a/other.jpg": ("23:59:51", "Phone"),
        "a/untimed.jpg": (),
        "b/1.jpg": ("23:59:50",),
    }
    frames |= {f"lapse/{second}.jpg": (f"10:00:{second:02}",) for second in range(25)}
    files = [photo(f"album/{name}", 0, *tags) for name, tags in frames.items()]
    assert triggers(files, list(frames)) == ["a/1.jpg"] * 3 + [""] * 29


def test_a_triggers_frames_share_an_answer_and_a_dataset_keeps_them(names):
    for seed in range(3):
        photo(f"album/red/{seed}.jpg", 4 * seed, ("10:00:00", "10:00:01", "11:00:00")[seed])
    first, second, third = Model.load("m").predict("album").confidence
    assert first == second != third
    names("embed album --backbone=clip --out=timed")
    assert load("timed").events.tolist() == ["red/0.jpg", "red/0.jpg", ""]
    Path("events.csv").write_text("id,event\nred/2.jpg,dusk\n")
    names("embed album --backbone=clip --events=events.csv --out=named")
    assert load("named").events.tolist() == ["", "", "dusk"]
