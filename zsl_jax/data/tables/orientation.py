"""Where a class table names its classes: down which column, or across its header."""

from collections.abc import Sequence
from pathlib import Path

from zsl_jax.data import limits
from zsl_jax.data.names import folded, quoted
from zsl_jax.data.tables.cells import CORNERS, Cells, filled, find_header, guess_header, margin
from zsl_jax.data.tables.kinds import is_row_number
from zsl_jax.data.tables.sheet import Problems, Sheet, read_cells
from zsl_jax.data.tables.values import is_number
from zsl_jax.errors import InputError

CLASS = ("class", "class name")
_KEYS = (*CLASS, "split")
_LIST_TITLES = "classes", "name", "names", "species", "label", "labels", "category"


def class_sheet(
    path: Path, grid: Cells | None, attributes: Sequence[str], problems: Problems
) -> tuple[Sheet, int]:
    """The table with a row a class, and its column of classes. Some `attributes` may be known."""
    grid, known = grid or read_cells(path, (*_KEYS, *CORNERS)), set(map(folded, attributes))
    turned = _turned(path, grid, known)
    sheet = Sheet(path, turned or grid, _KEYS, problems, transposed=bool(turned))
    place = sheet.take(*CLASS)
    return sheet, _take_first(sheet, known) if place is None else place


def _take_first(sheet: Sheet, attributes: set[str]) -> int:
    """With no class column, the first one names the classes, unless most values repeat."""
    names = {place: name for place, name in sheet.header.items() if folded(name) != "split"}
    if not names:
        return sheet.require(*CLASS)
    place, *others = names
    names_follow = others and not any(map(is_number, sheet.columns[others[0]]))
    if names_follow and is_row_number(names[place], sheet.columns[place]):
        place = others[0]
    name, cells = names[place], sheet.columns[place]
    may_repeat = not name or "form" in map(folded, names.values())
    # A few repeats are forms or slips, and are reported as such.
    if folded(name) in attributes or not (may_repeat or 2 * len(set(cells)) >= len(cells)):
        return sheet.require(*CLASS)
    if not others and folded(name) not in _LIST_TITLES:
        mend = "Start the list with a line that says class."
        raise InputError(f"{sheet.path}: {quoted(name)} may be a class or a header. {mend}")
    del sheet.header[place]
    return place


def _turned(path: Path, grid: Cells, attributes: set[str]) -> Cells | None:
    """The grid transposed, if its classes are columns."""
    header = find_header(grid, (*CLASS, *CORNERS)) or guess_header(grid) or 0
    if not (below := {number: row for number, row in grid.items() if number > header}):
        return None
    corner = min(map(margin, below.values()))
    down = {folded(row[corner]) for row in below.values()}
    across = [folded(cell) for cell in grid[header][corner:]] or [""]
    runs_down = "split" in down or len(attributes & down) > len(attributes & set(across))
    if "split" in across or not (runs_down or across[0] in CORNERS):
        return None
    width = len(grid[header])
    for number, row in below.items():
        if len(row) != width:
            raise InputError(f"{path}, row {number}: has {len(row)} cells, but the header {width}.")
    limits.check_limit(path, max(grid) * width, limits.TABLE_CELLS, "cells")
    lines = {**below, header: (*[""] * corner, "class", *grid[header][corner + 1 :])}
    columns = zip(*(lines.get(n, [""] * width) for n in range(1, max(lines) + 1)), strict=True)
    return type(grid)({n: column for n, column in enumerate(columns, 1) if filled(column)})
