"""`review` as a function of a source, an inbox and the labels; and what it must not overwrite."""

import functools
import shutil
from pathlib import Path

import numpy as np
import pytest

import zsl_jax as zsl
from tests.cli.conftest import read_csv
from tests.model.models import DATA, closed_model
from tests.report.browsing import (
    LABELS,
    PAGE,
    card,
    command,
    ids,
    lay_out_rows,
    name_it,
    press,
    run,
    saved,
)  # fmt: skip
from tests.world.worlds import STREAM, open_model
from zsl_jax.model import starting

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
TRUTH = dict(zip(map(str, range(len(STREAM.labels))), STREAM.answers(), strict=True))


def outputs():
    return [Path("review", name).read_bytes() for name in ("model.zsl", "answers.csv")]


def test_the_loop_in_python_ends_with_a_true_certificate():
    first = zsl.review(open_model(), STREAM.features)
    assert len(first.batch) == 200 and not {*first.batch} & {*first.questions}
    labels = {name: TRUTH[name] for name in first.questions[:30]}
    second = zsl.review(open_model(), STREAM.features, labels=labels)
    assert second.batch == first.batch and second.model.certificate is None
    assert "label the 200 open cards" in str(second) and not {*labels} & {*second.questions}

    labels |= {name: TRUTH[name] for name in second.batch}
    done = zsl.review(open_model(), STREAM.features, labels=labels)
    assert done.model.certificate.samples == 200 and "Certified" in str(done) and not done.batch
    assert len(done.model.judge.ledger.labels) == 30
    right = np.array(done.predictions.predicted) == STREAM.labels
    assert 1 - right[done.predictions.accepted].mean() <= done.model.certificate.risk == 0.2
    assert all(done.answers[int(name)] == label for name, label in labels.items())
    assert not list(Path().iterdir())


def test_too_few_random_labels_leave_the_estimate_unless_they_refute_it():
    start = zsl.review(open_model(), STREAM.features, risk=0.02)
    labels = {name: TRUTH[name] for name in start.batch[:30]}
    done = zsl.review(open_model(), STREAM.features, labels=labels, risk=0.02)
    assert "Cannot certify" in str(done) and done.predictions.accepted.any()
    wrong = dict.fromkeys(labels, "species 0")
    with pytest.warns(zsl.ZslWarning, match="accepts nothing until"):
        done = zsl.review(open_model(), STREAM.features, labels=wrong, risk=0.02)
    assert not done.predictions.accepted.any()


def test_a_closed_world_counts_the_inboxs_strangers_as_errors():
    data = DATA.test_set()
    start = zsl.review(closed_model(), data.features, risk=0.8)
    labels = {name: start.predictions.predicted[int(name)] for name in start.batch}
    labels |= dict.fromkeys(start.batch[::4], "(none)")
    certificate = zsl.review(
        closed_model(), data.features, labels=labels, risk=0.8
    ).model.certificate
    assert certificate.errors == len(start.batch[::4]) and certificate.samples == len(labels)


def test_a_new_name_makes_a_class_but_a_slip_is_refused():
    done = zsl.review(open_model(), STREAM.features, labels={"3": "Weasel", "4": "weasel"})
    assert len(done.model.made_classes) == 1 and "add the classes" in str(done)
    with pytest.raises(zsl.InputError, match="nearly 'species 12'"):
        zsl.review(open_model(), STREAM.features, labels={"3": "speceis 12"})


def test_a_source_is_fitted_once_and_the_same_labels_give_the_same_files(monkeypatch):
    zsl.data.save(DATA.test_set(), "inbox")
    shutil.copy("inbox/classes.csv", "table.csv")
    Path("mine.csv").write_text("".join(Path("inbox/samples.csv").read_text().splitlines(True)[:9]))
    run("review table.csv inbox --labels=mine.csv --out=review")
    first = outputs()
    assert not zsl.Model.load("review/model.zsl").trained_names
    monkeypatch.setattr(starting, "fit", lambda *_, **__: pytest.fail("It fits again."))
    run("review table.csv inbox --labels=mine.csv --out=review")
    assert outputs() == first
    with Path("table.csv").open("a") as file:
        file.write("\n")
    with pytest.raises(pytest.fail.Exception, match="fits again"):
        run("review table.csv inbox --out=review")


def test_a_list_of_names_and_a_table_of_readings_start_cold():
    kinds = np.arange(120) % 3
    readings = 6 * np.eye(3, 4)[kinds] + np.random.default_rng(0).normal(size=(120, 4))
    rows = [",".join([f"t{n}", *map(str, row)]) for n, row in enumerate(readings)]
    Path("inbox.csv").write_text("\n".join(["Tag,a,b,c,d", *rows]))
    Path("names.csv").write_text("class\nleak\njam\nstall\n")
    truth = {f"t{n}": ("leak", "jam", "stall")[kind] for n, kind in enumerate(kinds)}
    again = functools.partial(zsl.review, "names.csv", "inbox.csv", "review", columns={"Tag": "id"})
    done = again(labels={name: truth[name] for name in again().questions[:15]})
    assert np.mean(np.array(done.answers) == [*truth.values()]) > 0.9


@pytest.mark.parametrize("name", ["model.zsl", "answers.csv", "review.html"])
def test_only_its_own_unedited_files_are_replaced(name, capsys):
    lay_out_rows(slice(20))
    Path("other").mkdir()
    open_model().with_classes(only=["species 1", "species 2"]).save("other/model.zsl")
    run("predict model.zsl inbox.npy --out=other/answers.csv --html=other/review.html")
    run("review model.zsl inbox.npy --risk=0.3 --out=review")
    Path(LABELS).write_text(text := "id,class\n3,species 1\n")
    run("review model.zsl inbox.npy --risk=0.3 --out=review")
    assert Path(LABELS).read_text() == text
    shutil.copy(f"other/{name}", "review")
    before = outputs()
    run("review model.zsl inbox.npy --out=review", status=1)
    assert f"{name}: is there already" in capsys.readouterr().err and outputs() == before


def test_later_downloads_are_read_with_the_first(opened, capsys):
    lay_out_rows(slice(0, 200, 10))
    run("review model.zsl inbox.npy --out=review")
    page, colleague = opened(PAGE), opened(PAGE, fresh=True)
    for each in (page, colleague):
        each.select_option("#view", "doubt")
    first, second, third, fourth = ids(page)[:4]
    press(page, "ArrowRight", "n", "n", "n")
    saved(page)
    card(page, first).focus()
    name_it(page, "species 4")
    card(page, second).locator(".clear").click()
    saved(page, "review/labels (1).csv")
    card(colleague, fourth).focus()
    name_it(colleague, "species 6")
    saved(colleague, "review/labels(2).csv")
    Path("review/labels (3).csv").write_text(f"id,class\n{third},species 9\n")  # Not the page's.
    Path(LABELS).touch()
    for line in (command(page), f"{command(page)} --labels={LABELS}"):
        run(line)
        found = {row["id"]: row["label"] for row in read_csv("review/answers.csv") if row["label"]}
        assert found == {first: "species 4", third: "(none)", fourth: "species 6"}
        assert "labels (1).csv" in capsys.readouterr().out


def test_one_label_may_name_a_whole_event():
    lay_out_rows(slice(0, 200, 10), frames=3)
    Path("mine.csv").write_text("id,class\nburst 10,species 4\n0,species 2\n")
    done = zsl.review("model.zsl", "inbox.npy", labels="mine.csv", events="events.csv")
    assert done.labels[:7] == ("species 2", "", "", *["species 4"] * 3, "")


@pytest.mark.parametrize("world", ["open", "closed"])
@pytest.mark.parametrize("listed", [0, 3])
def test_a_batch_of_strangers_refutes_the_threshold(world, listed):
    model, features = open_model(), STREAM.features
    if world == "closed":
        model, features = closed_model(), DATA.test_set().features
    start = zsl.review(model, features)
    labels = dict.fromkeys(start.batch, "(none)")
    labels |= {name: start.predictions.predicted[int(name)] for name in start.batch[:listed]}
    with pytest.warns(zsl.ZslWarning, match="So it accepts nothing"):
        done = zsl.review(model, features, labels=labels)
    assert start.predictions.accepted.any() and not done.predictions.accepted.any()


def test_labels_that_are_only_called_random_certify_no_inbox_that_has_grown():
    rows = [f"{row},{TRUTH[str(row)]},random" for row in range(0, 300)]
    Path("mine.csv").write_text("\n".join(["id,class,chosen", *rows]))
    with pytest.warns(zsl.ZslWarning, match="wait for those before them"):
        done = zsl.review(open_model(), STREAM.features, labels="mine.csv")
    assert done.model.certificate is None


def test_a_typed_file_keeps_its_notes_and_does_not_undo_a_correction(opened, capsys):
    lay_out_rows(slice(0, 200, 10))
    Path("review").mkdir()
    Path(LABELS).write_text(typed := "id,class,note\n3,species 1,limps\n4,,blurred\n")
    run("review model.zsl inbox.npy --out=review")
    page = opened(PAGE)
    page.select_option("#view", "doubt")
    card(page, "3").focus()
    name_it(page, "species 4")
    notes = {row["id"]: row["note"] for row in saved(page, "review/labels 2.csv")}
    assert notes == {"3": "limps", "4": "blurred"}
    Path(LABELS).write_text(f"{typed}5,species 2,\n")
    Path("review/labels (3).csv").write_text("id,class\n6,species 9\n")
    with pytest.warns(zsl.ZslWarning) as caught:
        done = zsl.review("model.zsl", "inbox.npy", "review")
    assert done.labels[3:7] == ("species 4", "", "species 2", "")
    said = " ".join(str(each.message) for each in caught)
    assert "labels.csv disagrees with another labels file on '3'" in said and "labels (3)" in said


def test_its_own_model_is_no_source_and_its_files_are_no_photos(capsys):
    lay_out_rows(slice(20))
    run("review model.zsl inbox.npy --out=review")
    run("review review/model.zsl inbox.npy --out=review", status=1)
    assert "would replace its own source" in capsys.readouterr().err
    assert not zsl.data.find_photos("review")
