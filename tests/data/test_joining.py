"""Joining by values: which column names the classes, and which way a table runs."""

import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from zsl_jax import InputError, ZslWarning
from zsl_jax.data import load, read_classes
from zsl_jax.io.tables.classes import read_like

NAMES = "Quercus robur", "Quercus ilex", "Pinus nigra", "Acer rubrum"
TRAITS = {
    "bark": ["rough", "rough/scaly", "scaly", "-"],
    "height (m)": [30, 18.5, -999, 25],
    "seed": ["2-3 cm", "25 mm", "6 mm", "2 cm"],
    "evergreen": ["no", "yes", "yes", "no"],
}
TABLE = pd.DataFrame({"Taxon": NAMES, **TRAITS})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trees")
    samples = pd.DataFrame({"class": NAMES[:3] * 2, "hue": [3, 1, 4, 1, 5, 9]})
    samples.to_csv(folder / "samples.csv", index=False)
    TABLE.to_csv(folder / "classes.csv", index=False)
    return folder


def content(data):
    """All that a model takes from the table, in no order."""
    frame = pd.DataFrame(data.attributes, data.class_names, data.attribute_names)
    labels = [data.class_names[row] for row in data.labels]
    frame = frame.assign(seen=data.seen).sort_index().sort_index(axis=1)
    return frame.round(9).to_csv(), set(data.legend.sources), labels


def saved(rows, form, folder):
    path = folder / f"table.{form}"
    if form == "frame":
        return pd.DataFrame(rows[1:], columns=rows[0])
    if form == "xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file, delimiter="\t" if form == "txt" else ",").writerows(rows)
    return path


@pytest.mark.parametrize("form", ["csv", "txt", "xlsx", "frame"])
@given(st.permutations(range(4)), st.permutations(list(TABLE)), st.booleans())
def test_a_table_is_the_same_in_any_form_order_and_direction(folder, form, rows, columns, turned):
    cells = [columns, *TABLE.iloc[rows][columns].to_numpy().tolist()]
    cells = list(zip(*cells, strict=True)) if turned else cells
    assert content(load(folder, classes=saved(cells, form, folder))) == content(load(folder))


def test_a_pair_of_columns_names_the_classes_beside_a_rank_called_class(folder):
    genus, species = zip(*map(str.split, NAMES), strict=True)
    table = pd.DataFrame({"Art": species, "Class": "Trees", **TRAITS, "Gattung": genus})
    data = load(folder, classes=table)
    assert data.class_names == NAMES and "'Gattung' with 'Art' gives the class" in data.notes[0]
    assert data.attribute_names == ("Class: Trees", *load(folder).attribute_names)


def test_without_samples_the_names_are_still_found():
    genus, species = zip(*map(str.split, NAMES), strict=True)
    for names in ({"Class": "Trees", "Latin": NAMES}, {"genus": genus, "species": species}):
        assert read_classes(pd.DataFrame(names | TRAITS)).class_names == NAMES


def test_a_key_is_turned_even_without_samples():
    key = TABLE.set_index("Taxon").assign(seed="nut", bark="rough").T.rename_axis("Character")
    assert read_classes(key).class_names == NAMES


def test_two_columns_that_fit_are_both_named_and_the_user_decides(folder):
    table = TABLE.assign(rival=[*NAMES[1:], NAMES[0]])
    with pytest.raises(InputError, match="both 'Taxon' and 'rival' may give the class"):
        load(folder, classes=table)
    assert load(folder, classes=table, columns={"rival": "class"}).class_names[0] == NAMES[1]


def test_a_new_class_is_not_taken_for_its_look_alike(folder, tmp_path):
    row = TABLE[:1].assign(Taxon="Quercus alba", like=NAMES[0])
    row.to_csv(path := tmp_path / "new.csv", index=False)
    assert read_like(read_classes(TABLE), path).class_names == ("Quercus alba",)


def test_text_files_serve_as_the_tables_of_a_folder(folder, tmp_path):
    for stem in ("classes", "samples"):
        text = (folder / f"{stem}.csv").read_text().replace(",", "\t").replace("class", "tree")
        (tmp_path / f"{stem}.txt").write_text(text, "utf-16")
    assert content(load(tmp_path)) == content(load(folder))


def test_a_class_in_another_letter_case_is_the_same_class():
    table = pd.DataFrame({"class": ["Elk", "ELK", "ox"], "horns": [1, 0, 1]})
    with pytest.raises(InputError, match="the class 'ELK' is also in"):
        read_classes(table)
    assert read_classes(table.assign(form=["male", "female", ""])).class_names == ("ELK", "ox")
    assert read_classes(table.assign(**{"class": ["a", "A", "b"]})).class_names == ("a", "A", "b")


def test_the_user_names_the_columns_of_samples_and_a_word_is_a_missing_reading(folder, tmp_path):
    readings = {"hue": [3, "ERR", 4, "inf", 5, 9.9e37, 2, 6], "tag": [*"stuvwxyz"], "id": 7}
    samples = pd.DataFrame({"sort": NAMES * 2, "walk": [1, 2] * 4, "cost": 2.5, **readings})
    samples.to_csv(tmp_path / "samples.csv", index=False)
    kinds = {"sort": "class", "tag": "id", "walk": "event", "cost": "ignore", "id": "ignore"}
    with pytest.warns(ZslWarning, match="left out the samples 't', 'v', 'x'"):
        data = load(tmp_path, classes=TABLE, columns=kinds)
    assert data.ids == tuple("suwyz") and data.events.tolist() == [*"11112"]
    assert np.asarray(data.features).tolist() == [[3], [4], [5], [2], [6]]
