from pathlib import Path

import numpy as np
import pytest

from tests.cli.conftest import read_csv
from tests.world.worlds import STREAM, open_model
from zsl_jax import Model
from zsl_jax.files import write_csv

FIRST_SIX = ["id", "predicted_class", "confidence", "accepted", "runner_up", "deciding_attributes"]


@pytest.fixture
def stream(zsl):
    open_model().save("open")
    np.save("stream.npy", STREAM.features)
    write_csv("labels.csv", ["id", "class"], enumerate(STREAM.labels))
    return zsl


def test_fit_says_what_to_expect_and_predict_has_its_columns(zsl):
    printed = zsl("fit data --strangers=0.3 --risk=0.2 --out=open")
    assert "15 trained, 5 described; 30% of samples" in printed and "90% interval" in printed
    assert zsl("inspect open") in printed
    assert "trained" not in zsl("predict model data --out=closed.csv")
    zsl("predict open data --out=open.csv")
    columns = [*FIRST_SIX, "unfamiliar", "reason", "shortlist", "true_class"]
    assert list(read_csv("open.csv")[0]) == list(read_csv("closed.csv")[0]) == columns


def test_from_corrections_to_a_certificate(stream):
    write_csv("few.csv", ["id", "class"], [(0, STREAM.answers()[0]), (1, "(none)"), (2, "quagga")])
    assert "3 new samples" in stream("update open stream.npy --labels=few.csv --new=quagga --out=m")
    assert "0 new samples" in stream("update m stream.npy --labels=few.csv --out=m")
    line = "calibrate m stream.npy --labels=labels.csv --risk=0.2 --out=sure"
    printed = stream(line)
    assert "Left out 3 labelled samples that an update has used" in printed
    assert all(
        words in printed for words in ("counted as strangers", "Certified", "90% of samples")
    )
    assert all(word in stream("inspect sure") for word in ("stranger", "=okapi", "1 taught"))
    assert "Lesson 1" in stream("inspect sure")
    assert "certificate is void" in stream("update sure --forget=1 --out=bare")
    assert stream("inspect bare") == stream("inspect open")
    assert "as unfamiliar" in stream("predict sure stream.npy --out=out.csv")
    rows, wanted = read_csv("out.csv"), Model.load("sure").predict(STREAM.features)
    assert [float(row["unfamiliar"]) for row in rows] == wanted.unfamiliar.tolist()
    assert [tuple(row["shortlist"].split("; ")) for row in rows] == list(wanted.shortlist)


def test_a_labels_file_as_a_spreadsheet_saves_it(stream):
    lines = [f"{label.upper()};{row};" for row, label in enumerate(STREAM.labels)][::-1]
    Path("excel.csv").write_text("\r\n".join(["Class;ID;note", *lines, lines[0]]), "utf-16")
    stream("calibrate open stream.npy --labels=labels.csv --risk=0.2 --out=plain")
    stream("calibrate open stream.npy --labels=excel.csv --risk=0.2 --out=excel")
    assert Model.load("excel").certificate == Model.load("plain").certificate


def test_the_user_names_the_columns_of_a_labels_file(stream):
    Path("two.csv").write_text("row,Ann,Bob\n0,species 0,species 1\n")
    line = "update open stream.npy --labels=two.csv --out=x --column=row=id"
    assert "both 'Ann' and 'Bob'" in stream(line, status=1)
    assert "1 labelled 'species 1'" in stream(line, "--column=Bob=class")
    line = "predict open stream.npy --out=o.csv --column=row=id"
    assert "no column 'row'" in stream(line, status=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,class\n99999,species 0", "cell A2: '99999' is not in the samples"),
        (
            "id,class\n0,species 0\n0,species 1",
            "two or more different labels: '0'",
        ),
        ("id,class\n,species 0", "the id is blank"),
        ("id,predicted_class\n0,species 0", "no column 'class'"),
        ("id,class\n0,specie 0", "is nearly 'species 0'"),
    ],
)
@pytest.mark.parametrize("command", ["update", "calibrate --risk=0.2"])
def test_bad_labels_are_refused(stream, command, text, message):
    Path("bad.csv").write_text(text)
    assert message in stream(f"{command} open stream.npy --labels=bad.csv --out=x", status=1)
    assert not Path("x").exists()


def test_the_labels_cannot_be_the_output(stream):
    line = "update open stream.npy --labels=labels.csv --out=labels.csv"
    assert "is there already" in stream(line, status=1)
