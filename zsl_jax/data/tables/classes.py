"""The class table: a row a class, a column an attribute."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zsl_jax.data import limits
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import NOT_FOUND, folded, positions, quoted, some
from zsl_jax.data.tables.cells import Cells, filled, find_header, read_cells
from zsl_jax.data.tables.sheet import HEADER, Problems, Sheet, counts_rows
from zsl_jax.data.tables.values import has_numbers, read_values
from zsl_jax.errors import InputError, suggestion
from zsl_jax.files import PathLike, expanded

CLASS = ("class", "class name")
_CORNERS = ("attribute", "attributes")
_SUMMARIES = ("total", "totals", "grand total", "sum", "average", "mean")
_NOTES = ("note", "remark", "comment", "description")
_ROW_NUMBERS = ("no.", "no", "nr", "nr.", "id", "#", "index", "row", "unnamed: 0")
_SEEN = {"seen": True, "unseen": False, "train": True, "test": False}


@dataclasses.dataclass(frozen=True)
class ClassTable:
    """Classes and their signatures: NaN where unknown. `seen` is None without a split column."""

    class_names: tuple[str, ...]
    attribute_names: tuple[str, ...]
    attributes: np.ndarray
    seen: np.ndarray | None = None

    @classmethod
    def of(cls, dataset: Dataset) -> "ClassTable":
        """A dataset's classes."""
        return cls(dataset.class_names, dataset.attribute_names, dataset.attributes, dataset.seen)


def read_classes(path: PathLike, attribute_names: Sequence[str] | None = None) -> ClassTable:
    """Reads a class table from a .csv, .tsv or .xlsx file.

    Args:
        attribute_names: if given, the table must have exactly these attributes, in any order.
            They come back in this one.
    """
    problems = Problems()
    table = gather_classes(expanded(path), problems, attribute_names)
    problems.check()
    return table


def gather_classes(
    path: Path,
    problems: Problems,
    attribute_names: Sequence[str] | None = None,
    need_split: bool = False,
) -> ClassTable:
    """As `read_classes`, but only records the problems after which it can go on."""
    keys = (*CLASS, "split")
    grid = read_cells(path, (*keys, *_CORNERS))
    turned = _turned(path, grid, attribute_names or ())
    sheet = Sheet(path, turned or grid, keys, problems, transposed=bool(turned))
    unnamed_first = sheet.header.get(0) == "" and not set(map(folded, sheet.header.values())) & {
        *CLASS
    }
    names = sheet.distinct(sheet.require("") if unnamed_first else sheet.require(*CLASS), "class")
    if folded(names[-1]) in _SUMMARIES:
        sheet.complain(len(names) - 1, 0, f"{quoted(names[-1])} sums up the rows above. Remove it.")
    split = sheet.require("split") if need_split else sheet.take("split")
    seen = None if split is None else sheet.flags(split, _SEEN, "seen or unseen")
    columns = attribute_columns(sheet, attribute_names)
    values = read_values(sheet, columns)
    found = attribute_names or [sheet.header[column] for column in columns]
    return ClassTable(tuple(names), tuple(found), values, seen)


def attribute_columns(sheet: Sheet, expected: Sequence[str] | None) -> list[int]:
    """The columns not yet taken, but for notes and row numbers, in the order of any `expected`."""
    columns: dict[str, int] = {}
    for column, name in sheet.header.items():
        if folded(name).removesuffix("s") in _NOTES and not has_numbers(sheet.columns[column]):
            continue
        is_index = folded(name) in _ROW_NUMBERS and counts_rows(sheet.columns[column])
        if is_index and folded(name) not in map(folded, expected or ()):
            continue
        if not name:
            sheet.complain(HEADER, column, "these values have no name. Name or remove them.")
        elif columns.setdefault(name, column) != column:
            place = sheet.cell(HEADER, columns[name])
            sheet.complain(HEADER, column, f"the attribute {quoted(name)} is also in {place}.")
    if not columns:
        sheet.problems.check()
        raise InputError(f"{sheet.path}: there are no attributes. Add a column for each.")
    if expected is None:
        return list(columns.values())
    found = positions(list(columns), expected).tolist()
    missing = [expected[index] for index in sorted(set(range(len(expected))) - set(found))]
    ordered: dict[int, int] = {}
    for (name, column), index in zip(columns.items(), found, strict=True):
        if index == NOT_FOUND:
            near = "" if sheet.problems.full else suggestion(name, missing)
            sheet.complain(HEADER, column, f"{quoted(name)} is not a known attribute.{near}")
        elif ordered.setdefault(index, column) != column:
            sheet.complain(HEADER, column, f"{quoted(name)} repeats {quoted(expected[index])}.")
    if missing:
        sheet.problems.add(
            f"{sheet.path}: lacks the attributes {some(missing)}. Add them, blank where unknown."
        )
    return [ordered[index] for index in sorted(ordered)]


def _turned(path: Path, grid: Cells, attribute_names: Sequence[str]) -> Cells | None:
    """The grid transposed, if its classes are columns."""
    width = max(map(filled, grid.values()), default=0)
    header = next((n for n, row in grid.items() if filled(row) >= max(width - 1, 2)), None)
    header = find_header(grid, (*CLASS, *_CORNERS)) or header
    if header is None:
        return None
    below = {number: row for number, row in grid.items() if number > header}
    margin = min((_first_filled(row) for row in below.values()), default=0)
    down = {folded(row[margin]) for row in below.values()}
    across = [folded(cell) for cell in grid[header][margin:]] or [""]
    known = set(map(folded, attribute_names))
    if "split" in across or not (
        "split" in down or across[0] in _CORNERS or len(known & down) > len(known & set(across))
    ):
        return None
    for number, row in below.items():
        if len(row) != len(grid[header]):
            raise InputError(
                f"{path}, row {number}: has {len(row)} cells, but the header {len(grid[header])}."
            )
    limits.check_limit(path, max(grid) * len(grid[header]), limits.TABLE_CELLS, "cells")
    lines = {**below, header: (*[""] * margin, "class", *grid[header][margin + 1 :])}
    blank = [""] * len(lines[header])
    columns = zip(*(lines.get(n, blank) for n in range(1, max(lines) + 1)), strict=True)
    return type(grid)({n: column for n, column in enumerate(columns, 1) if filled(column)})


def _first_filled(row: Sequence[str]) -> int:
    return next(index for index, cell in enumerate(row) if cell.strip())
