"""In a real browser: a detector's boxes, and sensors' readings."""

import base64
import dataclasses
import io
import string
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import zsl_jax as zsl
from tests.cli.conftest import read_csv
from tests.cli.test_field_photos import photo
from tests.data.test_boxes import LEFT, RIGHT, seen, written
from tests.report.browsing import (
    LABELS,
    PAGE,
    card,
    command,
    ids,
    labels,
    name_it,
    press,
    run,
    saved,
)  # fmt: skip
from tests.sensors import make_sensors
from tests.words.test_text_models import tiny_clip
from tests.world.worlds import GRID
from zsl_jax.model import starting
from zsl_jax.networks.backbone import Backbone
from zsl_jax.report import thumbnails
from zsl_jax.words import encoders

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
REVIEW = "review names.csv inbox --backbone=clip --boxes=boxes.json --out=review"


@pytest.fixture
def traps(opened):
    """Returns a function that writes frames with these boxes, and reviews them."""
    tiny_clip(Path("clip"), letters=string.ascii_lowercase + ".,")
    Path("names.csv").write_text("name\nred\ndeer\nreed\n")

    def review(entries):
        for seed, name in enumerate(entries):
            if not Path("inbox", name).exists():
                photo(f"inbox/{name}", seed)
        written(Path.cwd(), entries)
        run(REVIEW)
        return opened(PAGE, fresh=True)

    return review


def label_frame(page, name, label):
    page.get_by_title(name, exact=True).click()
    page.keyboard.insert_text(label)
    press(page, "Enter")


def given():
    return {row["id"]: row["label"] for row in read_csv("review/answers.csv") if row["label"]}


def test_a_trigger_is_one_card_and_a_later_round_repeats_no_work(traps, monkeypatch):
    for second in range(3):
        photo(f"inbox/{second}.jpg", 4 * second, f"10:00:0{second}")
    entries = {"0.jpg": [], "1.jpg": [seen()], "2.jpg": [seen()], "alone.png": [seen()]}
    page = traps(entries)
    assert sorted(ids(page)) == ["1.jpg", "alone.png"]
    expect(card(page, "1.jpg").locator("img")).to_have_count(3)
    card(page, "1.jpg").focus()
    name_it(page, "elk")
    assert labels(page) == {"1.jpg": "elk", "2.jpg": "elk"}  # The first frame shows no animal.
    traps(entries)
    first = Path(PAGE).read_bytes()
    monkeypatch.delattr(thumbnails, "_read")
    monkeypatch.delattr(encoders, "encode")
    monkeypatch.delattr(Backbone, "features")
    monkeypatch.setattr(starting, "fit", lambda *_, **__: pytest.fail("It fits again."))
    traps(entries)
    assert given() == {"1.jpg": "elk", "2.jpg": "elk"} and Path(PAGE).read_bytes() == first


def test_frames_without_a_box_keep_their_labels_and_a_missed_animal_is_reported(traps, capsys):
    entries = {"wind.png": [], "missed.png": [seen(0.05)], "walker.png": [seen(category="2")]}
    page = traps(entries)
    for name, label in (("wind.png", "empty"), ("missed.png", "deer"), ("walker.png", "none")):
        card(page, name).focus()
        name_it(page, label)
    wanted = labels(page)
    capsys.readouterr()
    run(f"update review/model.zsl inbox --boxes=boxes.json --labels={LABELS} --out=taught.zsl")
    assert "missed an animal in 1 of those: 'missed.png'" in capsys.readouterr().err
    page = traps(entries)
    assert given() == wanted == {"wind.png": "(none)", "missed.png": "deer", "walker.png": "(none)"}
    expect(page.locator("header")).to_contain_text("Named 3 of 3")
    expect(page.locator("header")).to_contain_text("missed an animal in 1 of those: 'missed.png'")
    traps(entries | {"missed.png": [seen()]})  # A keener detector finds it.
    assert zsl.Model.load("review/model.zsl").judge.ledger.labels == ("deer",)


def test_a_label_follows_its_box(traps):
    page = traps({"two.png": [seen(0.9, LEFT), seen(0.5, RIGHT)]})
    label_frame(page, "two.png", "deer")
    label_frame(page, "two.png#2", "reed")
    saved(page)
    page = traps({"two.png": [seen(0.4, [0.03, 0, 0.45, 0.9]), seen(0.8, RIGHT)]})
    assert given() == labels(page) == {"two.png": "reed", "two.png#2": "deer"}
    page = traps({"two.png": [seen(0.4, [0.4, 0.4, 0.2, 0.2])]})  # Something else.
    assert not given() and sorted(row["class"] for row in saved(page)) == ["deer", "reed"]


def test_a_card_shows_the_crop_that_the_model_saw(traps):
    frame = Image.open(photo("inbox/far.png", 0)).resize((400, 200))
    frame.paste("lime", (300, 100, 320, 120))
    frame.save("inbox/far.png")
    page = traps({"far.png": [seen(bbox=[0.75, 0.5, 0.05, 0.1])]})
    address = page.locator(".photo").get_attribute("src")
    crop = np.array(Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))))
    assert crop.shape == (20, 20, 3) and crop[..., 1].min() > 240
    assert page.locator(".photo").bounding_box()["height"] > 150
    page.locator(".photo").click()
    assert page.locator("#enlarged img").first.evaluate("whole => whole.naturalWidth") == 400


def sensors(**options):
    """Writes a model of four sensors, and returns their data, in runs of 15 rows."""
    data = make_sensors(noise=1, shift=6).replace(feature_names=list("abcd"), standardise=True)
    data = data.replace(events=(np.arange(len(data)) // 15).astype(str))
    zsl.fit(data, grid=GRID, progress=False, **options).save("plant.zsl")
    return data


def write_table(header, rows):
    Path("inbox.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def test_the_next_command_reads_the_same_rows_and_readings_are_plotted(opened):
    readings = sensors(window=1).features[[0, 100, 200, 400]] + 0.001
    write_table("Tag,a,b,c,d", ([tag, *row] for tag, row in zip("2301", readings, strict=True)))
    run("predict plant.zsl inbox.csv --column=Tag=id --html=review.html")
    page = opened()
    expect(page.locator("article").first.locator("svg")).to_have_count(4)
    title = ids(page)[0]
    press(page, "ArrowRight", "n")
    saved(page)
    run(command(page))
    model = zsl.Model.load("review/model.zsl")
    assert given() == {title: "(none)"}
    taught = model.scaling(readings[["2301".index(title)]])
    np.testing.assert_allclose(model.judge.ledger.features, taught, atol=1e-3)

    found = zsl.Model.load("plant.zsl").predict("inbox.csv", columns={"Tag": "id"})
    dataclasses.replace(found, group=("g",) * 4, groups={"g": ""}).write_html("review.html")
    expect(opened().locator(".members svg")).to_have_count(4)


@pytest.mark.parametrize(("window", "rows"), [(1, 15), (5, 5)])
def test_a_run_or_its_window_is_a_card_with_a_plot(opened, window, rows):
    tested = sensors(window=window).test_set()
    pairs = zip(tested.events, np.asarray(tested.features), strict=True)
    write_table("event,a,b,c,d", ([event, *row] for event, row in pairs))
    run("review plant.zsl inbox.csv --out=review")
    page = opened(PAGE)
    page.select_option("#view", "doubt")
    assert len(ids(page)) == len(tested) // rows
    line = page.locator("polyline").first.get_attribute("points")
    assert len(line.split()) == rows
    press(page, "ArrowRight", "n")
    page.select_option("#view", "random")
    assert len(ids(page)) == 3 * 15 // rows
    press(page, "ArrowRight", *["Enter"] * (15 // rows))
    sides = [row["chosen"] for row in saved(page)]
    assert (sides.count("doubt"), sides.count("random")) == (rows, 15)
    run(command(page))
    assert len(given()) == rows + 15
    assert set(zsl.Model.load("review/model.zsl").judge.ledger.labels) == {"(none)"}
