"""From a sheet's columns to attributes, each column read according to its kind."""

import dataclasses
import re
import shlex
from typing import NamedTuple

import numpy as np

from zsl_jax.data import limits
from zsl_jax.data.legend import Column, Legend, source_of
from zsl_jax.data.names import NOT_FOUND, folded, positions, quoted, some
from zsl_jax.data.tables import categories, measurements
from zsl_jax.data.tables.kinds import Overrides, kind_of, on_one_scale
from zsl_jax.data.tables.sheet import HEADER, Sheet
from zsl_jax.data.tables.values import interpret, read_values
from zsl_jax.errors import InputError, suggestion

_FORMULA_ERROR = re.compile(r"#[A-Z/0]+[!?]")


class Reading(NamedTuple):
    """A sheet's columns by their places, and the attributes of its rows."""

    columns: dict[int, Column]
    values: np.ndarray
    notes: list[str]


def read_new(sheet: Sheet, overrides: Overrides, classes: list[str]) -> Reading:
    """Reads the columns not yet taken, as they look or as the user says. A row has a class."""
    names = named_columns(sheet)
    given = overrides.of(list(names.values()))
    columns = {}
    for place, name in names.items():
        cells = sheet.columns[place]
        kind = given.get(name) or kind_of(name, cells, classes)
        values = categories.values_of(cells) if kind == "categories" else ()
        unit = measurements.usual_unit(cells) if kind == "measurement" else ""
        columns[place] = Column(name, kind, values, unit)
    legend = Legend(tuple(columns.values()))
    _check_size(sheet, legend)
    reading = _read(sheet, columns, can_override=True)
    if legend.is_typed or not on_one_scale(reading.values):
        for place, (column, span) in zip(list(columns), legend.spans(), strict=True):
            is_free = column.kind == "number" and column.name not in given
            is_share = any(cell.endswith("%") for cell in sheet.columns[place])
            if is_free and not is_share and (np.abs(reading.values[:, span]) > 1).any():
                columns[place] = dataclasses.replace(column, kind="measurement")
    return reading


def read_known(sheet: Sheet, legend: Legend) -> Reading:
    """Reads the columns not yet taken as those of an earlier table were, and in their order."""
    names, known = named_columns(sheet), [column.name for column in legend.columns]
    found = positions(list(names.values()), known).tolist()
    absent = (legend.columns[index] for index in sorted(set(range(len(known))) - set(found)))
    missing = [column.name for column in absent if column.attribute_names]
    places: dict[int, int] = {}
    extras = {}
    for (place, name), index in zip(names.items(), found, strict=True):
        if index != NOT_FOUND:
            if places.setdefault(index, place) != place:
                sheet.complain(HEADER, place, f"{quoted(name)} repeats {quoted(known[index])}.")
        elif (kind := kind_of(name, sheet.columns[place])) in ("label", "form", "ignore"):
            extras[place] = Column(name, kind)
        else:
            near = "" if sheet.problems.full else suggestion(name, missing)
            sheet.complain(HEADER, place, f"{quoted(name)} is not a known attribute.{near}")
    if missing:
        sheet.problems.add(
            f"{sheet.path}: lacks the attributes {some(missing)}. Add them, blank where unknown."
        )
    columns = {places[index]: legend.columns[index] for index in sorted(places)}
    return _read(sheet, columns | extras, can_override=False)


def read_words(sheet: Sheet) -> Reading:
    """Reads the classes' names and descriptions alone."""
    names = named_columns(sheet).items()
    columns = {place: Column(name, "label") for place, name in names if source_of(name)}
    columns |= {place: Column(name, "form") for place, name in names if folded(name) == "form"}
    return _read(sheet, columns, can_override=False)


def named_columns(sheet: Sheet) -> dict[int, str]:
    """The columns not yet taken. Those with no name, or with another's, are problems."""
    places: dict[str, int] = {}
    for place, name in sheet.header.items():
        if not name:
            sheet.complain(HEADER, place, "these values have no name. Name or remove them.")
        elif places.setdefault(name, place) != place:
            first = sheet.cell(HEADER, places[name])
            sheet.complain(HEADER, place, f"the attribute {quoted(name)} is also in {first}.")
    return {place: name for name, place in places.items()}


def _read(sheet: Sheet, columns: dict[int, Column], can_override: bool) -> Reading:
    def mend(place: int) -> str:
        if not can_override:
            return "Write it as the column's values were written at first."
        option = shlex.quote(f"--column={columns[place].name}=categories")
        return f"Correct it, or if the column holds words, add {option} (or =label)."

    plain = [place for place, column in columns.items() if column.kind == "number"]
    texts = set().union(*(sheet.columns[place] for place in plain))
    for place, column in columns.items():
        if column.kind == "measurement":
            texts |= measurements.numbers_in(set(sheet.columns[place]))
    numbers = interpret(texts, sheet.has_semicolons)
    blocks = dict(zip(plain, read_values(sheet, plain, numbers, mend).T, strict=True))
    notes = []
    for place, column in columns.items():
        cells = sheet.columns[place]
        if column.kind == "measurement":
            read = measurements.read_measurements(cells, column.unit, numbers, mend(place))
            blocks[place] = np.array(read[0])
            sheet.complain_of(place, read[1])
        elif column.kind == "categories":
            blocks[place], others = categories.read_categories(cells, column.values)
            errors = filter(_FORMULA_ERROR.fullmatch, cells)
            sheet.complain_of(place, {cell: f"{cell} is a formula's error." for cell in errors})
            if others:
                notes.append(
                    f"No seen class has {some(others)} as its {column.name}, so that counts for "
                    f"nothing.{suggestion(others[0], column.values)}"
                )
    ordered = [blocks[place] for place in columns if place in blocks]
    return Reading(columns, np.column_stack([np.empty((len(sheet), 0)), *ordered]), notes)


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
