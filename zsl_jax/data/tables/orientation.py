"""Where a class table names its classes: down which column, or across its header."""

from collections.abc import Collection, Sequence
from pathlib import Path

from zsl_jax.data import limits
from zsl_jax.data.names import NOT_FOUND, class_positions, folded, quoted
from zsl_jax.data.tables.cells import CORNERS, Cells, filled, find_header, guess_header, margin
from zsl_jax.data.tables.kinds import Overrides, is_row_number
from zsl_jax.data.tables.sheet import CLASS, Problems, Sheet, read_cells
from zsl_jax.data.tables.values import is_number
from zsl_jax.errors import InputError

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
    turned = None if "class" in overrides.given.values() else _turned(path, grid, classes, known)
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
    rest = sorted(at for name, at in places.items() if name != "split")
    worded = [at for at in rest if not any(map(is_number, sheet.columns[at]))]
    if worded and is_row_number(sheet.header[rest[0]], sheet.columns[rest[0]]):
        rest = worded
    # A few repeats are forms or slips, and are reported as such.
    counts = {at: len(set(sheet.columns[at])) / len(sheet) for at in rest}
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

    def known(cells: Sequence[str]) -> int:
        return len(set(class_positions([*map(str.strip, cells)], classes).tolist()) - {NOT_FOUND})

    named = find_header(grid, (*CLASS, *CORNERS))
    header = max(
        filter(None, (named, guess_header(grid))), key=lambda number: known(grid[number]), default=0
    )
    if not (below := {number: row for number, row in grid.items() if number > header}):
        return None
    corner = min(map(margin, below.values()))
    down, across = [row[corner] for row in below.values()], grid[header][corner:] or [""]
    traits = {"split", *attributes}
    traits_down, traits_across = (len(traits & {*map(folded, own)}) for own in (down, across))
    # One known name in a header may be an attribute's too.
    evidence = known(across) * (known(across) > 1), traits_down, folded(across[0]) in CORNERS
    # A trait is all numbers or all words, and a class is some of each.
    sorts = {frozenset(map(is_number, filter(None, row[corner + 1 :]))) for row in below.values()}
    rows_are_traits = sorts == {frozenset([True]), frozenset([False])} and len(across) > 4
    if (*evidence, rows_are_traits and not named) <= (known(down), traits_across, False, False):
        return None
    width = len(grid[header])
    for number, row in below.items():
        if len(row) != width:
            raise InputError(f"{path}, row {number}: has {len(row)} cells, but the header {width}.")
    limits.check_limit(path, max(grid) * width, limits.TABLE_CELLS, "cells")
    lines = {**below, header: (*[""] * corner, "class", *grid[header][corner + 1 :])}
    columns = zip(*(lines.get(n, [""] * width) for n in range(1, max(lines) + 1)), strict=True)
    return type(grid)({n: column for n, column in enumerate(columns, 1) if filled(column)})
