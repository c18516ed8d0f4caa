"""In a real browser, each action does what was meant, can be undone, and loses no label."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import zsl_jax as zsl
from tests.model.models import DATA, closed_model
from tests.report.browsing import (
    LABELS,
    PAGE,
    card,
    command,
    focused,
    ids,
    labels,
    lay_out_rows,
    loaded,
    name_it,
    press,
    run,
    saved,
)  # fmt: skip
from tests.world.worlds import STREAM, open_model
from zsl_jax.data.legend import Legend

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


def write_groups():
    """A page of 12 rows, of which 0 to 4 are one group, and 5 to 7 another."""
    np.save("inbox.npy", STREAM.features[:12])
    found = open_model().predict("inbox.npy")
    names, about = ("big",) * 5 + ("small",) * 3 + ("",) * 4, {"big": "like a <b>wren", "small": ""}
    found = dataclasses.replace(found, group=names, groups=about)
    found.write_html("review.html", command={"model": "my model", "input": "inbox.npy"})


def member(page, name):
    return page.get_by_title(name, exact=True)


def test_an_events_frames_stand_together_and_one_can_differ(opened):
    lay_out_rows(slice(0, 200, 10), frames=3)
    run("review model.zsl inbox.npy --events=events.csv --out=review")
    page = opened(PAGE)
    page.select_option("#view", "doubt")
    titles = ids(page)
    assert sorted(map(int, titles)) == list(range(0, 60, 3))
    first, second, third = (str(int(titles[0]) + step) for step in range(3))
    press(page, "ArrowRight", "n")
    assert labels(page) == dict.fromkeys((first, second, third), "(none)")
    card(page, first).locator(".more").click()
    member(page, first).click()
    page.keyboard.insert_text("species 7")
    press(page, "Enter")
    name_it(page, "species 9")
    assert labels(page) == {first: "species 7", second: "species 9", third: "species 9"}


def test_enter_keeps_a_correction(opened):
    open_model().predict(STREAM.features[:6]).write_html("review.html")
    page = opened()
    first, second = ids(page)[:2]
    option = card(page, first).locator(".options button").nth(1)
    option.click()
    press(page, "Enter")
    assert focused(page) == second
    assert labels(page) == {first: option.get_attribute("value")}


def test_every_action_is_undone_in_order(opened):
    write_groups()
    Path("mine.csv").write_text("id,class\n11,species 2\n")
    page = opened()
    member(page, "1").click()
    press(page, "n")
    name_it(page, "species 5")  # The last group, after which the page turns to the cards.
    expect(page.locator("#view")).to_have_value("doubt")
    card(page, "9").get_by_text("None of these").last.click()
    card(page, "10").focus()
    loaded(page, "mine.csv")
    everything = labels(page)
    assert everything.keys() == {*"0234567", "9", "11"}
    for gone in ({"11"}, {"9"}, {*"567"}):
        press(page, "u")
        everything = {name: label for name, label in everything.items() if name not in gone}
        assert labels(page) == everything
    expect(page.locator("#view")).to_have_value("groups")
    page.click("#undo")
    press(page, "u")
    assert not any(row["class"] or row["taken_out"] for row in saved(page))
    expect(page.locator("#undo")).to_be_disabled()


def test_a_photo_that_was_taken_out_stays_out(opened):
    open_model().save("my model")
    write_groups()
    page = opened()
    expect(page.locator(".description").first).to_have_text("like a <b>wren")
    page.select_option("#view", "doubt")
    card(page, "0").focus()
    name_it(page, "species 3")
    page.select_option("#view", "groups")
    member(page, "1").click()
    saved(page)

    page = opened(fresh=True)
    loaded(page, LABELS)
    card(page, "big").focus()
    name_it(page, "Cooper's $hawk")
    member(page, "4").click()  # Taken out afterwards, it loses the group's label.
    member(page, "0").click()  # This label is its own.
    assert labels(page) == {"0": "species 3", "2": "Cooper's $hawk", "3": "Cooper's $hawk"}
    run(command(page))
    kept = {row["id"] for row in saved(opened(PAGE, fresh=True)) if row["taken_out"]}
    assert kept == {*"014"}


def test_an_older_file_replaces_no_label_unasked(opened):
    open_model().predict(STREAM.features[:6]).write_html("review.html")
    page = opened()
    first, second, third = ids(page)[:3]
    press(page, "ArrowRight", "n", "n")
    saved(page, "older.csv")
    card(page, first).focus()
    name_it(page, "species 4")
    card(page, second).locator(".clear").click()
    with Path("older.csv").open("a") as file:
        file.write(f"{third},species 1\n")
    assert loaded(page, "older.csv", "#keep") == "Loaded 1 labels."
    assert labels(page) == {first: "species 4", third: "species 1"}
    loaded(page, "older.csv", "#replace")
    assert labels(page) == {first: "(none)", second: "(none)", third: "species 1"}


def test_a_page_of_fewer_classes_keeps_the_other_labels(opened):
    lay_out_rows(slice(0, 200, 10))
    Path("few.txt").write_text("species 1\nspecies 2\n")
    Path("mine.csv").write_text("id,class\n3,species 20\ngone,species 1\n")
    run("review model.zsl inbox.npy --labels=mine.csv --only=few.txt --out=review")
    page = opened(PAGE)
    page.select_option("#view", "doubt")
    card(page, "5").focus()
    press(page, "n")
    assert labels(page) == {"3": "species 20", "gone": "species 1", "5": "(none)"}
    # It was none of two classes, which says little once all are candidates.
    assert zsl.review("model.zsl", "inbox.npy", "review").labels[3:6] == ("species 20", "", "")


def test_the_picker_knows_what_was_meant(opened):
    model = open_model()
    legend = Legend(texts={"species 8": {"name": "Pine marten"}})
    candidates = dataclasses.replace(model.candidates, legend=legend)
    model = dataclasses.replace(model, candidates=candidates)
    model.predict(STREAM.features[:8]).write_html("review.html")
    page = opened()
    meant = {
        "None of these": "(none)", "EMPTY": "(none)", "not sure": "(not sure)", "?": "(not sure)",
        "pine-marten": "species 8", "marten": "species 8", "Species_12": "species 12",
    }  # fmt: skip
    press(page, "ArrowRight")
    for typed in meant:
        name_it(page, typed)
    assert labels(page) == dict(zip(ids(page), meant.values(), strict=False))


def test_a_double_click_has_one_clicks_effect(opened):
    write_groups()
    page = opened()
    member(page, "1").dblclick()
    option = card(page, "big").locator(".options button").first
    option.dblclick()
    assert labels(page) == dict.fromkeys("0234", option.get_attribute("value"))
    card(page, "big").locator(".other").dblclick()
    page.get_by_role("option", name="species 2", exact=True).last.dblclick()
    assert labels(page) == dict.fromkeys("0234", "species 2")
    assert [row["id"] for row in saved(page) if row["taken_out"]] == ["1"]


def test_an_id_that_starts_with_a_space_loads(opened):
    data = DATA.test_set().select(range(3)).replace(ids=[" first", "second ", "third"])
    closed_model().predict(data).write_html("review.html")
    page = opened()
    press(page, "ArrowRight", "Enter", "Enter", "Enter")
    before, page = labels(page), opened(fresh=True)
    assert loaded(page, LABELS) == "Loaded 3 labels." and labels(page) == before
    assert all(zsl.review(closed_model(), data, labels=LABELS).labels)
