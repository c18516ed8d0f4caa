"""Where a class table names its classes: down which column, or across its header."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from zsl_jax.data import limits
from zsl_jax.data.names import NOT_FOUND, UNKNOWN, class_positions, folded, quoted
from zsl_jax.errors import InputError
from zsl_jax.io.tables.cells import (
    CORNERS,
    HEADER_ROWS,
    Cells,
    filled,
    find_header,
    guess_header,
    margin,
)
from zsl_jax.io.tables.kinds import Overrides, is_row_number
from zsl_jax.io.tables.sheet import CLASS, Problems, Sheet, read_cells
from zsl_jax.io.tables.values import is_number

_KEYS = (*CLASS, "split")
_LIST_TITLES = *CLASS, "classes", "name", "names", "species", "label", "labels", "category"


def class_sheet(
    path: Path,
    grid: Cells | None,
    problems: Problems,
    overrides: Overrides,
    classes: Sequence[str],
    attributes: Sequence[str] = (),
) -> tuple[Sheet, int]:
    """The table with a row a class, and its column of classes.

    Args:
        classes, attributes: any that are known from the samples, or from an earlier table.
    """
    grid, known = grid or read_cells(path, (*_KEYS, *CORNERS)), set(map(folded, attributes))
    given = [folded(name) for name, kind in overrides.given.items() if kind == "class"]
    is_told = given and find_header(grid, given) == guess_header(grid)
    turned = None if is_told else _turned(path, grid, classes, known)
    sheet = Sheet(path, turned or grid, _KEYS, problems, overrides, transposed=bool(turned))
    if turned:
        problems.notes.append(f"{path.name} has a column for each class, so it is read turned.")
    elif not classes and not sheet.names[min(sheet.names)]:
        problems.notes.append("Each row is a class. If each column is, write trait in the corner.")
    taken = {folded(name): at for at, name in sheet.header.items() if folded(name) in known}
    free = [at for at, name in sheet.header.items() if at not in taken.values()]
    # A later table's new classes may have known ones beside them, as look-alikes or as parents.
    place = sheet.find("class", classes, among=free, least=len(classes) / 2 if known else 1)
    return sheet, _likeliest(sheet, free) if place is None else place


def _likeliest(sheet: Sheet, free: list[int]) -> int:
    """The column called class, or else the first, unless most of its values repeat."""
    places = {folded(sheet.header[at]): at for at in reversed(free) if at not in sheet.kinds}
    named = [places[name] for name in CLASS if name in places]
    if "" in places and not any(map(is_number, sheet.columns[places[""]])):
        named.append(places[""])  # The rows' names, as R and identification keys write them.
    rest = sorted(at for name, at in places.items() if name != "split")
    worded = [at for at in rest if not any(map(is_number, sheet.columns[at]))]
    if worded and is_row_number(sheet.header[rest[0]], sheet.columns[rest[0]]):
        rest = worded
    # A few repeats are forms or slips, and are reported as such.
    counts = {at: len(set(sheet.columns[at])) / len(sheet) for at in free}
    first = [at for at in named or rest[:1] if counts[at] >= 0.5 or sheet.has_forms]
    pair = tuple(places[name] for name in ("genus", "species") if name in places)
    if len(pair) == 2 and "".join(sheet.columns[pair[1]]).islower() and not (named and first):
        return sheet.merge(pair, "class")
    if not (fitting := first + [at for at in worded if counts[at] == 1]):
        return sheet.require(*CLASS)
    if len(sheet.header) == 1 and folded(name := sheet.header[fitting[0]]) not in _LIST_TITLES:
        mend = "Start the list with a line that says class. To narrow a model to it, use --only."
        raise InputError(f"{sheet.path}: {quoted(name)} may be a class or a header. {mend}")
    return sheet.merge((fitting[0],), "class")


def _turned(
    path: Path, grid: Cells, classes: Sequence[str], attributes: Collection[str]
) -> Cells | None:
    """The grid transposed, if its classes are columns."""

    def known(cells: Iterable[str]) -> int:
        """One known name may well be an attribute's too."""
        found = class_positions([*map(str.strip, cells)], classes).tolist() if classes else []
        return max(len(set(found) - {NOT_FOUND}), 1)

    named = find_header(grid, (*CLASS, *CORNERS))
    if not (top := named or guess_header(grid)):
        return None
    header = max([top, *itertools.islice(grid, HEADER_ROWS)], key=lambda n: known(grid[n]))
    # Rows above the classes are titles, or else traits such as the family.
    rows = {n: row for n, row in grid.items() if n > header or filled(row) >= filled(grid[header])}
    if not (body := [row for n, row in rows.items() if n != header]):
        return None
    corner, traits, across = min(map(margin, body)), {"split", *attributes}, known(grid[header])
    down = max(map(known, itertools.zip_longest(*grid.values(), fillvalue=""))) if across > 1 else 1
    has_corner = folded("".join(grid[top][corner:][:1])) in CORNERS
    looks_turned = has_corner or (not named and _are_traits([row[corner + 1 :] for row in body]))
    evidence = len(traits & {folded(row[corner]) for row in body}), across, looks_turned
    if evidence <= (len(traits & {*map(folded, grid[top])}), down, False):
        return None
    width = len(grid[header])
    for number, row in rows.items():
        if len(row) != width:
            raise InputError(f"{path}, row {number}: has {len(row)} cells, but the header {width}.")
    limits.check_limit(path, max(grid) * width, limits.TABLE_CELLS, "cells")
    lines = {**rows, header: (*[""] * corner, "class", *grid[header][corner + 1 :])}
    columns = zip(*(lines.get(n, [""] * width) for n in range(1, max(lines) + 1)), strict=True)
    return type(grid)({n: column for n, column in enumerate(columns, 1) if filled(column)})


def _are_traits(rows: list[Sequence[str]]) -> bool:
    """Some traits are all numbers and some all words, whereas a class has some of each."""
    sorts = [{*map(is_number, {*row} - UNKNOWN)} for row in rows if filled(row) > 3]
    return {True} in sorts and sorts.count({False}) > 1 and {True, False} not in sorts
