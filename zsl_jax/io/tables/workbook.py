"""An .xlsx file as rows of text, with its merged cells as they look."""

import bisect
import itertools
import warnings
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

from zsl_jax.data import limits
from zsl_jax.data.names import folded, some
from zsl_jax.errors import InputError
from zsl_jax.io.tables.cells import CORNERS, Cells, collect, filled, find_header, margin

_HEADER_LEVELS = 3
_UNGROUPED = ("split", "form", "notes", "remarks", "comments", "description")  # Found by name.


class _Merge(NamedTuple):
    """A merged range. Rows count from 1 and columns from 0, as in `Cells`."""

    rows: range
    columns: Sequence[int]
    text: str


def read_workbook(path: Path, keys: Collection[str]) -> Cells:
    """Reads the worksheet whose header has one of the `keys`."""
    limits.check_file(path, limits.TABLE_BYTES)
    try:
        # The warnings are about styles, which are not read.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            # Unless it is read-only, openpyxl makes an object of every cell of a merged range,
            # however large. Read-only, it skips the ranges, so they are taken from the XML.
            book = ExcelReader(file, read_only=True, data_only=True)
            unpacked = sum(member.file_size for member in book.archive.infolist())
            limits.check_limit(path, unpacked, limits.TABLE_BYTES, "unpacked bytes")
            book.read()
            visible = (sheet for sheet in book.wb.worksheets if sheet.sheet_state == "visible")
            grids = {sheet.title: collect(path, _rows(sheet)) for sheet in visible}
            title = _choose(path, grids, keys)
            part = {sheet.name: link.target for sheet, link in book.parser.find_sheets()}[title]
            _check_formulas(path, book, part)
            merges = list(_merges(book, part, grids[title]))
    except InputError:
        raise
    except Exception as error:  # Damage surfaces as any error of the zip and XML parsers.
        raise InputError(
            f"{path}: not a whole .xlsx workbook: it is cut short, damaged, locked with a password "
            "or of another format. Save it again."
        ) from error
    width = max(map(len, grids[title].values()), default=0)
    limits.check_limit(path, width * len(grids[title]), limits.TABLE_CELLS, "cells")
    grid: Cells = {n: (*row, *[""] * (width - len(row))) for n, row in grids[title].items()}
    return _unmerged(path, grid, merges, keys) if merges else grid


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs declare wrong ones.
    return (list(map(_text, row)) for row in sheet.values)


def _text(value: object) -> str:
    """XML cannot hold some characters, so a workbook spells a carriage return as _x000D_."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else unescape(str(value))


def _choose(path: Path, grids: dict[str, Cells], keys: Collection[str]) -> str:
    headers = {title: grid.get(find_header(grid, keys) or 0, ()) for title, grid in grids.items()}
    tables = [title for title, header in headers.items() if filled(header) > 1]
    tables = [title for title in tables if folded(title) == folded(path.stem)] or tables
    if len(tables) > 1:
        mend = f"Name the right one {path.stem!r}."
        raise InputError(f"{path}: the sheets {some(tables)} each look like the table. {mend}")
    return max(tables or grids, key=lambda title: len(grids[title]))


def _elements(book: Any, part: str, tag: str) -> Iterator[ElementTree.Element]:
    with book.archive.open(part) as xml:
        for _, element in ElementTree.iterparse(xml):
            if element.tag.endswith("}" + tag):
                yield element
            elif element.tag.endswith("}row"):
                element.clear()


def _check_formulas(path: Path, book: Any, part: str) -> None:
    """A script stores no result, or stores 0 and leaves the rest to whoever opens the workbook."""
    formulas = [cell for cell in _elements(book, part, "c") if cell.find("{*}f") is not None]
    unsaved = [cell for cell in formulas if not cell.findtext("{*}v") and cell.get("t") != "str"]
    if all(cell.findtext("{*}v") in ("0", "0.0") and cell.get("t") != "b" for cell in formulas):
        for each in _elements(book, book.parser.workbook_part_name, "calcPr"):
            is_manual = each.get("calcId") == "124519" and each.get("calcOnSave") == "0"
            if is_manual or each.get("fullCalcOnLoad") in ("1", "true"):  # As XlsxWriter marks it.
                unsaved = formulas
    if unsaved:
        raise InputError(
            f"{path}, cell {unsaved[0].get('r')}: the formula has no saved result. Open the "
            "workbook in a spreadsheet program, recalculate it (Ctrl+Shift+F9 in LibreOffice) and "
            "save it."
        )


def _merges(book: Any, part: str, grid: Cells) -> Iterator[_Merge]:
    for merge in _elements(book, part, "mergeCell"):
        left, top, right, bottom = range_boundaries(merge.attrib["ref"])
        if left and top and (text := "".join(grid.get(top, ())[left - 1 : left])):
            yield _Merge(range(top, bottom + 1), range(left - 1, right), text)


def _unmerged(path: Path, grid: Cells, merges: list[_Merge], keys: Collection[str]) -> Cells:
    """Gives each cell of a range its value, and makes one row of a header that has several."""
    # Where no key marks the header, titles are single cells, and groups begin further right.
    header = find_header(grid, keys) or min(
        grid, key=lambda n: (filled(grid[n]) < 2, margin(grid[n]))
    )
    # Only rows and columns that hold something are filled: merging into empty ones just makes a
    # cell larger. So no range makes the table grow.
    least = filled(grid[header])  # A row as full above it is no title: it names classes.
    numbers = [number for number in grid if number >= header]
    columns = zip(*(r for n, r in grid.items() if n >= header or filled(r) >= least), strict=True)
    used = [index for index, column in enumerate(columns) if filled(column)]
    clipped, cells = [], 0
    for rows, span, text in merges:
        if span := _within(used, span):
            clipped.append(_Merge(rows, span, text))
        cells += len(span) * max(len(_within(numbers, rows)), 1)  # SensorRanges may overlap.
        limits.check_limit(path, cells, limits.TABLE_CELLS, "merged cells")
    levels = _header_levels(grid, header, clipped, keys, used)

    table = {number: list(grid[number]) for number in sorted({*levels, *numbers})}
    numbers, notes = list(table), set()
    for merge in clipped:
        top = merge.rows[0]
        if top > header and merge.columns[:2] == used[:2] and filled(grid[top]) == 1 < len(used):
            notes.add(top)  # A heading or a footnote across the table.
            continue
        for number, column in itertools.product(_within(numbers, merge.rows), merge.columns):
            table[number][column] = merge.text
    for column in used if len(levels) > 1 else ():
        parts = [part for number in levels if (part := table[number][column].strip())]
        is_key = parts and folded(parts[-1]) in (*keys, *_UNGROUPED)
        table[header][column] = parts[-1] if is_key else " ".join(dict.fromkeys(parts))
    dropped = {*notes, *levels} - {header}
    return {number: table.get(number, row) for number, row in grid.items() if number not in dropped}


def _header_levels(
    grid: Cells, header: int, merges: list[_Merge], keys: Collection[str], used: list[int]
) -> list[int]:
    """The rows that name the columns, such as `wing` above `red` and `black`."""
    keyed = [column for column in used if folded(grid[header][column]) in keys] or used[:1]
    levels = [header]
    while (
        (below := levels[-1] + 1) in grid
        and len(levels) < _HEADER_LEVELS
        and not any(grid[below][column].strip() for column in keyed)
        and any(below - 1 in m.rows and (below in m.rows or len(m.columns) > 1) for m in merges)
    ):
        levels.append(below)
    down = (folded(row[used[0]]) for number, row in grid.items() if number > header)
    if folded(grid[header][used[0]]) in CORNERS or "split" in down:
        return levels  # The columns are classes, whose names take no group's.
    while (above := levels[0] - 1) in grid and len(levels) < _HEADER_LEVELS:
        spans = [merge.columns for merge in merges if merge.rows[0] == above]
        titles = [span for span in spans if not set(keyed).isdisjoint(span)]
        others = {*keyed, *itertools.chain(*titles)}
        labels = [grid[above][column] for column in used if column not in others]
        # A title stands alone, or reaches over a key column.
        if filled(labels) < 2 or all(len(span) < 2 for span in spans if span not in titles):
            break
        levels.insert(0, above)
    return levels


def _within(ordered: list[int], span: Sequence[int]) -> list[int]:
    return ordered[bisect.bisect_left(ordered, span[0]) : bisect.bisect_right(ordered, span[-1])]
