import zipfile

import openpyxl
import pytest

from zsl_jax.data import limits, read_classes
from zsl_jax.errors import InputError
from zsl_jax.io.tables.sheet import read_cells

KEYS = ("class", "split", "attribute")
TABLE = ["class,split,fins,legs", "cod,seen,1,0", "newt,unseen,0,4"]


@pytest.fixture
def write(tmp_path):
    """Edits the XML, as openpyxl writes neither formulas' results nor vast ranges."""

    def write(lines, merged="", edits=(), summary=None):
        book, path = openpyxl.Workbook(), tmp_path / "classes.xlsx"
        for line in lines:
            book.active.append([cell or None for cell in line.split(",")])
        if summary:
            book.create_sheet().append([summary])
        book.save(path)
        ranges = "".join(f'<mergeCell ref="{ref}"/>' for ref in merged.split())
        edits = {"</sheetData>": f"</sheetData><mergeCells>{ranges}</mergeCells>", **dict(edits)}
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name).decode() for name in archive.namelist()}
        with zipfile.ZipFile(path, "w") as archive:
            for name, xml in parts.items():
                xml = xml.replace("<v></v>", "<v/>").replace("<v />", "<v/>")
                for old, new in edits.items():
                    xml = xml.replace(old, new)
                archive.writestr(name, xml)
        return path

    return write


def lines_of(path):
    return [",".join(row).rstrip(",") for row in read_cells(path, KEYS).values()]


@pytest.mark.parametrize("mark", ["x", "1"])
def test_every_cell_of_a_range_has_its_value(write, mark):
    lines = ["class,split,fins,gills,legs", f"cod,seen,{mark},,0", "eel,,,,0", "newt,unseen,0,0,4"]
    table = read_classes(write(lines, "B2:B3 C2:D3"))
    assert table.attributes[:2, :2].tolist() == [[1, 1], [1, 1]]
    assert table.seen.tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("header", "merged"),
    [
        ([",,fin,,tail,,", "class,split,long,red,long,red,size"], "C1:D1 E1:F1"),
        (["Names,,fin,,tail,,size", "class,split,long,red,long,red,"], "A1:B1 C1:D1 E1:F1 G1:G2"),
        (["class,split,fin,,tail,,size", ",,long,red,long,red,"], "A1:A2 B1:B2 C1:D1 E1:F1 G1:G2"),
        (["class,split,fin,,tail,,size", ",,long,red,long,red,"], "C1:D1 E1:F1"),
        (["Fish", ",,fin,,tail,,", "class,split,long,red,long,red,size"], "A1:G1 C2:D2 E2:F2"),
    ],
)
def test_a_header_of_two_rows(write, header, merged):
    table = read_classes(write([*header, "cod,seen,1,0,0,1,5", "eel,unseen,0,1,1,0,3"], merged))
    assert table.attribute_names == ("fin long", "fin red", "tail long", "tail red", "size")
    assert table.attributes.tolist() == [[1, 0, 0, 1, 5], [0, 1, 1, 0, 3]]


@pytest.mark.parametrize(
    ("header", "merged"),
    [
        ([",fin,,tail", "fish,long,red,long"], "B1:C1"),
        (["fish,fin,,tail", ",long,red,long"], "A1:A2 B1:C1"),
    ],
)
def test_a_header_of_two_rows_with_no_key(write, header, merged):
    found = lines_of(write([*header, "cod,1,0,1"], merged))
    assert found == ["fish,fin long,fin red,tail long", "cod,1,0,1"]


@pytest.mark.parametrize(
    ("lines", "merged"),
    [
        (["Pond life", *TABLE], "A1:D1"),
        (["class", *TABLE], "A1:D1"),
        ([",,Traits", *TABLE], "C1:D1"),
        (["Pond life,,May", *TABLE], "A1:B1 C1:D1"),
        ([*TABLE[:2], "Amphibians", TABLE[2], "Counted in May"], "A3:D3 A5:D6"),
        ([TABLE[0] + ",notes", TABLE[1] + ",Both are common", TABLE[2]], "E2:H3"),
        ([line.replace(",", ",,", 1) for line in TABLE], "A1:B1 A2:B2 A3:B3"),
        ([TABLE[0], "", TABLE[1], "", TABLE[2]], "A1:A2 C1:C2 A3:A4 C3:C4"),
        (TABLE, "D3:XFD1048576"),
    ],
)
def test_titles_notes_and_large_cells_change_nothing(write, lines, merged):
    table = read_classes(write(lines, merged))
    assert (table.class_names, table.attribute_names) == (("cod", "newt"), ("fins", "legs"))
    assert table.attributes.tolist() == [[1, 0], [0, 4]]


@pytest.mark.parametrize("corner", ["attribute", "class", ""])
def test_classes_as_columns_keep_their_names(write, corner):
    lines = [",Fish,,Others", f"{corner},cod,eel,newt", "split,seen,,unseen", "fins,1,,0"]
    path = write(lines, "B1:C1 B3:C3 B4:C4")
    assert lines_of(path)[1:] == [lines[1], "split,seen,seen,unseen", "fins,1,1,0"]


def test_overlapping_ranges_count_towards_the_limit(write, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_CELLS", 100)
    with pytest.raises(InputError, match="merged cells is past the limit"):
        read_classes(write(TABLE, "C2:D3 " * 30))


FORMULAS = ["class,fins,legs", "cod,=2/2,0", "newt,=1-1,4"]
ZEROS = {"<v/>": "<v>0</v>"}


@pytest.mark.parametrize("setting", ['fullCalcOnLoad="1"', 'calcMode="manual" calcOnSave="0"'])
def test_placeholders_for_results_are_refused(write, setting):
    with pytest.raises(InputError, match="B2: the formula has no saved result"):
        read_classes(write(FORMULAS, edits={**ZEROS, 'fullCalcOnLoad="1"': setting}))


def test_saved_results_of_zero_are_read(write):
    calculated = write(FORMULAS, edits={**ZEROS, 'fullCalcOnLoad="1"': ""})
    assert read_classes(calculated).attributes[:, 0].tolist() == [0, 0]
    supplied = write(FORMULAS, edits={"2/2</f><v/>": "2/2</f><v>1</v>", **ZEROS})
    assert read_classes(supplied).attributes[:, 0].tolist() == [1, 0]


def test_placeholders_on_another_sheet_do_not_matter(write):
    assert lines_of(write(TABLE, edits=ZEROS, summary="=1+1")) == TABLE


@pytest.mark.parametrize("code", ["_x000D_\n", "_x000d_", "_x0009_", "_x000B_", "_x00A0_"])
def test_escaped_characters_are_read_as_themselves(write, code):
    lines = ["class,home@", "cod@,sea", "newt,pond@"]
    table = read_classes(write(lines, edits={"@": code}), columns={"home": "categories"})
    assert table.class_names == ("cod", "newt")
    assert table.attribute_names == ("home: pond", "home: sea")


def test_an_error_in_a_cell_is_no_blank(write):
    with pytest.raises(InputError, match="B3: '#DIV/0!'"):
        read_classes(write(["class,fins", "cod,x", "newt,#DIV/0!"]))
