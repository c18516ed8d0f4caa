"""The review page's keys, menus and files, in a real browser."""

import dataclasses
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image
from playwright.sync_api import expect

import zsl_jax as zsl
from tests.cli.conftest import read_csv
from tests.data.test_photos import tiny_model
from tests.model.models import DATA, closed_model
from tests.report.browsing import command, focused, ids, labels, loaded, name_it, press, run, saved
from tests.world.worlds import GRID, STREAM, open_model

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


def lay_out_colours():
    """Classes of noisy colours. A slip in the table makes the model mistake the inbox's colour."""
    random, rows = np.random.default_rng(0), ["class,r,g,b", "dark teal,2,1,0", "sea green,0,1,1"]
    for levels in np.ndindex(3, 3, 3):
        name = "dark teal" if levels == (0, 1, 1) else "colour {}{}{}".format(*levels)
        folder = Path("inbox" if name == "dark teal" else f"colours/{name}")
        folder.mkdir(parents=True)
        for number in range(12 if name == "dark teal" else 6):
            pixels = 25 + 100 * np.array(levels) + random.integers(-20, 20, (32, 32, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
        rows += [] if name == "dark teal" else ["{},{},{},{}".format(name, *levels)]
    Path("colours/classes.csv").write_text("\n".join(rows))


def test_the_page_of_predict_leads_into_rounds_that_teach_and_certify(opened):
    lay_out_colours()
    data = zsl.data.embed("colours", "data", tiny_model(Path("backbone"), 0), progress=False)
    zsl.fit(data, grid=GRID, progress=False).save("model")
    shutil.copytree("colours/colour 012", "colours/sea green")  # for the page alone
    Path("inbox/cut.png").write_text("no photo")
    run("predict model inbox --out=before.csv --html=review.html --examples=colours")
    assert "dark teal" not in {row["predicted_class"] for row in read_csv("before.csv")}
    page = opened()
    expect(page.locator("header")).to_contain_text("Warning: Skipped 1 unreadable files")
    assert page.locator(".examples img").count() > 0
    page.locator(".photo").first.click()
    assert page.locator("#enlarged img").bounding_box()["height"] > 500
    press(page, "z")
    first = ids(page)[:3]
    for _ in first:
        name_it(page, "K TEAL")
    assert labels(page) == dict.fromkeys(first, "dark teal")
    Path("inbox", first[0]).rename("inbox/renamed.png")
    run(command(page))
    answers = read_csv("review/answers.csv")
    assert {row["predicted_class"] for row in answers} == {"dark teal"}
    taught = {"renamed.png", *first[1:]}
    assert {row["id"] for row in answers if row["label"]} == taught

    page = opened("review/review.html", fresh=True)
    expect(page.locator("article.labelled")).to_have_count(3)
    assert set(ids(page)[-3:]) == taught
    page.select_option("#view", "random")
    assert len(batch := ids(page)) == 6 and not taught & set(batch)
    press(page, "ArrowRight", *["Enter"] * 6)
    assert {row["id"] for row in saved(page) if row["chosen"] == "random"} == set(batch)
    assert zsl.review("model", "inbox", "review", risk=0.9).model.certificate.errors == 0
    page.fill("#size", "8")
    press(page, "ArrowRight")
    assert ids(page)[:6] == batch and len(ids(page)) == 8


def test_a_saved_file_is_loaded_in_another_browser(opened):
    open_model().predict(STREAM.features).write_html("review.html")
    page = opened()
    press(page, "ArrowRight")
    name_it(page, '=a "new", one')
    page.select_option("#view", "random")
    page.locator("article").first.focus()
    press(page, "Enter", "n")
    assert sorted(row["chosen"] for row in saved(page)) == ["doubt", "random", "random"]
    before = labels(page)
    assert labels(opened()) == before  # The same browser has kept them.
    page = opened(fresh=True)
    expect(page.locator("#progress")).to_have_text("0 labelled")
    with Path("review/labels.csv").open("a") as file:
        file.write("elsewhere.jpg,species 1,doubt")
    assert "1 whose sample is not on this page" in loaded(page, "review/labels.csv")
    assert labels(page) == before | {"elsewhere.jpg": "species 1"}
    Path("mine.csv").write_text("CLASS;id;note\nSpecies_3;7;by the gate\n")
    loaded(page, "mine.csv")
    assert [(row["class"], row["note"]) for row in saved(page) if row["id"] == "7"] == [
        ("species 3", "by the gate")
    ]
    Path("mine.csv").write_text("name,age")
    assert "needs the columns id and class" in loaded(page, "mine.csv")

    open_model().predict(STREAM.features + 1).write_html("review.html")
    expect(opened().locator("#progress")).to_have_text("0 labelled")  # The same ids, other samples.


def test_two_tabs_share_their_labels(opened):
    open_model().predict(STREAM.features[:6]).write_html("review.html")
    one, other = opened(), opened()
    press(one, "ArrowRight", "n")
    expect(other.locator("#progress")).to_have_text("1 labelled")
    press(other, "ArrowRight", "n")
    expect(one.locator("#progress")).to_have_text("2 labelled")


def test_keys_pick_undo_and_turn_the_page(opened):
    model = closed_model()
    strict = dataclasses.replace(model.estimate, threshold=0.8)
    found = dataclasses.replace(model, estimate=strict).predict(DATA.features)
    found.write_html("review.html")
    page = opened()
    second = page.locator("article").nth(1).locator(".options button").nth(1).get_attribute("value")
    names = ids(page)
    expect(page.locator(".verdict").first).to_be_in_viewport()
    press(page, "ArrowRight", "ArrowRight", "2", "n", "u", *["ArrowRight"] * 46)
    expect(page.locator("#place")).to_contain_text("49 to 96")
    assert labels(page) == {names[1]: second}
    page.add_style_tag(content="article { min-height: 800px }")  # As with photos and examples.
    page.click("#next")
    menus = page.locator("nav").bounding_box()
    assert 0 <= page.locator("article").first.bounding_box()["y"] - menus["height"] < 20

    page.select_option("#class", name := max(found._by_class(), key=lambda row: row[2])[0])
    of_class = page.text_content("#place")
    page.focus("#outcome")
    press(page, "ArrowDown", "ArrowDown", "ArrowRight")
    rows = np.flatnonzero((np.array(found.predicted) == name) & ~found.accepted)
    doubtful = [found.ids[row] for row in rows[np.argsort(found.confidence[rows], kind="stable")]]
    assert rows.size and ids(page) == doubtful[:48]
    assert page.text_content("#place") != of_class
    assert focused(page) == next(each for each in doubtful if each != names[1])
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#outcome")).to_have_value("refused")
    assert ids(page) == doubtful[:48]
    page.go_back()
    page.go_back()
    expect(page.locator("#outcome")).to_have_value("")
    expect(page.locator("#place")).to_have_text(of_class)


def test_the_picker_gives_the_highlighted_class_or_nothing(opened):
    open_model().predict(STREAM.features[:6]).write_html("review.html")
    page = opened()
    press(page, "ArrowRight", "o", "Enter")
    expect(page.locator("#picker")).to_be_visible()
    expect(page.locator("#progress")).to_have_text("0 labelled")
    page.keyboard.type("species 2")
    press(page, "ArrowDown", "ArrowDown", "ArrowUp")
    expect(page.get_by_role("option", selected=True).last).to_have_text("species 20")
    press(page, "Enter", "o", "ArrowDown", "Escape")
    assert [row["class"] for row in saved(page)] == ["species 20"]


def test_users_text_stays_text_on_a_narrow_screen(opened):
    odd = ["</script><img src=x onerror=alert(1)>", "=1+1", 'a,"b"', "__proto__", "é" * 300]
    data = DATA.test_set().select(range(5)).replace(ids=odd)
    model = dataclasses.replace(closed_model(), feature_names=tuple(f"<u>{n}" for n in range(24)))
    model.predict(data).write_html("review.html")
    page = opened()
    page.set_viewport_size({"width": 340, "height": 700})
    assert sorted(ids(page)) == sorted(odd)
    assert page.locator("b, u, i, img[src]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    expect(page.locator(".readings td").first).to_contain_text("<u>")
    for card in page.locator("article").all():
        card.locator(".options button").first.click()
    before, page = labels(page), opened(fresh=True)
    assert loaded(page, "review/labels.csv") == "Loaded 5 labels." and labels(page) == before
    assert model.calibrate(data, labels="review/labels.csv").certificate.samples == 5


def test_ten_thousand_samples_draw_one_page_of_cards(opened, monkeypatch):
    noise = np.random.default_rng(0).normal(size=(10_000, 24))
    found = closed_model().predict(np.resize(DATA.features, noise.shape) + noise)
    found.write_html("review.html")
    page = opened()
    expect(page.locator("#place")).to_have_text("1 to 48 of 10,000")
    assert page.locator("*").count() < 5000
    page.select_option("#view", "random")
    batch = ids(page)
    monkeypatch.setattr("zsl_jax.model.reviewing.MOST_SHOWN", 400)
    found.write_html("review.html")
    expect((page := opened()).locator("header")).to_contain_text("which are 400 samples")
    page.select_option("#view", "random")
    assert ids(page) == batch


def test_a_workbook_has_the_tables_cells_and_a_summary(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    closed_model().save("model")
    zsl.data.save(DATA, "data")
    run("predict model data --out=found.XLSX")
    run("predict model data --out=found.txt")
    run("search model data fur --out=hits.xlsx")
    book, rows = openpyxl.load_workbook("found.XLSX"), read_csv("found.txt")
    header, *cells = book.worksheets[0].values
    assert list(header) == list(rows[0])
    assert [row[1] for row in cells] == [row["predicted_class"].lstrip("'") for row in rows]
    assert [row[2] for row in cells] == pytest.approx([float(row["confidence"]) for row in rows])
    assert not [c for sheet in book for row in sheet for c in row if c.data_type == "f"]
    assert sum(row[1] + row[2] for row in list(book["summary"].values)[1:6]) == len(rows)
    assert openpyxl.load_workbook("hits.xlsx").worksheets[0].max_row == 21
