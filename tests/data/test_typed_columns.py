"""Class tables as people write them: categories, measurements, labels and forms."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from zsl_jax import InputError, ZslWarning
from zsl_jax.data import limits, load, read_classes, save
from zsl_jax.io.tables.classes import read_like
from zsl_jax.report.inspecting import format_table

GUIDE = """Tree,Latin name,bark,leaf colour,height,evergreen
oak,Quercus,Rough,green; Brown,20-30 m,no
birch,Betula,smooth,"green, yellow",1500 cm,no
yew,Taxus,rough ,green,< 10 m,yes
elm,Ulmus,,brown,?,no
"""


@pytest.fixture
def write(tmp_path):
    def written(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return written


def kinds(table):
    return {
        each.name: each.kind for each in table.legend.spelled_out(table.attribute_names).columns
    }


def test_a_field_guide_is_read_as_it_is_written(write):
    table = read_classes(write(GUIDE))
    assert table.class_names == ("oak", "birch", "yew", "elm") and table.seen is None
    assert [name.lower() for name in table.attribute_names] == [
        *("bark: rough", "bark: smooth"),
        *("leaf colour: brown", "leaf colour: green", "leaf colour: yellow"),
        *("height", "evergreen"),
    ]
    expected = [
        [1, 0, 1, 1, 0, 25, 0],
        [0, 1, 0, 1, 1, 15, 0],
        [1, 0, 0, 1, 0, 10, 1],
        [np.nan, np.nan, 1, 0, 0, np.nan, 0],
    ]
    np.testing.assert_allclose(table.attributes, expected)
    assert table.legend.texts["yew"] == {"Latin name": "Taxus"}


def test_inspect_lists_every_column_with_its_reading(write):
    lines = [line.split() for line in format_table(read_classes(write(GUIDE))).splitlines()]
    starts = [" ".join(words[:3]) for words in lines]
    assert {"Latin name label", "leaf colour categories", "height measurement 10"} <= set(starts)


@given(
    st.lists(
        st.sets(st.sampled_from(["arm", "leg", "fin", "jaw"]), min_size=1), min_size=1, max_size=6
    )
)
def test_lists_become_exactly_their_values(tmp_path_factory, lists):
    rows = [
        f"c{n},{' ;'.join(own).upper() if n % 2 else ';'.join(own)}" for n, own in enumerate(lists)
    ]
    path = tmp_path_factory.mktemp("lists") / "table.csv"
    path.write_text("\n".join(["class,part", *rows]))
    table = read_classes(path, columns={"part": "categories"})
    values = np.array([name.lower().removeprefix("part: ") for name in table.attribute_names])
    assert [set(values[row == 1]) for row in table.attributes] == lists


@pytest.mark.parametrize(
    ("cell", "value"),
    [("12-15 cm", 13.5), ("12 to 15cm", 13.5), ("8 mm – 2 cm", 1.4), ("~2 m", 200), ("1 in", 2.54)],
)
def test_a_measurement_is_brought_to_the_columns_unit(write, cell, value):
    table = read_classes(write(f"class,length\na,1 cm\nb,2 cm\nc,{cell}\n"))
    assert table.attributes[2, 0] == pytest.approx(value)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("3 g", "values in cm"), ("9-4 cm", "downwards"), ("big", "not a measurement")],
)
def test_a_doubtful_measurement_is_refused(write, cell, cause):
    with pytest.raises(InputError, match=f"B4.*{cause}"):
        read_classes(write(f"class,length\na,1 cm\nb,2 cm\nc,{cell}\n"))


def test_words_among_marks_name_the_cell_and_never_suggest_a_blank(write):
    path = write("class,horns\nox,1\nelk,males only\nyak,0\n")
    with pytest.raises(InputError, match=r"B3.*males only.*--column=horns=categories") as error:
        read_classes(path)
    assert "blank" not in str(error.value)
    assert len(read_classes(path, columns={"horns": "categories"}).attribute_names) == 3


def test_two_rows_of_a_class_need_a_form(write):
    with pytest.raises(InputError, match=r"'elk' is also in.*'form'"):
        read_classes(write("class,horns\nelk,1\nelk,0\nox,1\n"))
    table = read_classes(write("class,form,horns\nelk,male,1\nelk,female,0\nox,,1\n"))
    assert table.class_names == ("elk", "ox") and table.attributes.tolist() == [[0.5], [1]]
    assert table.legend.forms == {"elk": {"male": (1,), "female": (0,)}}


@pytest.mark.parametrize("corner", ["Labels", "Species", ""])
def test_the_first_column_names_the_classes_if_none_is_called_class(write, corner):
    table = read_classes(write(f"{corner},horns,Mass\nox,1,700\nhare,0,4\n"))
    assert table.class_names == ("ox", "hare")
    assert kinds(table) == {"horns": "number", "Mass": "measurement"}


def test_a_first_column_that_repeats_is_not_taken_for_names(write):
    with pytest.raises(InputError, match="no column 'class'"):
        read_classes(write("home,horns\nfarm,1\nfarm,0\nfarm,1\n"))
    with pytest.raises(InputError, match="A4: the class 'ox' is also in"):
        read_classes(write("beast,horns\nox,1\nelk,0\nox,1\n"))


def test_forms_leave_a_label_a_label_and_a_growth_form_is_a_trait(write):
    path = write("beast,sex,Latin,horns\nelk,m,Alces,1\nelk,f,Alces,0\nox,,Bos,1\n")
    assert kinds(read_classes(path, columns={"sex": "form"}))["Latin"] == "label"
    path = write("fungus,form\na,cap\nb,bracket\nc,cap\n")
    assert kinds(read_classes(path)) == {"form": "categories"}


def test_semicolons_separate_a_table_whose_cells_hold_commas(write):
    table = read_classes(write("beast;size;hue\nox;1,5 m;red, white\nelk;2,1 m;red\n"))
    assert table.attributes.tolist() == [[1.5, 1, 1], [2.1, 1, 0]]


def test_a_marked_split_outlasts_saving_and_another_class_table(write, tmp_path):
    write("class,split,horns\nox,seen,1\nelk,unseen,0\n", "classes.csv")
    write("No,class,split,girth\n1,ox,train,3\n2,ox,train,4\n7,elk,test,1\n", "samples.csv")
    save(load(tmp_path), tmp_path / "copy")
    data = load(tmp_path / "copy", classes=write("class,tall\nox,0\nelk,1\n"))
    assert data.train.tolist() == [True, True, False] and data.feature_names == ("girth",)


def test_row_numbers_and_codes_are_shown_and_can_be_overridden(write):
    path = write("No.,class,order,shape,tall\n1,a,1,0,0\n2,b,2,1,1\n3,c,3,2,0\n")
    assert kinds(read_classes(path))["No."] == "ignore"
    assert "order" in format_table(read_classes(path))
    table = read_classes(path, columns={"Order": "ignore", "shape": "categories"})
    assert table.attribute_names == ("shape: 0", "shape: 1", "shape: 2", "tall")
    with pytest.raises(InputError, match=r"no column 'shap'.*shape"):
        read_classes(path, columns={"shap": "ignore"})
    with pytest.raises(InputError, match="cannot be read as 'category'"):
        read_classes(path, columns={"shape": "category"})


def test_a_class_seen_in_one_spelling_and_unseen_in_another_is_refused(write):
    with pytest.raises(InputError, match="A3: 'Ox' is also in A2, but only one is seen"):
        read_classes(write("class,split,horns\nox,seen,1\nOx,unseen,0\n"))


def test_a_cross_beside_ticks_is_never_a_yes(write):
    with pytest.raises(InputError, match="C2"):
        read_classes(write("class,horns,wings,mane\nox,✓,×,✓\n"))


@pytest.mark.parametrize("top", [1, 5, 100])
def test_a_wide_matrix_on_one_scale_stays_as_it_is(top):
    table = read_classes(pd.DataFrame(top * np.eye(10)).add_prefix("trait "))
    assert not table.legend.columns and table.attributes.max() == top


@pytest.mark.parametrize("top", [1, 2, 100, 101, 201, 5000])
def test_a_columns_kind_depends_on_no_other_column(write, top):
    table = read_classes(write(f"class,speed,bulk,tame\nox,{top},90,1\nelk,1,45,0\nyak,0,70,1\n"))
    speed = "number" if top == 1 else "measurement"
    assert kinds(table) == {"speed": speed, "bulk": "measurement", "tame": "number"}


def test_a_later_table_is_read_as_the_first_was(write):
    first = read_classes(write(GUIDE))
    later = "class,height,evergreen,BARK,leaf colour\nfir,4000 cm,yes,smooth,blue; green\n"
    with pytest.warns(ZslWarning, match="No seen class has 'blue' as its leaf colour"):
        table = read_like(first, write(later))
    assert table.attributes.tolist() == [[0, 1, 0, 1, 0, 40, 1]]
    with pytest.raises(InputError, match="lacks the attributes 'bark'"):
        read_like(first, write("class,height,evergreen,leaf colour\nfir,4 m,yes,green\n"))


@pytest.mark.parametrize(
    ("limit", "cause"), [("CATEGORY_VALUES", "values"), ("EXPANDED_ATTRIBUTES", "attributes")]
)
def test_limits(write, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match=f"{cause}.* past the limit of 2"):
        read_classes(write(GUIDE))


def test_without_a_split_the_classes_with_samples_are_seen_and_saving_keeps_all(write, tmp_path):
    rows = [
        f"{line},{form}"
        for line, form in zip(GUIDE.split("\n"), ("form", "", "", "", "old"), strict=False)
    ]
    guide = write("\n".join([*rows, "elm,Ulmus,smooth,green,3 m,no,young"]))
    write("id,class,girth\na,01.Oak,3\nb,02.Birch,1\n", "samples.csv")
    data = load(tmp_path, classes=guide)
    assert data.seen.tolist() == [True, True, False, False] and "no split column" in data.notes[0]
    save(data, tmp_path / "copy")
    again = load(tmp_path / "copy")
    assert again.legend == data.legend and again.feature_names == ("girth",)
    np.testing.assert_array_equal(again.attributes, data.attributes)
    with pytest.warns(ZslWarning, match="not the columns' kinds"):
        save(data, tmp_path / "mat", "xlsa17")


@pytest.mark.parametrize(
    ("name", "cells"),
    [("set", ("train", "test", "")), ("is_train", "101"), ("set", ("train", "val", "test"))],
)
def test_a_split_under_another_name_is_refused(write, tmp_path, name, cells):
    write("class,split,horns\nox,seen,1\n", "classes.csv")
    write(
        f"id,class,{name}\n" + "".join(f"s{n},ox,{c}\n" for n, c in enumerate(cells)), "samples.csv"
    )
    np.save(tmp_path / "features.npy", np.eye(3))
    with pytest.raises(InputError, match=f"'{name}' holds a split"):
        load(tmp_path)


def test_a_row_of_totals_is_no_sample(write, tmp_path):
    write("class,horns\nox,1\n", "classes.csv")
    write("id,class,girth\na,ox,3\nb,ox,1\nTotal,,4\n", "samples.csv")
    with pytest.raises(InputError, match="A4: 'Total' sums up"):
        load(tmp_path)
