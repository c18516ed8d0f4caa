"""The review page, in a real browser."""

import csv
import dataclasses
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import zsl_jax as zsl
from tests.cli.conftest import read_csv
from tests.data.test_photos import tiny_model
from tests.model.models import DATA, closed_model
from tests.world.worlds import GRID, STREAM, open_model
from zsl_jax import cli
from zsl_jax.report import review

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser, tmp_path, monkeypatch):
    """Opens review.html offline. Any error of its script, or any request, fails the test."""
    monkeypatch.chdir(tmp_path)
    context, faults = browser.new_context(offline=True), []

    def open_page():
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent))
        page.goto((tmp_path / "review.html").as_uri())
        return page

    yield open_page
    context.close()
    assert not faults


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as("labels.csv")
    with Path("labels.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def ids(page):
    return page.locator("article").evaluate_all("all => all.map(each => each.ariaLabel)")


def run(line):
    assert cli.run(line.split()) == 0


def lay_out_colours():
    """Classes of noisy colours. A slip in the table makes the model mistake the inbox's colour."""
    random, rows = np.random.default_rng(0), ["class,r,g,b", "dark teal,2,1,0", "sea green,0,1,1"]
    for levels in np.ndindex(3, 3, 3):
        name = "dark teal" if levels == (0, 1, 1) else "colour {}{}{}".format(*levels)
        folder = Path("inbox" if name == "dark teal" else f"colours/{name}")
        folder.mkdir(parents=True)
        for number in range(6):
            pixels = 25 + 100 * np.array(levels) + random.integers(-20, 20, (32, 32, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
        rows += [] if name == "dark teal" else ["{},{},{},{}".format(name, *levels)]
    Path("colours/classes.csv").write_text("\n".join(rows))


def test_corrections_survive_a_reload_and_teach_the_model(opened):
    lay_out_colours()
    data = zsl.data.embed("colours", "data", tiny_model(Path("backbone"), 0), progress=False)
    zsl.fit(data, grid=GRID, progress=False).save("model")
    shutil.copytree("colours/colour 012", "colours/sea green")  # for the page alone
    run("predict model inbox --out=before.csv --html=review.html --examples=colours")
    before = {row["id"]: row for row in read_csv("before.csv")}
    page = opened()
    assert ids(page) == sorted(before, key=lambda name: float(before[name]["confidence"]))
    assert page.locator(".photo").first.evaluate("photo => photo.naturalWidth") > 0
    assert page.locator(".examples img").count() > 0

    wrong = [name for name in ids(page) if before[name]["predicted_class"] != "dark teal"][:3]
    for name in wrong:
        page.get_by_label(name, exact=True).get_by_text("Other class").click()
        page.keyboard.type("K TEAL")
        page.keyboard.press("Enter")
    page.reload()
    expect(page.locator("article.labelled")).to_have_count(3)
    assert saved(page) == [{"id": name, "class": "dark teal", "chosen": "doubt"} for name in wrong]
    run("update model inbox --labels=labels.csv --out=taught")
    run("predict taught inbox --out=after.csv")
    after = {row["id"]: row["predicted_class"] for row in read_csv("after.csv")}
    assert [after[name] for name in wrong] == ["dark teal"] * 3


def test_only_an_unbroken_random_batch_backs_a_certificate(opened):
    model, features = open_model(), STREAM.features
    model.predict(features).write_html("review.html")
    page = opened()
    for key in ("Enter", "n", "n", "n"):
        page.keyboard.press(key)
    assert {row["chosen"] for row in saved(page)} == {"doubt"}
    with pytest.raises(zsl.InputError, match=r"Left out 3 labels .* random batch"):
        model.calibrate(features, labels="labels.csv")

    page.select_option("#view", "random")
    batch = ids(page)
    page.locator("article").first.focus()
    for key in (*["Enter"] * 10, "ArrowRight", "Enter"):
        page.keyboard.press(key)
    rows = saved(page)
    assert {row["id"] for row in rows if row["chosen"] == "random"} == set(batch[:10])
    with pytest.warns(zsl.ZslWarning, match="Kept back the 10 labels"):
        taught = model.update(features, "labels.csv")
    with pytest.warns(zsl.ZslWarning, match=f"Left out {len(rows) - 10} labels .* by doubt"):
        assert taught.calibrate(features, labels="labels.csv").certificate.samples == 10


def test_keys_pick_undo_and_turn_the_page(opened):
    model = closed_model()
    strict = dataclasses.replace(model.estimate, threshold=0.8)
    found = dataclasses.replace(model, estimate=strict).predict(DATA.features)
    found.write_html("review.html")
    page = opened()
    second = page.locator("article").nth(1).locator(".options button").nth(1).get_attribute("value")
    names = ids(page)
    for key in ("ArrowRight", "ArrowRight", "2", "n", "u", *["ArrowRight"] * 46):
        page.keyboard.press(key)
    expect(page.locator("#place")).to_contain_text("49 to 96")
    assert saved(page) == [{"id": names[1], "class": second, "chosen": "doubt"}]

    page.select_option("#class", name := max(found._by_class(), key=lambda row: row[2])[0])
    page.select_option("#outcome", "refused")
    rows = np.flatnonzero((np.array(found.predicted) == name) & ~found.accepted)
    doubtful = rows[np.argsort(found.confidence[rows], kind="stable")][:48]
    assert rows.size and ids(page) == [found.ids[row] for row in doubtful]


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
    saved(page)
    Path("labels.csv").write_text(Path("labels.csv").read_text().replace("doubt", "random"))
    assert model.calibrate(data, labels="labels.csv").certificate.samples == 5


def test_ten_thousand_samples_draw_one_page_of_cards(opened, monkeypatch):
    found = closed_model().predict(np.resize(DATA.features, (10_000, 24)))
    found.write_html("review.html")
    page = opened()
    expect(page.locator("#place")).to_have_text("1 to 48 of 10,000")
    assert page.locator("*").count() < 5000
    monkeypatch.setattr(review, "MAX_SAMPLES", 9999)
    with pytest.raises(zsl.InputError, match="limit of 9,999"):
        found.write_html("review.html")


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
