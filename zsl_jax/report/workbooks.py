"""Writing tables as an .xlsx workbook."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, atomic

MAX_ROWS = 1_048_576  # Excel's limit
_WIDEST = 50

Rows = Sequence[Sequence[object]]


def write_workbook(path: PathLike, sheets: Mapping[str, Rows]) -> None:
    """Writes a sheet for each table, atomically. A table's first row is its header."""
    from openpyxl import Workbook  # It is slow to import.
    from openpyxl.utils import get_column_letter

    if (longest := max(map(len, sheets.values()))) > MAX_ROWS:
        raise InputError(f"{path}: {longest:,} rows is past a sheet's {MAX_ROWS:,}. Write a .csv.")
    with atomic(path) as scratch:
        book = Workbook(write_only=True)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.freeze_panes = "A2"
            for number, cells in enumerate(itertools.zip_longest(*rows[:200]), 1):
                width = max(len(cell) if isinstance(cell, str) else 8 for cell in cells)
                sheet.column_dimensions[get_column_letter(number)].width = min(width, _WIDEST) + 3
            for number, row in enumerate(rows):
                sheet.append([_cell(sheet, value, is_header=not number) for value in row])
        book.save(scratch)


def _cell(sheet: Any, value: object, is_header: bool) -> object:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.styles import Font

    if not isinstance(value, str) or not value:
        return None if value == "" else value
    text = ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # Or text that starts with = would be a formula.
    if is_header:
        cell.font = Font(bold=True)
    return cell
