"""The review page, in a real browser."""

import collections
import csv
import dataclasses
import shlex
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

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
LAPTOP = {"width": 1366, "height": 625}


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
    context, faults = browser.new_context(offline=True, viewport=LAPTOP), []

    def open_page():
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent))
        page.goto((tmp_path / "review.html").as_uri())
        return page

    yield open_page
    context.close()
    assert not faults


def saved(page, button="#save"):
    """The file's rows. The page then shows its commands, until a key closes them."""
    with page.expect_download() as download:
        page.click(button)
    download.value.save_as("labels.csv")
    page.click("#notice button")
    with Path("labels.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def loaded(page):
    page.set_input_files("#file", "labels.csv")
    said = page.locator("#notice[open] p").text_content()
    page.click("#notice button")
    return said


def ids(page):
    return page.locator("article").evaluate_all("all => all.map(each => each.ariaLabel)")


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def name_it(page, text):
    press(page, "o")
    page.keyboard.type(text)
    press(page, "Enter")


def commands(page):
    return page.locator("#notice pre").text_content().splitlines()


def run(line):
    assert cli.run(shlex.split(line.removeprefix("zsl-jax "))) == 0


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


def test_two_rounds_of_labels_teach_and_certify_the_model(opened):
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
    rows = saved(page)
    assert {tuple(row.values()) for row in rows} == {(n, "dark teal", "doubt") for n in first}
    (update,) = commands(page)
    run(update)

    Path("inbox", first[0]).rename("inbox/renamed.png")
    taught = {"renamed.png", *first[1:]}
    run("predict taught.zsl inbox --out=after.csv --html=review.html")
    assert {row["predicted_class"] for row in read_csv("after.csv")} == {"dark teal"}
    page = opened()
    expect(page.locator("article.labelled")).to_have_count(3)
    assert set(ids(page)[-3:]) == taught
    page.select_option("#view", "random")
    assert len(batch := ids(page)) == 6 and not taught & set(batch)
    press(page, "ArrowRight", *["Enter"] * 6)
    assert {row["id"] for row in saved(page) if row["chosen"] == "random"} == set(batch)
    for line in commands(page):
        run(line)
    certificate = zsl.Model.load("certified.zsl").certificate
    assert certificate.samples > 0 and certificate.errors == 0
    page.fill("#size", "12")
    press(page, "ArrowRight")
    assert len(ids(page)) == 9 and not taught & set(ids(page))


def test_a_saved_file_is_loaded_in_another_browser(opened):
    open_model().predict(STREAM.features).write_html("review.html")
    page = opened()
    press(page, "ArrowRight")
    name_it(page, '=a "new", one')
    page.select_option("#view", "random")
    page.locator("article").first.focus()
    press(page, "Enter", "n")
    rows = saved(page)
    assert sorted(row["chosen"] for row in rows) == ["doubt", "random", "random"]
    page.evaluate("localStorage.clear()")
    page = opened()
    expect(page.locator("#progress")).to_have_text("0 labelled")
    with Path("labels.csv").open("a") as file:
        file.write("elsewhere.jpg,species 1,doubt")
    assert loaded(page).startswith("Loaded 3 labels. Left out 1 ")
    assert saved(page) == rows
    Path("labels.csv").write_text("CLASS;id\nSpecies_3;7\n")
    loaded(page)
    assert {"id": "7", "class": "species 3", "chosen": "doubt"} in saved(page)
    Path("labels.csv").write_text("name,age")
    assert "needs the columns id and class" in loaded(page)

    open_model().predict(STREAM.features + 1).write_html("review.html")
    expect(opened().locator("#progress")).to_have_text("0 labelled")  # The same ids, other samples.


def test_groups_come_first_and_naming_one_makes_a_class(opened):
    (model := open_model()).save("my model")
    np.save("inbox.npy", STREAM.features)
    strangers = collections.Counter(STREAM.labels[STREAM.kinds == "stranger"])
    (first, _), (second, _) = strangers.most_common(2)
    odd = np.flatnonzero(STREAM.kinds == "trained")[0]
    names = np.select([STREAM.labels == first, STREAM.labels == second], ["group 2", "group 1"], "")
    names[odd] = "group 2"
    found = model.predict("inbox.npy")
    groups = {"group 1": "", "group 2": "like a <b>wren"}
    found = dataclasses.replace(found, group=tuple(names.tolist()), groups=groups)
    found.write_html("review.html", command={"model": "my model", "input": "inbox.npy"})
    page = opened()
    assert ids(page) == ["group 2", "group 1"]
    expect(page.locator(".description").first).to_have_text("like a <b>wren")
    page.get_by_title(str(odd), exact=True).click()
    name_it(page, "Cooper's $hawk")
    press(page, "n")
    expect(page.locator("#view")).to_have_value("doubt")
    page.go_back()
    page.locator(".keep").last.click()  # Taken out afterwards, it loses the group's label.
    labels = {int(row["id"]): row["class"] for row in saved(page)}
    assert labels == {
        **dict.fromkeys(np.flatnonzero(STREAM.labels == first), "Cooper's $hawk"),
        **dict.fromkeys(np.flatnonzero(STREAM.labels == second)[:-1], "(none)"),
    }
    run(*commands(page))
    after = zsl.Model.load("taught.zsl").predict(STREAM.features[STREAM.labels == first])
    assert after.predicted.count("Cooper's $hawk") > 0.8 * len(after)


def test_only_an_unbroken_random_batch_backs_a_certificate(opened):
    model, features = open_model(), STREAM.features
    model.predict(features).write_html("review.html")
    page = opened()
    press(page, "Enter", "n", "n", "n")
    assert {row["chosen"] for row in saved(page)} == {"doubt"}
    with pytest.raises(zsl.InputError, match=r"Left out 3 labels .* random batch"):
        model.calibrate(features, labels="labels.csv")

    page.select_option("#view", "random")
    batch = ids(page)
    page.locator("article").first.focus()
    press(page, *["Enter"] * 9, "ArrowRight", "ArrowRight", "Enter", "s")
    expect(page.locator("#gap")).to_contain_text(f"first that of {batch[9]}.")
    press(page, "Enter")
    assert focused(page) == batch[9]
    press(page, "Enter", "s")
    rows = saved(page, "#anyway")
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
    expect(page.locator(".verdict").first).to_be_in_viewport()
    press(page, "ArrowRight", "ArrowRight", "2", "n", "u", *["ArrowRight"] * 46)
    expect(page.locator("#place")).to_contain_text("49 to 96")
    assert saved(page) == [{"id": names[1], "class": second, "chosen": "doubt"}]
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
    rows = saved(page)
    assert loaded(page) == "Loaded 5 labels." and saved(page) == rows
    Path("labels.csv").write_text(Path("labels.csv").read_text().replace("doubt", "random"))
    assert model.calibrate(data, labels="labels.csv").certificate.samples == 5


def test_ten_thousand_samples_draw_one_page_of_cards(opened, monkeypatch):
    found = closed_model().predict(np.resize(DATA.features, (10_000, 24)))
    found.write_html("review.html")
    page = opened()
    expect(page.locator("#place")).to_have_text("1 to 48 of 10,000")
    assert page.locator("*").count() < 5000
    monkeypatch.setattr("zsl_jax.report.predictions.MAX_SAMPLES", 9999)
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
