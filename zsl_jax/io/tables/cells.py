"""A table as rows of text: reading those of a text file, and finding the header among them."""

import collections
import csv
import io
import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from zsl_jax.data import limits
from zsl_jax.data.folders import read_text
from zsl_jax.data.names import folded
from zsl_jax.errors import InputError

OTHER_SHEETS = (".xls", ".ods", ".numbers")
CORNERS = ("attribute", "attributes", "trait", "traits")  # Of a table whose columns are classes.
HEADER_ROWS = 50
SEPARATORS = ",;\t|"
_PIECE = 1 << 20

# The rows that hold anything, by their numbers in a spreadsheet program.
Cells = dict[int, Sequence[str]]
Rows = Iterator[tuple[int, Sequence[str]]]


class SemicolonCells(Cells):
    """Spreadsheet programs separate by semicolons where 1.200 means twelve hundred."""


def read_csv(path: Path, keys: Collection[str]) -> Cells:
    """A header with one of the `keys` tells the separator."""
    text = read_text(path)
    separator = separator_of(text, keys, SEPARATORS)
    grid = dict(text_rows(path, text, separator, limits.TABLE_ROWS, limits.TABLE_CELLS))
    return SemicolonCells(grid) if separator == ";" else grid


def separator_of(text: str, keys: Collection[str], separators: str) -> str:
    """The first of the `separators` that best splits the top of the text."""
    return max(separators, key=lambda each: _evidence(each, text[: csv.field_size_limit()], keys))


def text_rows(path: Path, text: str, separator: str, most_rows: int, most_cells: int) -> Rows:
    """Yields the rows that hold anything, with their numbers."""
    lines = itertools.chain.from_iterable(_pieces(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        yield from _numbered(path, reader, most_rows, most_cells)
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num}: a quotation mark on or above this line is unclosed "
            f"or misplaced ({error})."
        ) from error


def _pieces(text: str) -> Iterator[io.StringIO]:
    """Some lines at a time, since a StringIO takes four bytes for a character."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _PIECE) + 1 or len(text)
        yield io.StringIO(text[start:end], newline="")
        start = end


def _evidence(separator: str, text: str, keys: Collection[str]) -> tuple[bool, int]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    top: Cells = dict(enumerate(itertools.islice(reader, HEADER_ROWS), 1))
    if header := find_header(top, keys):
        return True, filled(top[header])
    # Lists and decimals hold commas too, but only the separator splits every row alike.
    widths = collections.Counter(len(row) for row in top.values() if len(row) > 1)
    return False, max(widths.values(), default=0)


def collect(path: Path, rows: Iterable[Sequence[str]]) -> Cells:
    """Numbers the rows that hold anything, within the limits."""
    return dict(_numbered(path, rows, limits.TABLE_ROWS, limits.TABLE_CELLS))


def _numbered(path: Path, rows: Iterable[Sequence[str]], most_rows: int, most_cells: int) -> Rows:
    cells = 0
    for number, row in enumerate(rows, 1):
        cells += len(row)
        if number > most_rows or cells > most_cells:
            limits.check_limit(path, number, most_rows, "rows")
            limits.check_limit(path, cells, most_cells, "cells")
        if row and (row[0].strip() or "".join(row).strip()):
            yield number, tuple(row)  # The garbage collector soon stops scanning tuples of text.


def find_header(grid: Cells, keys: Collection[str]) -> int | None:
    """The number of the fullest row near the top that holds a key. Titles lie above it."""
    top = itertools.islice(grid, HEADER_ROWS)
    keyed = [number for number in top if any(folded(cell) in keys for cell in grid[number])]
    return max(keyed, key=lambda number: filled(grid[number]), default=None)


def guess_header(grid: Cells) -> int | None:
    """Where no key marks it, it is the first of the fullest rows. Its corner may be blank."""
    top = list(itertools.islice(grid, HEADER_ROWS))
    corner = margin(max((grid[number] for number in top), key=filled, default=()))
    return max(top, key=lambda number: filled(grid[number][corner + 1 :]), default=None)


def filled(row: Sequence[str]) -> int:
    """How many cells hold something."""
    return sum(bool(cell.strip()) for cell in row)


def margin(row: Sequence[str]) -> int:
    """How many blank cells it starts with."""
    return next((place for place, cell in enumerate(row) if cell.strip()), 0)
