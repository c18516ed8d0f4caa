"""The ways in which a result is written."""

import abc
import io
from collections.abc import Sequence
from typing import Any, ClassVar

from zsl_jax.data.outputs import output
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, write_csv

MAX_ROWS = 1_048_576  # Excel's limit
_LONGEST_CELL = 32_767
_WIDEST = 360  # pixels


class Result(abc.ABC):
    """A table with a row a sample, and a summary of it."""

    name: ClassVar[str]

    @abc.abstractmethod
    def columns(self) -> dict[str, Sequence[Any]]:
        """The table's values as plain Python's, by column."""

    @abc.abstractmethod
    def summary(self) -> list[Sequence[Any]]:
        """The rows of a workbook's second sheet."""

    def write_csv(self, path: PathLike) -> None:
        """Writes a row a sample to the file at `path`, with numbers at full precision."""
        with output(path, f"table of {self.name}") as scratch:
            columns = self.columns()
            rows = (map(_as_text, row) for row in zip(*columns.values(), strict=True))
            write_csv(scratch, list(columns), rows)

    def write_xlsx(self, path: PathLike) -> None:
        """As `write_csv`, but a workbook, whose second sheet has a summary."""
        import xlsxwriter  # It is slow to import.

        columns = self.columns()
        if (count := len(columns["id"])) >= MAX_ROWS:
            raise InputError(
                f"{path}: {count:,} rows is past a sheet's {MAX_ROWS:,}. Write a .csv."
            )
        table = [list(columns), *zip(*columns.values(), strict=True)]
        content = io.BytesIO()  # Left to write files, the library has errors of its own.
        with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
            bold = book.add_format({"bold": True})
            for title, rows in ((self.name, table), ("summary", self.summary())):
                sheet = book.add_worksheet(title)
                sheet.add_write_handler(str, _write_text)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row, None if number else bold)
                sheet.freeze_panes(1, 0)
                sheet.autofit(_WIDEST)
        with output(path, f"table of {self.name}") as scratch:
            scratch.write_bytes(content.getbuffer())

    def _write_page(self, path: PathLike, page: str) -> None:
        with output(path, f"page of {self.name}") as scratch:
            scratch.write_text(page, encoding="utf-8")


def _as_text(cell: object) -> object:
    return str(cell).lower() if isinstance(cell, bool) else cell


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> int:
    """Left to itself, the library would make formulas and links of users' text."""
    if len(text) > _LONGEST_CELL:  # The library would drop the rest of the row.
        text = text[: _LONGEST_CELL - 1] + "…"
    return sheet.write_string(row, column, text, style) if text else 0
