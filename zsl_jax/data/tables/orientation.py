"""Finding a class table's header, and turning a table whose classes are columns."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from zsl_jax.data import limits
from zsl_jax.data.names import folded
from zsl_jax.data.tables.cells import Cells, filled, find_header
from zsl_jax.data.tables.sheet import Problems, Sheet
from zsl_jax.data.tables.values import is_number
from zsl_jax.errors import InputError

CLASS = ("class", "class name")
_KEYS = (*CLASS, "split")
_CORNERS = ("attribute", "attributes")
HEADER_WORDS = (*_KEYS, *_CORNERS)


def class_sheet(path: Path, grid: Cells, known: Sequence[str], problems: Problems) -> Sheet:
    """The table with a row a class. `known` are the columns to expect, if any are."""
    if turned := _turned(path, grid, known):
        return Sheet(path, turned, _KEYS, problems, transposed=True)
    return Sheet(path, grid, header_keys(grid, _KEYS), problems)


def header_keys(grid: Cells, keys: Sequence[str]) -> Sequence[str]:
    """`keys`, or if no row holds one, the names in the first of the fullest rows."""
    if find_header(grid, keys) is not None:
        return keys
    fullest = max(itertools.islice(grid.values(), 50), key=lambda row: filled(row[1:]), default=())
    names = [folded(cell) for cell in fullest if cell.strip()]
    # A row with numbers is data, but x, y and no may be names.
    return keys if any(is_number(name) and not name.isalpha() for name in names) else names or keys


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
