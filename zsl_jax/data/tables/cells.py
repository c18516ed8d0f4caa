"""A .csv, .tsv or .xlsx file as rows of text."""

import csv
import io
import itertools
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from zsl_jax.data import limits
from zsl_jax.data.names import folded
from zsl_jax.errors import InputError

SUFFIXES = (".csv", ".tsv", ".xlsx")
OTHER_SHEETS = (".xls", ".ods", ".numbers")
_HEADER_ROWS = 50

# The rows that hold anything, by their numbers in a spreadsheet program.
Cells = dict[int, Sequence[str]]


class SemicolonCells(Cells):
    """Spreadsheet programs separate by semicolons where 1.200 means twelve hundred."""


def read_cells(path: Path, keys: Collection[str]) -> Cells:
    """Reads the cells. A header with one of the `keys` tells the separator, or the worksheet."""
    limits.check_file(path, limits.TABLE_BYTES)
    if path.suffix.lower() in OTHER_SHEETS:
        raise InputError(f"{path}: this format is not read. Save the table as .xlsx or .csv.")
    if path.suffix.lower() == ".xlsx":
        return _read_workbook(path, keys)
    text = read_text(path)
    start = text[:2_000_000]
    separator = max(",;\t|", key=lambda separator: _header_width(start, separator, keys))
    reader = _reader(text, separator, strict=True)
    try:
        grid = _collect(path, reader)
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num}: a quotation mark on or above this line is unclosed "
            f"or misplaced ({error})."
        ) from error
    return SemicolonCells(grid) if separator == ";" else grid


def read_text(path: Path) -> str:
    """Reads text in the encodings that spreadsheet programs write."""
    from bs4 import UnicodeDammit

    limits.check_file(path, limits.TABLE_BYTES)
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path}: not a text file. Save it as CSV UTF-8.")
    return text


def find_header(grid: Cells, keys: Collection[str]) -> int | None:
    """The number of the fullest row near the top that holds a key. Titles lie above it."""
    top = itertools.islice(grid, _HEADER_ROWS)
    keyed = [number for number in top if any(folded(cell) in keys for cell in grid[number])]
    return max(keyed, key=lambda number: filled(grid[number]), default=None)


def filled(row: Sequence[str]) -> int:
    """How many cells hold something."""
    return sum(bool(cell.strip()) for cell in row)


def _reader(text: str, separator: str, strict: bool = False) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _header_width(text: str, separator: str, keys: Collection[str]) -> tuple[bool, int]:
    try:
        top: Cells = dict(enumerate(itertools.islice(_reader(text, separator), _HEADER_ROWS)))
    except csv.Error:
        return False, 0
    header = find_header(top, keys)
    if header is None:
        return False, max(map(filled, top.values()), default=0)
    return True, filled(top[header])


def _collect(path: Path, rows: Iterable[Sequence[str]]) -> Cells:
    grid: Cells = {}
    cells = 0
    for number, row in enumerate(rows, 1):
        cells += len(row)
        if number > limits.TABLE_ROWS or cells > limits.TABLE_CELLS:
            limits.check_limit(path, number, limits.TABLE_ROWS, "rows")
            limits.check_limit(path, cells, limits.TABLE_CELLS, "cells")
        if "".join(row).strip():
            grid[number] = tuple(row)  # The garbage collector soon stops scanning tuples of text.
    return grid


def _read_workbook(path: Path, keys: Collection[str]) -> Cells:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_limit(path, unpacked, limits.TABLE_BYTES, "unpacked bytes")
        with warnings.catch_warnings(action="ignore"):  # About styles, which are not read.
            sheets = dict(_worksheets(path))
    except InputError:
        raise
    except Exception as error:  # Damage surfaces as any error of the zip and XML parsers.
        raise InputError(
            f"{path}: not a whole .xlsx workbook: it is cut short, damaged, locked with a password "
            "or of another format. Save it again."
        ) from error
    tables = {
        title: grid
        for title, grid in sheets.items()
        if (header := find_header(grid, keys)) is not None and filled(grid[header]) > 1
    }
    named = [title for title in tables if folded(title) == folded(path.stem)]
    if len(tables) > 1 and not named:
        raise InputError(
            f"{path}: the sheets {', '.join(map(repr, tables))} each look like the table. "
            f"Name the right one {path.stem!r}."
        )
    grid = tables[named[0]] if named else max((tables or sheets).values(), key=len, default={})
    width = max(map(len, grid.values()), default=0)
    limits.check_limit(path, width * len(grid), limits.TABLE_CELLS, "cells")
    return {number: (*row, *[""] * (width - len(row))) for number, row in grid.items()}


def _worksheets(path: Path) -> Iterator[tuple[str, Cells]]:
    import openpyxl

    with path.open("rb") as file:
        values = openpyxl.load_workbook(file, read_only=True, data_only=True)
        formulas = openpyxl.load_workbook(file, read_only=True)
        for sheet in values.worksheets:
            if sheet.sheet_state == "visible":
                yield sheet.title, _collect(path, _cell_texts(path, sheet, formulas[sheet.title]))


def _cell_texts(path: Path, values: Any, formulas: Any) -> Iterator[list[str]]:
    values.reset_dimensions()  # Some programs declare wrong ones.
    formulas.reset_dimensions()
    for row, sources in zip(values.rows, formulas.rows, strict=True):
        for cell, source in zip(row, sources, strict=True):
            if source.data_type == "f" and cell.value is None and cell.data_type != "str":
                raise InputError(
                    f"{path}, cell {source.coordinate}: the formula has no saved result. "
                    "Open the workbook in a spreadsheet program and save it."
                )
        yield [_cell_text(cell.value) for cell in row]


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
