"""In a real browser, the random batch is a fair sample of whole events, and stays one."""

from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import zsl_jax as zsl
from tests.cli.conftest import read_csv
from tests.report.browsing import (
    LABELS,
    PAGE,
    answer,
    command,
    focused,
    ids,
    labels,
    lay_out_rows,
    name_it,
    press,
    run,
    saved,
)  # fmt: skip
from tests.world.worlds import STREAM, open_model

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
ROWS = np.arange(0, len(STREAM.labels), 8)


def test_no_event_lies_on_both_sides(opened):
    truth = lay_out_rows(ROWS, frames=3)
    run("review model.zsl inbox.npy --events=events.csv --risk=0.5 --out=review")
    page = opened(PAGE)
    taught, tested = answer(page, truth, 8), answer(page, truth, 25, "random")
    rows = saved(page)
    for side, titles in (("doubt", taught), ("random", tested)):
        events = [int(row["id"]) // 3 for row in rows if row["chosen"] == side]
        assert sorted(events) == sorted([int(title) // 3 for title in titles] * 3)
    run(command(page))
    model = zsl.Model.load("review/model.zsl")
    assert len(model.judge.ledger.labels) == 24
    assert (model.certificate.samples, model.certificate.unit) == (25, "events")

    # The single verbs read the file alike, and one taught frame uses up its event.
    options = {"labels": LABELS, "events": "events.csv", "risk": 0.5}
    model = open_model().update("inbox.npy", LABELS)
    assert model.calibrate("inbox.npy", **options).certificate.samples == 25
    options["labels"] = {str(row): truth[str(row)] for row in range(1, 90, 3)}
    model = open_model().update("inbox.npy", {"0": truth["0"]})
    assert model.calibrate("inbox.npy", **options).certificate.samples == 29


def test_the_batch_stays_when_samples_come_and_go(opened):
    truth = lay_out_rows(ROWS, frames=2)
    run("review model.zsl inbox.npy --events=events.csv --out=review")
    page = opened(PAGE)
    tested = answer(page, truth, 12, "random")
    before = {row["mark"]: row["draw"] for row in saved(page)}

    lay_out_rows(np.append(1, ROWS), frames=2)  # All ids move up, and a drawn event loses a frame.
    lost, events = int(tested[0]) + 2, [row["event"] for row in read_csv("events.csv")]
    np.save("inbox.npy", np.delete(np.load("inbox.npy"), lost, axis=0))
    lines = [f"{row},{event}" for row, event in enumerate(np.delete(events, lost))]
    Path("events.csv").write_text("\n".join(["id,event", *lines]))
    run(command(page))
    page = opened(PAGE, fresh=True)
    assert {row["mark"]: row["draw"] for row in saved(page) if row["chosen"] == "random"} == before
    expect(page.locator("#progress")).to_contain_text("23 labelled, random batch 12 of")
    assert not zsl.Model.load("review/model.zsl").judge.ledger.labels


def test_labels_after_a_gap_wait(opened):
    truth = lay_out_rows(ROWS)
    run("review model.zsl inbox.npy --risk=0.3 --out=review")
    page = opened(PAGE)
    tested = answer(page, truth, 20, "random")
    gap = focused(page)
    press(page, "ArrowRight")
    name_it(page, truth[focused(page)])
    saved(page)
    expect(page.locator("#notice p")).to_contain_text(f"has a gap at {gap}.")
    with pytest.raises(zsl.InputError, match="Kept back the 21 labels"):
        open_model().update("inbox.npy", LABELS)
    answer(page, truth, 2)
    saved(page)
    model = open_model().update("inbox.npy", LABELS)
    assert len(model.judge.ledger.labels) == 2
    with pytest.warns(zsl.ZslWarning, match=f"1 labelled cards .* wait .* '{gap}'"):
        sure = model.calibrate("inbox.npy", labels=LABELS, risk=0.3)
    assert sure.certificate.samples == len(tested)
    assert answer(page, truth, 1, "random") == [gap]
    saved(page)
    assert model.calibrate("inbox.npy", labels=LABELS, risk=0.3).certificate.samples == 22


def test_skipping_the_errors_does_not_flatter(opened):
    truth = lay_out_rows(ROWS)
    run("predict model.zsl inbox.npy --out=answers.csv --html=review.html")
    is_right = {r["id"]: r["predicted_class"] == truth[r["id"]] for r in read_csv("answers.csv")}
    page = opened()
    page.select_option("#view", "random")
    batch = ids(page)
    press(page, "ArrowRight", *["Enter" if is_right[title] else "?" for title in batch])
    saved(page)
    honest = {title: truth[title] for title in batch}
    unsure, known = (
        open_model().calibrate("inbox.npy", labels=given, risk=0.6).certificate
        for given in (LABELS, honest)
    )
    assert unsure == known and known.errors > 0


def test_teaching_all_refused_samples_does_not_thin_the_batch(opened):
    truth = lay_out_rows(ROWS)
    run("predict model.zsl inbox.npy --out=answers.csv --html=review.html")
    page = opened()
    page.select_option("#view", "random")
    batch = ids(page)
    refused = [row["id"] for row in read_csv("answers.csv") if row["accepted"] == "false"]
    taught = open_model().update("inbox.npy", {name: truth[name] for name in refused})
    taught.save("taught.zsl")

    run("predict taught.zsl inbox.npy --html=review.html --risk=0.5")
    page = opened()
    assert answer(page, truth, 30, "random") == batch[:30] and {*refused} & {*batch[:30]}
    saved(page)
    run(command(page))
    model = zsl.Model.load("review/model.zsl")
    strangers = sum(truth[name] == "(none)" for name in batch[:30])
    assert model.certificate.samples == 30
    assert {each.name: each.samples for each in model.calibration.kinds}["stranger"] == strangers
    assert len(model.judge.ledger.labels) == len({*refused} - {*batch[:30]})


def test_a_new_class_has_the_page_ask_again_about_none_of_these(opened):
    truth = lay_out_rows(ROWS)
    run("review model.zsl inbox.npy --risk=0.5 --out=review")
    page = opened(PAGE)
    tested = answer(page, truth, 25, "random")
    strangers = [title for title in tested if truth[title] == "(none)"]
    page.select_option("#view", "doubt")
    press(page, "ArrowRight")
    name_it(page, "weasel")
    expect(page.locator("#again")).to_have_text(f"Ask again about {len(strangers)} cards")
    assert all(labels(page)[title] == "(none)" for title in strangers[:1])  # Nothing is dropped.
    with pytest.warns(zsl.ZslWarning, match=f"{len(strangers)} labels .* before a class was added"):
        done = zsl.review("model.zsl", "inbox.npy", "review", risk=0.5)
    assert "weasel" in done.predictions.candidates and set(strangers) <= set(done.batch)

    page = opened(PAGE, fresh=True)
    page.click("#again")
    assert sorted(ids(page)) == sorted(strangers)
    press(page, *["n"] * len(strangers))
    expect(page.locator("#again")).to_be_hidden()
    saved(page)
    assert zsl.review("model.zsl", "inbox.npy", "review", risk=0.5).model.certificate.samples == 25
