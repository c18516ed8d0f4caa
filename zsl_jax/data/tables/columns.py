"""From a sheet's columns to attributes, each column read according to its kind."""

import dataclasses
import re
import shlex
import warnings
from collections.abc import Sequence

import numpy as np

from zsl_jax.data import limits
from zsl_jax.data.legend import Column, Legend, source_of
from zsl_jax.data.names import NOT_FOUND, folded, positions, quoted, some
from zsl_jax.data.tables import values
from zsl_jax.data.tables.kinds import Overrides, column_of, kind_of, largest_score
from zsl_jax.data.tables.measurements import parse, usual_unit
from zsl_jax.data.tables.sheet import HEADER, Sheet, is_it
from zsl_jax.errors import InputError, ZslWarning, suggestion

Columns = dict[int, Column]  # By their places in a sheet.

_FORMULA_ERROR = re.compile(r"#[A-Z/0]+[!?]")


def read_new(sheet: Sheet, overrides: Overrides, classes: list[str]) -> tuple[Columns, np.ndarray]:
    """Reads the columns not yet taken, as they look or as the user says. A row has a class."""
    names = sheet.take_rest()
    given, columns = overrides.of(list(names.values())), {}
    for place, name in names.items():
        cells = sheet.columns[place]
        columns[place] = column_of(name, given.get(name) or kind_of(name, cells, classes), cells)
    legend = Legend(tuple(columns.values()))
    _check_size(sheet, legend)
    mend = "Correct it, or if the column holds words, add {option}=categories (or =label)."
    attributes = read_columns(sheet, columns, mend)
    # Bare numbers that go past marks and shares are measurements.
    tops = np.nan_to_num(np.abs(attributes)).max(axis=0)
    largest = 1 if legend.is_typed else largest_score(tops)
    for place, (column, span) in zip(names, legend.spans(), strict=True):
        is_bare = column.kind == "number" and "%" not in "".join(sheet.columns[place])
        if is_bare and column.name not in given and tops[span.start] > largest:
            columns[place] = dataclasses.replace(column, kind="measurement")
    return columns, attributes


def take_known(sheet: Sheet, known: Sequence[Column], things: str) -> Columns:
    """The places of an earlier table's columns, in its order. Those with attributes are needed."""
    names = dict(sheet.header)
    found = positions(list(names.values()), [column.name for column in known]).tolist()
    places: dict[int, int] = {}
    for (place, name), index in zip(names.items(), found, strict=True):
        if index != NOT_FOUND:
            del sheet.header[place]
            if places.setdefault(index, place) != place:
                sheet.complain(HEADER, place, f"{quoted(name)} is there twice.")
    absent = (column for index, column in enumerate(known) if index not in places)
    if missing := [column.name for column in absent if column.attribute_names]:
        mend = is_it(missing[0], sheet.header.values()) or " Add them."
        sheet.problems.add(f"{sheet.path}: lacks {things} {some(missing)}.{mend}")
    return {places[index]: known[index] for index in sorted(places)}


def read_known(sheet: Sheet, legend: Legend) -> tuple[Columns, np.ndarray]:
    """Reads the columns not yet taken as those of an earlier table were, and in their order."""
    columns, rows = take_known(sheet, legend.columns, "the attributes"), range(len(sheet))
    for place, name in sheet.take_rest().items():
        kind = "form" if folded(name) == "form" else kind_of(name, sheet.columns[place], rows)
        if kind in ("label", "form", "ignore"):
            columns[place] = Column(name, kind)
        else:
            sheet.complain(HEADER, place, f"{quoted(name)} is not a known attribute.")
    return columns, read_columns(sheet, columns, "Write it as the column's values were at first.")


def read_columns(sheet: Sheet, columns: Columns, mend: str) -> np.ndarray:
    """[rows, attributes], with NaN where unknown. Bad cells go to the sheet's problems.

    Args:
        mend: what to say of a word among numbers. `{option}` stands for --column=NAME.
    """

    def cells_of(kind: str) -> set[str]:
        return set().union(*(sheet.columns[at] for at in columns if columns[at].kind == kind))

    ends = {end for cell in cells_of("measurement") if (found := parse(cell)) for end in found[:2]}
    decimal = values.decimal_sign(cells_of("number") | ends, "" if sheet.has_semicolons else ".")
    words = {cell.casefold() for cell in cells_of("number")} - values.UNKNOWN
    blocks = [np.empty((len(sheet), 0))]
    for place, column in columns.items():
        if column.kind == "categories":
            block, faults = _categories(sheet.columns[place], column)
        elif column.attribute_names:
            block, faults = _numbers(sheet.columns[place], column, decimal, words)
        else:
            continue
        advice = mend.format(option=f"--column={shlex.quote(column.name)}")
        for cell, why in faults.items():
            faults[cell] = f"{quoted(cell)} {why}." + (
                "" if values.is_number(cell) else f" {advice}"
            )
        sheet.complain_of(place, faults)
        blocks.append(block)
    return np.column_stack(blocks)


def _numbers(
    cells: list[str], column: Column, decimal: str, all_words: set[str]
) -> tuple[np.ndarray, dict[str, str]]:
    """The values, and what is wrong with each bad cell. `all_words` are all columns' cells."""
    numbers, faults = {}, {}
    # A column that names no unit at all is in the one that it had at first.
    assumed = "" if column.unit and usual_unit(cells) else column.unit
    for cell in set(cells):
        try:
            if column.kind == "number":
                numbers[cell] = values.number(cell, decimal)
            else:
                numbers[cell] = values.measurement(cell, decimal, column.unit, assumed)
        except values.CellError as error:
            faults[cell] = str(error)
    if column.kind == "number":
        words = {cell.casefold() for cell in set(cells)} - values.UNKNOWN
        faults |= _doubts(numbers, words, has_ticks=bool(all_words & values.TICKS))
        if (words or all_words) <= values.YES:
            numbers[""] = 0
    return np.array([numbers.get(cell, np.nan) for cell in cells], float), faults


def _doubts(numbers: dict[str, float], words: set[str], has_ticks: bool) -> dict[str, str]:
    """The cells that their neighbours make doubtful."""
    doubts = {}
    if any(cell.endswith("%") for cell in numbers):
        bare = (cell for cell, number in numbers.items() if number > 1 and not cell.endswith("%"))
        doubts = dict.fromkeys(bare, "has no percent sign. Use it in all of a column or none")
    if has_ticks:
        # Then x is surely a mark only in a column that says no in another way.
        says_no = ("" in numbers or words & values.NO) and not words & values.TICKS
        crosses = (c for c in numbers if c.casefold() in ({"×"} if says_no else values.CROSSES))
        doubts |= dict.fromkeys(crosses, "may mean yes or no beside ticks. Write yes or no")
    return doubts


def _categories(cells: list[str], column: Column) -> tuple[np.ndarray, dict[str, str]]:
    """[rows, values] ones and zeros, with NaN in a blank row; and the bad cells."""
    places = {folded(value): place for place, value in enumerate(column.values)}
    block, others = np.zeros((len(cells), len(places))), dict[str, str]()
    for row, own in zip(block, map(values.listed, cells), strict=True):
        row[:] = 0 if own else np.nan
        row[[places[key] for key in map(folded, own) if key in places]] = 1
        others |= {folded(value): value for value in own if folded(value) not in places}
    if others:
        near = suggestion(next(iter(others)), column.values)
        cause = f"No seen class has {some(others.values())} as its {column.name}"
        warnings.warn(f"{cause}, so that counts for nothing.{near}", ZslWarning, stacklevel=6)
    return block, dict.fromkeys(filter(_FORMULA_ERROR.fullmatch, cells), "is a formula's error")


def _check_size(sheet: Sheet, legend: Legend) -> None:
    for column in legend.columns:
        things = f"values in the column {quoted(column.name)}"
        limits.check_limit(sheet.path, len(column.values), limits.CATEGORY_VALUES, things)
    width = len(legend.sources)
    if any(column.values for column in legend.columns):
        limits.check_limit(sheet.path, width, limits.EXPANDED_ATTRIBUTES, "attributes")
        limits.check_limit(sheet.path, width * len(sheet), limits.TABLE_CELLS, "attribute values")
    labels = [column.name for column in legend.columns if column.kind == "label"]
    if labels and not width and not any(map(source_of, labels)):
        sheet.problems.check()
        raise InputError(
            f"{sheet.path}: there are no attributes. Add a column for each. {some(labels)} are "
            "labels, since their values do not repeat."
        )
