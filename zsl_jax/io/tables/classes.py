"""Reading a class table from a file or a DataFrame."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.legend import Column, Legend, mean_signature, source_of
from zsl_jax.data.names import folded, quoted
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike
from zsl_jax.io.tables.cells import Cells
from zsl_jax.io.tables.columns import Columns, read_known, read_new
from zsl_jax.io.tables.frame import source_of_cells
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.orientation import class_sheet
from zsl_jax.io.tables.sheet import Problems, Sheet

_SEEN = {"seen": True, "unseen": False, "train": True, "test": False}
_MOST_SLIPS = 2
_SAMPLES_A_CLASS = 4
_COMMON_NAME = re.compile(r"(?:primary ?)?(?:com(?:mon)?|english|vernacular)(?:[ .-]?names?)?")


def read_classes(
    path: PathLike | Any,
    attribute_names: Sequence[str] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
) -> ClassTable:
    """Reads a class table, with each column as docs/class-tables.md describes.

    Args:
        path: a .csv, .tsv, .txt or .xlsx file, or a DataFrame that is indexed by class.
        attribute_names: if given, the table must have exactly these attributes, as numbers and in
            any order. They come back in this one.
        columns: how to read some columns, such as {"code": "categories"}. The kinds are number,
            measurement, categories, label, form, class and ignore.

    Returns:
        The classes, with a signature for each.
    """
    if attribute_names is None:
        return read_beside(path, columns, ())[0]
    if columns:
        raise InputError("Give attribute_names or columns, not both.")
    no_rows = np.empty((0, len(attribute_names)))
    return read_like(ClassTable((), tuple(attribute_names), no_rows), *source_of_cells(path))


def read_beside(
    source: PathLike | Any, columns: Mapping[str, str] | None, classes: Sequence[str]
) -> tuple[ClassTable, list[str]]:
    """The table of samples that have these `classes`, and notes on how it was read."""
    problems, overrides = Problems(), Overrides(columns)
    table = gather_classes(source, problems, overrides, classes)
    overrides.check_used()
    problems.check()
    return table, problems.notes


def gather_classes(
    source: PathLike | Any,
    problems: Problems,
    overrides: Overrides,
    classes: Sequence[str] = (),
    stored: Mapping[str, str] | None = None,
) -> ClassTable:
    """As `read_beside`, but only records the problems after which it can go on.

    Args:
        stored: the columns' kinds if a program wrote the table, whose names are then exact.
    """
    sheet, place = class_sheet(*source_of_cells(source), problems, overrides, classes)
    if stored is None:
        _refuse_samples(sheet, place)
        _mark_names(sheet)
    seen = _take_split(sheet, place, classes if stored is None else sheet.columns[place])
    return _table(sheet, place, seen, *read_new(sheet, sheet.columns[place], stored or {}))


def read_like(
    first: ClassTable, path: Path, grid: Cells | None = None, *, words_suffice: bool = False
) -> ClassTable:
    """Reads a later table, from the file or from `grid`, in the way that `first` was read.

    Args:
        words_suffice: whether it may have only names and descriptions, and so no attributes.
    """
    legend = first.legend.spelled_out(first.attribute_names)
    known = first.class_names, [each.name for each in legend.sources]
    sheet, place = class_sheet(path, grid, Problems(), Overrides(None), *known)
    if any(source_of(column.name) == "names" for column in legend.columns) or words_suffice:
        _mark_names(sheet)
    seen = _take_split(sheet, place, first.class_names)
    if words_suffice and (not legend.sources or all(map(source_of, sheet.header.values()))):
        words = [name for name in sheet.header.values() if source_of(name)]
        legend = Legend(tuple(Column(name, "label") for name in words))
        sheet.header = {
            at: n for at, n in sheet.header.items() if n in words or folded(n) == "form"
        }
    signed = np.array(first.attribute_names)[np.any(first.attributes < 0, axis=0)]
    table = _table(sheet, place, seen, *read_known(sheet, legend, set(signed)))
    sheet.problems.check()
    return table


def _refuse_samples(sheet: Sheet, place: int) -> None:
    if not sheet.has_forms and len(sheet) > _SAMPLES_A_CLASS * len(set(sheet.columns[place])):
        raise InputError(
            f"{sheet.path}: has many rows for each class, as a table of samples has. Give it with "
            "a table that has a row for each class: --classes=TABLE."
        )


def _mark_names(sheet: Sheet) -> None:
    """A column of common names becomes the column `name`, whose texts a backbone reads."""
    if any(source_of(name) == "names" for name in sheet.header.values()):
        return
    for place, name in sheet.header.items():
        if place not in sheet.kinds and _COMMON_NAME.fullmatch(folded(name)):
            sheet.header[place] = "name"
            sheet.problems.notes.append(f"In {sheet.path.name}, {quoted(name)} gives the name.")
            return


def _take_split(sheet: Sheet, place: int, exact: Collection[str]) -> np.ndarray | None:
    """It also gives each class one spelling, unless case tells the table's classes apart."""
    names, first = sheet.columns[place], dict[str, int]()
    spellings = {folded(name): name for name in sorted(names, reverse=True)}
    if sheet.has_forms or len(set(names)) - len(spellings) <= _MOST_SLIPS:
        typed_in = {folded(name) for name in set(names).difference(exact) if len(name) > 1}
        names[:] = [spellings[folded(n)] if folded(n) in typed_in else n for n in names]
    seen = sheet.split(_SEEN, "seen or unseen")
    for row, name in enumerate(names):
        if seen is not None and seen[other := first.setdefault(name, row)] != seen[row]:
            twin = sheet.cell(other, place)
            sheet.complain(row, place, f"{quoted(name)} is also in {twin}, but only one is seen.")
    return seen


def _table(
    sheet: Sheet, place: int, seen: np.ndarray | None, columns: Columns, values: np.ndarray
) -> ClassTable:
    """Gathers the sheet's rows by class."""
    labels = {each.name: sheet.columns[at] for at, each in columns.items() if each.kind == "label"}
    parts = [sheet.columns[at] for at, each in columns.items() if each.kind == "form"]
    form_of = [" ".join(cells[row] for cells in parts).strip() for row in range(len(sheet))]
    mend = (
        "If these are forms of it, such as male and female, give each its own in a column 'form'."
    )
    sheet.distinct(place, "class", form_of, mend)
    sheet.refuse_summary(place)
    members: dict[str, list[int]] = {}
    for row, name in enumerate(sheet.columns[place]):
        members.setdefault(name, []).append(row)
    firsts = [rows[0] for rows in members.values()]
    attributes, legend = values[firsts], Legend(tuple(columns.values()))
    for signature, (name, rows) in zip(attributes, members.items(), strict=True):
        if len(rows) > 1:
            signature[:] = mean_signature(values[rows])
            stored = (tuple(None if v != v else v for v in row) for row in values[rows].tolist())
            legend.forms[name] = dict(zip((form_of[row] for row in rows), stored, strict=True))
        for title, cells in labels.items():
            if text := "; ".join(dict.fromkeys(cells[row] for row in rows if cells[row])):
                legend.texts.setdefault(name, {})[title] = text
    is_plain = all(column.kind == "number" for column in legend.columns)
    seen = None if seen is None else seen[firsts]
    names = tuple(members), legend.attribute_names
    return ClassTable(*names, attributes, seen, Legend() if is_plain else legend)
