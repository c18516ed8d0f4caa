import csv
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given, strategies as st

from tests.data.samples import CLASSES
from zsl_jax.data import limits, read_classes
from zsl_jax.errors import InputError
from zsl_jax.files import atomic_folder, check_unused, write_csv


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("sheets") / "classes.csv"

    def read(content, *names):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_classes(path, *names)

    return read


def assert_clean(table):
    assert table.class_names == ("zebra", "Café au lait", "okapi")
    assert table.attribute_names == ("stripes", "size")
    assert table.seen.tolist() == [True, True, False]
    np.testing.assert_array_equal(table.attributes, [[1, 0.5], [0, 1250.25], [1, np.nan]])


TURNED = (
    "class,zebra,Café au lait,okapi\nsplit,seen,seen,unseen\nstripes,1,0,1\nsize,0.5,1250.25,\n"
)
WAYS = {
    "clean": CLASSES,
    **{name: CLASSES.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    "crlf": CLASSES.replace("\n", "\r\n"),
    "cr": CLASSES.replace("\n", "\r"),
    "tabs": CLASSES.replace(",", "\t"),
    "european": "sep=;\n" + CLASSES.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "thousands": CLASSES.replace("1250.25", '"1,250.25"'),
    "titles": "Class\nAnimals, 2024\n\n" + CLASSES.replace("\n", "\n,,,\n"),
    "margins": "".join(f",{line},,\n" for line in CLASSES.splitlines()),
    "index": "".join(
        f"{i},{line}\n" for i, line in zip(("", 0, 1, 2), CLASSES.splitlines(), strict=True)
    ),
    "unnamed classes": CLASSES.removeprefix("class"),
    "case and spaces": CLASSES.replace("class,split", "Class ,SPLIT").replace(",seen", ", Seen "),
    "notes": CLASSES.replace("\n", ",see p. 3\n").replace("see p. 3", "Remarks", 1),
    "no-break spaces": CLASSES.replace(" ", "\xa0"),
    "decomposed": CLASSES.replace("é", "e\u0301"),
    "words": CLASSES.replace(",1,", ",Yes,").replace(",0,", ",no,").replace(",\n", ",N/A\n"),
    "marks": CLASSES.replace(",1,", ",x,").replace(",0,", ",,"),
    "percent": CLASSES.replace(",1,", ",100%,"),
    "turned": TURNED,
    "turned with a title": "Animals\n\n" + TURNED.replace("class", "Attribute"),
    "turned with no corner": TURNED.removeprefix("class"),
}


@pytest.mark.parametrize("way", WAYS)
def test_ordinary_ways_of_saving_give_the_clean_result(read, way):
    assert_clean(read(WAYS[way]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('class,a\nox,"1,234"\n', "B2: '1,234' may have a decimal or a thousands"),
        ("class;a\nox;1.234\nelk;0,5\n", "B2: '1.234' may have a decimal or a thousands"),
        ("class;a\nox;1.200\nelk;220\n", "B2: '1.200' may have a decimal or a thousands"),
        ("attribute;ox;elk\na;1.200;220\n", "B2: '1.200' may have a decimal or a thousands"),
        ("class,a\nox,50%\nelk,30\n", "B3: '30' has no percent sign"),
        ("class,a\nox,✓\nelk,x\n", "B3: 'x' may mean yes or no"),
        ("class,a\nox,0,5\n", "3 cells, but the header 2"),
        ("class,a,b\nox,1,1\nelk,1", "A3: the row has 2 cells"),
        ('class,a\n"ox,1\nelk,2\n', "quotation mark"),
        ("class,a\nox,1e99\nelk,#DIV/0!\n", "2 problems"),
        ("class,a,a\nox,1,2\n", "C1: the attribute 'a' is also in B1"),
        ("class,a,\nox,1,7\n", "C1: these values have no name"),
        ("class,mood\nox,calm\nelk,shy\nyak,\n", "'mood' are labels"),
        ("class,a\nox,1\nelk,2\nTotal,3\n", "A4.*sums up"),
        (TURNED.replace("0.5", "big"), "B4: 'big'"),
        ("ox,1\nelk,2\n", "no header"),
    ],
)
def test_doubtful_tables_are_refused_by_cell(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_columns_follow_the_given_attributes(read):
    for text in ("class,B,a\nox,2,1\n", "class,ox\nb,2\na,1\n"):
        table = read(text, ["a", "b"])
        assert (table.attributes.tolist(), table.seen) == ([[1, 2]], None)
    with pytest.raises(InputError, match=r"(?s)lacks the attributes 'wings'.*Is it 'wnigs'.*C1"):
        read("class,a,wnigs\nox,1,2\n", ["a", "wings"])


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=5), st.sampled_from(".,"))
def test_numbers_are_read_exactly_in_either_notation(read, numbers, sign):
    rows = [
        f"c{index};{number!r}".replace(".", sign) for index, number in enumerate([*numbers, 0.5])
    ]
    assert read("\n".join(["class;a", *rows])).attributes[:-1, 0].tolist() == numbers


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Animals")
    for row in [["A title"], [], *csv.reader(io.StringIO(CLASSES))]:
        sheet.append([float(cell) if cell[:1].isdigit() else cell or None for cell in row])
    return book


def test_workbooks(tmp_path):
    book, path = workbook(), tmp_path / "classes.xlsx"
    book.save(path)
    assert_clean(read_classes(path))
    book.copy_worksheet(book["Animals"])
    book.save(path)
    with pytest.raises(InputError, match="each look like the table"):
        read_classes(path)
    book["Animals"].title = "Classes"
    book["Classes"]["D4"] = "=1/2"
    book.save(path)
    with pytest.raises(InputError, match="D4: the formula has no saved result"):
        read_classes(path)


@pytest.mark.parametrize(
    ("limit", "value", "things"),
    [
        ("TABLE_BYTES", 10_000, "unpacked bytes"),
        ("TABLE_BYTES", 9, "bytes"),
        ("TABLE_ROWS", 3, "rows"),
        ("TABLE_CELLS", 9, "cells"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, value, things):
    workbook().save(tmp_path / "classes.xlsx")
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"{things} is past the limit"):
        read_classes(tmp_path / "classes.xlsx")


def test_three_decimals_are_read_where_the_notation_is_clear(read):
    assert read("class;a\nox;0.125\nelk;1.200\n").attributes.tolist() == [[0.125], [1.2]]
    assert read("class,a\nox,1.200\n").attributes.tolist() == [[1.2]]


def test_a_question_mark_among_marks_leaves_the_blanks_zero(read):
    table = read("class,a,b\nox,x,5\nelk,?,\nyak,,?\n")
    np.testing.assert_array_equal(table.attributes, [[1, 5], [np.nan, np.nan], [0, np.nan]])


@pytest.mark.parametrize("name", ["No.", "id", "#", "index", "Unnamed: 0"])
def test_row_numbers_are_no_attribute(read, name):
    text = f"{name},class,legs\n1,ox,1\n2,elk,2\n3,yak,3\n"
    assert read(text).attribute_names == ("legs",)
    assert read(text, [name, "legs"]).attribute_names == (name, "legs")
    assert read(text.replace("3,yak", "1,yak")).attribute_names == (name, "legs")


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    with atomic_folder("~/out"):
        pass
    write_csv("~/out/classes.csv", ["class", "a"], [["ox", 1]])
    assert read_classes("~/out/classes.csv").class_names == ("ox",)
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    with pytest.raises(InputError, match="already in use"):
        check_unused("~/out")
