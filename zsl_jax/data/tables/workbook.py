"""An .xlsx file as rows of text, with its merged cells as they look."""

import bisect
import dataclasses
import datetime
import itertools
import warnings
import zipfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import openpyxl
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import range_boundaries

from zsl_jax.data import limits
from zsl_jax.data.names import folded
from zsl_jax.data.tables.cells import CORNERS, Cells, collect, filled, find_header
from zsl_jax.errors import InputError

_HEADER_LEVELS = 3
_ZEROS = (0, datetime.time())  # As a number, and in a cell formatted as a date.
_UNGROUPED = ("split", "form", "notes", "remarks", "comments", "description")  # Found by name.


class _Merge(NamedTuple):
    """A merged range. Rows count from 1 and columns from 0, as in `Cells`."""

    rows: range
    columns: Sequence[int]
    text: str


@dataclasses.dataclass
class _Worksheet:
    grid: Cells = dataclasses.field(default_factory=dict)
    merges: list[_Merge] = dataclasses.field(default_factory=list)
    calculated: bool = True
    first_formula: str | None = None


def read_workbook(path: Path, keys: Collection[str]) -> Cells:
    """Reads the worksheet whose header has one of the `keys`."""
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
    sheet = _choose(path, sheets, keys)
    if sheet.first_formula and not sheet.calculated:
        raise _unsaved(path, sheet.first_formula)
    width = max(map(len, sheet.grid.values()), default=0)
    limits.check_limit(path, width * len(sheet.grid), limits.TABLE_CELLS, "cells")
    grid: Cells = {n: (*row, *[""] * (width - len(row))) for n, row in sheet.grid.items()}
    return _unmerged(path, grid, sheet.merges, keys) if sheet.merges else grid


def _choose(path: Path, sheets: dict[str, _Worksheet], keys: Collection[str]) -> _Worksheet:
    tables = {
        title: sheet
        for title, sheet in sheets.items()
        if (header := find_header(sheet.grid, keys)) is not None and filled(sheet.grid[header]) > 1
    }
    if named := [title for title in tables if folded(title) == folded(path.stem)]:
        return tables[named[0]]
    if len(tables) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(map(repr, tables))} each look like the table. "
            f"Name the right one {path.stem!r}."
        )
    return max((tables or sheets).values(), key=lambda sheet: len(sheet.grid), default=_Worksheet())


def _worksheets(path: Path) -> Iterator[tuple[str, _Worksheet]]:
    # Unless it is read-only, openpyxl makes an object of every cell of a merged range, however
    # large. Read-only, it skips the ranges, so they are taken from the XML.
    with path.open("rb") as file:
        reader = ExcelReader(file, read_only=True, data_only=True)
        reader.read()
        formulas = openpyxl.load_workbook(file, read_only=True)
        parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        calculated = not any(
            map(_is_scripted, _elements(reader.archive, reader.parser.workbook_part_name, "calcPr"))
        )
        for values in reader.wb.worksheets:
            if values.sheet_state != "visible":
                continue
            sheet = _Worksheet(calculated=calculated)
            sheet.grid = collect(path, _cell_texts(path, values, formulas[values.title], sheet))
            for merge in _elements(reader.archive, parts[values.title], "mergeCell"):
                left, top, right, bottom = range_boundaries(merge["ref"])
                if left and top and (text := "".join(sheet.grid.get(top, ())[left - 1 : left])):
                    rows, columns = range(top, bottom + 1), range(left - 1, right)
                    sheet.merges.append(_Merge(rows, columns, text))
            yield values.title, sheet


def _elements(archive: zipfile.ZipFile, part: str, tag: str) -> Iterator[dict[str, str]]:
    with archive.open(part) as xml:
        for _, element in ElementTree.iterparse(xml):
            if element.tag.endswith("}" + tag):
                yield dict(element.attrib)
            element.clear()


def _is_scripted(settings: dict[str, str]) -> bool:
    """Whether the writer left the calculation to whoever opens the workbook."""
    manual = settings.get("calcId") == "124519" and settings.get("calcOnSave") == "0"  # XlsxWriter
    return manual or settings.get("fullCalcOnLoad") in ("1", "true")


def _cell_texts(path: Path, values: Any, formulas: Any, sheet: _Worksheet) -> Iterator[list[str]]:
    """Yields the rows, and notes in `sheet` what their formulas show."""
    values.reset_dimensions()  # Some programs declare wrong ones.
    formulas.reset_dimensions()
    for row, sources in zip(values.rows, formulas.rows, strict=True):
        for cell, source in zip(row, sources, strict=True):
            if source.data_type == "f":
                if cell.value is None and cell.data_type != "str":
                    raise _unsaved(path, source.coordinate)
                sheet.first_formula = sheet.first_formula or source.coordinate
                # A script stores 0 for every result, unless it worked them out.
                sheet.calculated |= cell.value is False or cell.value not in _ZEROS
        yield [_cell_text(cell.value) for cell in row]


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _unsaved(path: Path, cell: str) -> InputError:
    return InputError(
        f"{path}, cell {cell}: the formula has no saved result. Open the workbook in a spreadsheet "
        "program, recalculate it (Ctrl+Shift+F9 in LibreOffice) and save it."
    )


def _unmerged(path: Path, grid: Cells, merges: list[_Merge], keys: Collection[str]) -> Cells:
    """Gives each cell of a range its value, and makes one row of a header that has several."""
    header = find_header(grid, keys) or _first_full_row(grid)
    if header is None:
        return grid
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
        cells += len(span) * max(len(_within(numbers, rows)), 1)  # Ranges may overlap.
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


def _first_full_row(grid: Cells) -> int | None:
    """The header where no key marks it: titles are single cells, and groups begin further right."""
    starts = {
        number: next(index for index, cell in enumerate(row) if cell.strip())
        for number, row in grid.items()
        if filled(row) > 1
    }
    return min(starts, key=starts.__getitem__, default=None)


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
