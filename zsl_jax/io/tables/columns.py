"""From a sheet's columns to attributes, each column read according to its kind."""

import dataclasses
import re
import shlex
import typing
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from zsl_jax.data import limits
from zsl_jax.data.legend import Column, Kind, Legend, source_of
from zsl_jax.data.names import DASHES, NOT_FOUND, folded, positions, quoted, some
from zsl_jax.errors import InputError, suggestion, warn
from zsl_jax.io.tables import values
from zsl_jax.io.tables.kinds import ROLES, column_of, kind_of
from zsl_jax.io.tables.measurements import name_and_unit, parse, unit_factor, unit_of, usual_unit
from zsl_jax.io.tables.sheet import HEADER, Sheet, is_it

Columns = dict[int, Column]  # By their places in a sheet.

_FORMULA_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_NAMES = re.compile(r"name|latin|scientific|species|taxon|binomial")
_MATRIX = 10  # So many columns of bare numbers may be scores on one scale, as a benchmark's are.


def read_new(
    sheet: Sheet, classes: list[str], stored: Mapping[str, str]
) -> tuple[Columns, np.ndarray]:
    """Reads the columns not yet taken, as they look or as the user says. A row has a class."""
    names, columns, free = sheet.take_rest(), {}, []
    for place, name in names.items():
        given = sheet.kinds.get(place, stored.get(name))
        cells = _without_codes(sheet, place, name, signed=bool(given))
        kind = "ignore" if given in ROLES else given or kind_of(name, cells, classes)
        columns[place] = column_of(name, typing.cast(Kind, kind), cells)
        if not given and kind == "number" and "%" not in "".join(cells):
            free.append(place)
        elif not given and kind == "categories":
            mend = f"Correct it, or add --column={shlex.quote(name)}=categories."
            strays = (cell for cell in set(cells) if values.is_number(cell) and parse(cell))
            sheet.complain_of(
                place, {c: f"{quoted(c)} is a number among words. {mend}" for c in strays}
            )
    legend = Legend(tuple(columns.values()))
    _check_size(sheet, legend)
    mend = "Correct it, or if the column holds words, add {option}=categories (or =label)."
    attributes = read_columns(sheet, columns, mend)
    sizes = np.nan_to_num(np.abs(attributes))
    tops, largest = sizes.max(axis=0), 1
    if len(tops) >= _MATRIX and not legend.is_typed:  # Twice its scale is allowed.
        largest = 200 if np.mean((tops > 1) & (tops <= 100)) >= 0.5 else 2
    for place, (column, span) in zip(names, legend.spans(), strict=True):
        has_unit = unit_of(column) and np.any(sizes[:, span] % 1)
        if place in free and (tops[span.start] > largest or has_unit):
            columns[place] = dataclasses.replace(column, kind="measurement")
    return columns, attributes


def _without_codes(sheet: Sheet, place: int, name: str, signed: bool) -> list[str]:
    """Makes a column's codes for a missing value unknown, and returns its cells."""
    codes = values.missing_codes(sheet.columns[place], signed)
    if doubtful := sorted(code for code in codes if "99" not in code):
        mend = f"If it is a value, add --column={shlex.quote(name)}=measurement."
        warn(f"{sheet.path}: {some(doubtful)} in {quoted(name)} is read as unknown. {mend}")
    return sheet.rewrite(place, dict.fromkeys(codes, "?"))


def take_known(sheet: Sheet, known: Sequence[Column], things: str) -> Columns:
    """The places of an earlier table's columns, in its order. Those with attributes are needed."""
    names, places = dict(sheet.header), dict[int, int]()
    found = positions(list(names.values()), [column.name for column in known]).tolist()
    for (place, name), index in zip(names.items(), found, strict=True):
        index = _in_other_unit(name, known, found) if index == NOT_FOUND else index
        if index != NOT_FOUND:
            del sheet.header[place]
            if places.setdefault(index, place) != place:
                sheet.complain(HEADER, place, f"{quoted(name)} is there twice.")
    absent = (column for index, column in enumerate(known) if index not in places)
    if missing := [column.name for column in absent if column.attribute_names]:
        mend = is_it(missing[0], sheet.header.values()) or " Add them."
        mend += " To narrow a model to a list of classes, use --only." * (len(sheet.names) == 1)
        sheet.problems.add(f"{sheet.path}: lacks {things} {some(missing)}.{mend}")
    return {places[index]: known[index] for index in sorted(places)}


def _in_other_unit(header: str, known: Sequence[Column], taken: Collection[int]) -> int:
    name, unit = name_and_unit(header)
    for index, column in enumerate(known):
        is_namesake = index not in taken and folded(name_and_unit(column.name)[0]) == folded(name)
        # With no unit in the header, the cells of a measurement may name one.
        if is_namesake and (unit_factor(unit, unit_of(column)) > 0 or (column.unit and not unit)):
            return index
    return NOT_FOUND


def read_known(sheet: Sheet, legend: Legend, signed: Collection[str]) -> tuple[Columns, np.ndarray]:
    """Reads the columns not yet taken as those of an earlier table were, and in their order.

    Args:
        signed: the attributes that went below zero there.
    """
    columns, rows = take_known(sheet, legend.columns, "the attributes"), range(len(sheet))
    for place, column in columns.items():
        is_signed = column.name in signed or "-1" in column.values
        _without_codes(sheet, place, column.name, is_signed or not column.attribute_names)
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
    blocks = [np.empty((len(sheet), 0))]
    for place, block, faults in read_each(sheet, sheet.columns, columns, mend):
        sheet.complain_of(place, faults)
        blocks.append(block)
    return np.column_stack(blocks)


def read_each(
    sheet: Sheet, cells: Mapping[int, list[str]], columns: Columns, mend: str, sign: str = ""
) -> Iterator[tuple[int, np.ndarray, dict[str, str]]]:
    """Yields each column's place, the values of its `cells`, and what is wrong with bad ones.

    Args:
        sign: the decimal sign in a file of semicolons, where no number shows it.
    """
    numbers = {at: set(cells[at]) for at in columns if columns[at].kind == "number"}
    words = {cell.casefold() for cell in set().union(*numbers.values())} - values.UNKNOWN
    for place in (at for at in columns if columns[at].kind == "measurement"):
        found = filter(None, map(parse, set(cells[place])))
        numbers[place] = {end for each in found for end in each[:2]}
    signs = {place: values.decimal_signs(own) for place, own in numbers.items()}
    usual = set().union(*signs.values()) or set(sign if sheet.has_semicolons else ".")
    for place, column in columns.items():
        if column.kind == "categories":
            block, faults = _categories(cells[place], column)
        elif column.attribute_names:
            notation = values.notation(numbers[place], signs[place], usual)
            block, faults = _numbers(cells[place], sheet.names[place], column, notation, words)
        else:
            continue
        advice = mend.format(option=f"--column={shlex.quote(column.name)}")
        for cell, why in faults.items():
            is_numeric = values.is_number(cell) or parse(cell)
            faults[cell] = f"{quoted(cell)} {why}." + ("" if is_numeric else f" {advice}")
        yield place, block, faults


def _numbers(
    cells: list[str], header: str, column: Column, notation: dict[str, str], all_words: set[str]
) -> tuple[np.ndarray, dict[str, str]]:
    """The values, and what is wrong with each bad cell. `all_words` are all columns' cells."""
    unit, numbers, faults = unit_of(column), {}, {}
    # A column that names no unit at all is in the one that it had at first.
    is_bare = column.kind == "number" or not usual_unit(cells)
    assumed = name_and_unit(header)[1] or (unit if is_bare else "")
    factor = unit_factor(assumed, unit)
    for cell in set(cells):
        try:
            if column.kind == "number":
                numbers[cell] = values.number(cell, notation) * factor
            else:
                numbers[cell] = values.measurement(cell, notation, unit, assumed)
        except values.CellError as error:
            faults[cell] = str(error)
    if column.kind == "number":
        words = {cell.casefold() for cell in set(cells)} - values.UNKNOWN
        faults |= _doubts(numbers, words, has_ticks=bool(all_words & values.TICKS))
        if (words or all_words) <= values.YES:  # Among marks a dash says no, or else a blank does.
            numbers |= dict.fromkeys(DASHES.intersection(cells) or [""], 0)
    return np.array([numbers.get(cell, np.nan) for cell in cells], float), faults


def _doubts(numbers: dict[str, float], words: set[str], has_ticks: bool) -> dict[str, str]:
    """The cells that their neighbours make doubtful."""
    doubts = {}
    if any(cell.endswith("%") for cell in numbers):
        bare = (cell for cell, number in numbers.items() if number > 1 and not cell.endswith("%"))
        doubts = dict.fromkeys(bare, "has no percent sign. Use it in all of a column or none")
    if has_ticks:
        # Then x is surely a mark only in a column that says no in another way.
        says_no = words & values.NO or numbers.keys() & {"", *DASHES}
        is_mark = says_no and not words & values.TICKS
        crosses = (c for c in numbers if c.casefold() in ({"×"} if is_mark else values.CROSSES))
        doubts |= dict.fromkeys(crosses, "may mean yes or no beside ticks. Write yes or no")
    return doubts


def _categories(cells: list[str], column: Column) -> tuple[np.ndarray, dict[str, str]]:
    """[rows, values] ones and zeros, with NaN for what a cell leaves open; and the bad cells."""
    block, others = np.zeros((len(cells), len(column.values) + 1)), dict[str, str]()
    for row, said in zip(block, (values.listed(c, column.values) for c in cells), strict=True):
        places = positions(list(said), column.values)
        row[:] = 0 if any(said.values()) else np.nan
        row[places] = list(said.values())  # The spare last place takes those not found.
        lost = (value for value, place in zip(said, places, strict=True) if place == NOT_FOUND)
        others |= {folded(value): value for value in lost if said[value]}
    if others:
        near = suggestion(next(iter(others)), column.values)
        cause = f"No seen class has {some(others.values())} as its {column.name}"
        warn(f"{cause}, so that counts for nothing.{near}")
    errors = filter(_FORMULA_ERROR.fullmatch, cells)
    return block[:, :-1], dict.fromkeys(errors, "is a formula's error")


def _check_size(sheet: Sheet, legend: Legend) -> None:
    for column in legend.columns:
        things = f"values in the column {quoted(column.name)}"
        limits.check_limit(sheet.path, len(column.values), limits.CATEGORY_VALUES, things)
    width = len(legend.sources)
    if any(column.values for column in legend.columns):
        limits.check_limit(sheet.path, width, limits.EXPANDED_ATTRIBUTES, "attributes")
        limits.check_limit(sheet.path, width * len(sheet), limits.TABLE_CELLS, "attribute values")
    labels = [column.name for column in legend.columns if column.kind == "label"]
    if labels and not width and not any(source_of(n) or _NAMES.search(folded(n)) for n in labels):
        sheet.problems.check()
        raise InputError(
            f"{sheet.path}: there are no attributes. Add a column for each. {some(labels)} are "
            "labels, since their values do not repeat."
        )
