"""One reading of a cell: codes for missing values, lists, negations, bounds and units."""

import numpy as np
import pandas as pd
import pytest

from zsl_jax import InputError, ZslWarning
from zsl_jax.data import read_classes
from zsl_jax.io.tables.classes import read_like
from zsl_jax.io.tables.frame import source_of_cells

NAN = np.nan


def frame(*cells, header="trait"):
    return pd.DataFrame({header: cells}, [f"kind {letter}" for letter in "abcdefgh"[: len(cells)]])


def later(first, *cells, header="trait"):
    return read_like(first, *source_of_cells(frame(*cells, header=header))).attributes


@pytest.mark.parametrize("code", ["-999", "-9999.00", "-99", "-999.9", "ND", "n.d.", "–", "Varies"])
@pytest.mark.parametrize("others", [("oak", "elm", "oak"), ("3 m", "4 m", "9 m"), ("1", "0", "1")])
def test_a_code_for_a_missing_value_is_a_blank_in_every_kind_of_column(code, others):
    coded, blank = (read_classes(frame(cell, *others)) for cell in (code, ""))
    assert coded.legend == blank.legend
    np.testing.assert_array_equal(coded.attributes, blank.attributes)
    assert np.isnan(later(blank, code, *others)[0]).all()


def test_minus_one_among_positive_values_is_unknown_unless_the_user_says():
    with pytest.warns(ZslWarning, match="'-1' in 'trait' is read as unknown"):
        assert np.isnan(read_classes(frame(-1, 30, 4)).attributes[0, 0])
    kept = read_classes(frame(-1, 30, 4), columns={"trait": "measurement"})
    assert kept.attributes[0, 0] == later(kept, -1)[0, 0] == -1


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ((-1, -12, 3), [-1, -12, 3]),
        ((-99, -104, -87), [-99, -104, -87]),
        ((-999, -104, -1), [NAN, -104, -1]),
        ((-1, 1, 1, 1, 1), [-1, 1, 1, 1, 1]),
        ((-1, 0, 1), [-1, 0, 1]),
        (("X", "–", "X"), [1, 0, 1]),
        (("+", "-", ""), [1, 0, NAN]),
        (("yes", "no", "-"), [1, 0, NAN]),
        (("6+", "3 or more", "at least 2", "≥ 4", "more than 9"), [6, 3, 2, 4, 9]),
        (("7 ± 1 cm", "8 cm +/- 2 cm", "9 (8-11) cm", "10+ cm", "1 m"), [7, 8, 9, 10, 100]),
        (("2,400 kg", "700 kg", "90 kg"), [2400, 700, 90]),
        (("2 years", "1 year", "3 years", "6 months"), [2, 1, 3, 0.5]),
    ],
)
def test_numbers(cells, values):
    np.testing.assert_allclose(read_classes(frame(*cells)).attributes[:, 0], values)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("N", "N", "N", "NW", "E"), ("E", "N", "NW")),
        (("Bb", "BB", "bb", "Bb"), ("BB", "Bb", "bb")),
        (("NA", "AF", "NA", "OC"), ("AF", "NA", "OC")),
        (("NA", "Africa", "Asia", "Asia"), ("Africa", "Asia")),
        (("sea/lake", "sea | bog", "bog & lake", "sea or bog", "n/a"), ("bog", "lake", "sea")),
        (
            ("sea, bog and lake", "sea + bog", "bog (wet or dry)"),
            ("bog", "bog (wet or dry)", "lake", "sea"),
        ),
        (("moss.", "moss", "Fern!"), ("Fern", "moss")),
        (("woody", "non-woody", "woody"), ("woody",)),
        (("no crest", "small crest", "no crest"), ("no crest", "small crest")),
    ],
)
def test_categories(cells, values):
    table = read_classes(frame(*cells))
    assert table.legend.columns[0].values == values
    np.testing.assert_array_equal(later(table, *cells), table.attributes)


def test_a_negated_value_is_zero_and_leaves_the_others_open():
    table = read_classes(frame("Not pink", "not pink or tan", "pink", "tan", "grey", "grey"))
    np.testing.assert_array_equal(table.attributes[:2], [[NAN, 0, NAN], [NAN, 0, 0]])
    np.testing.assert_array_equal(read_classes(table.to_frame()).attributes, table.attributes)


def test_paths_are_no_lists():
    table = read_classes(frame(1, 0, 1).assign(photo=["img/a.jpg", "img/b.jpg", "img/c.jpg"]))
    assert table.attribute_names == ("trait",)


@pytest.mark.parametrize(
    "cells",
    [("4O", 31, 57, 22), ("big", 31, 57, 22), (7, "oak", "elm", "oak"), ("5", "2 g", "3 g")],
)
def test_only_the_odd_cell_is_blamed(cells):
    with pytest.raises(InputError, match=rf"^The DataFrame, cell B2: '{cells[0]}'"):
        read_classes(frame(*cells))


def test_a_list_in_another_column_makes_no_thousands_a_decimal(tmp_path):
    (path := tmp_path / "t.csv").write_text("class;load;gears\na;2,400 kg;4,5\nb;700 kg;4\n")
    with pytest.raises(InputError, match="B2: '2,400 kg' may have a decimal or a thousands"):
        read_classes(path)


@pytest.mark.parametrize("first", ["span (cm)", "Span [cm]", "span_cm", "span in centimetres"])
@pytest.mark.parametrize(("header", "cell"), [("span (m)", 0.4), ("SPAN_mm", 400)])
def test_a_unit_in_a_header_converts(first, header, cell):
    table = read_classes(frame(20, "1 m", 35, header=first))
    assert table.attributes[1, 0] == 100
    assert later(table, cell, header=header)[0, 0] == pytest.approx(40)
    with pytest.raises(InputError, match="lacks the attributes"):
        later(table, cell, header="span (kg)")
