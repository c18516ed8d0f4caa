"""A table with a header, which gathers its problems by cell."""

import itertools
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from zsl_jax.data.names import NOT_FOUND, folded, positions, quoted
from zsl_jax.data.tables.cells import Cells, SemicolonCells, filled, find_header
from zsl_jax.errors import InputError, suggestion
from zsl_jax.files import unescape_formula

HEADER = -1
_SHOWN = 20
_SUMMARIES = ("total", "totals", "grand total", "sum", "average", "mean")
_INVISIBLE = str.maketrans("\xa0", " ", "\ufeff\u200b")


class Problems:
    """Everything wrong with some tables, to be reported at once."""

    def __init__(self) -> None:
        self._messages: list[str] = []
        self._count = 0

    @property
    def full(self) -> bool:
        """Whether further messages are only counted."""
        return self._count >= _SHOWN

    def add(self, message: str) -> None:
        if not self.full:
            self._messages.append(message)
        self._count += 1

    def check(self) -> None:
        """Raises the problems, if there are any."""
        if self._count == 1:
            raise InputError(self._messages[0])
        if self._count:
            rest = [f"... and {self._count - _SHOWN} more."] if self._count > _SHOWN else []
            raise InputError("\n  ".join([f"{self._count} problems:", *self._messages, *rest]))


class Sheet:
    """Named columns of trimmed text. Titles, empty rows and empty columns are dropped.

    Args:
        keys: folded names, of which the header holds at least one.
        transposed: whether the header runs down the first column of the file.
    """

    def __init__(
        self,
        path: Path,
        grid: Cells,
        keys: Sequence[str],
        problems: Problems,
        transposed: bool = False,
    ) -> None:
        self.path, self.problems, self._transposed = path, problems, transposed
        self.has_semicolons = isinstance(grid, SemicolonCells)
        self._header_row = _header_row(path, grid, keys)
        header = grid[self._header_row]
        self._rows = [n for n in grid if n > self._header_row and grid[n] != header]
        if not self._rows:
            raise InputError(f"{path}: there are no rows below the header.")
        rows = self._typed = [grid[number] for number in self._rows]
        self.header = dict(enumerate(_tidy(header)))
        self._check_lengths(rows)
        width = len(header)
        self.columns = {
            column: _tidy([row[column] if column < len(row) else "" for row in rows])
            for column in range(width)
        }
        for column, cells in list(self.columns.items()):
            if not self.header[column] and (not any(cells) or counts_rows(cells)):
                del self.header[column], self.columns[column]

    def __len__(self) -> int:
        return len(self._rows)

    def complain(self, row: int, column: int, message: str) -> None:
        """Records a problem at a row (counted below the header, or HEADER) and a column."""
        self.problems.add(f"{self.path}, cell {self.cell(row, column)}: {message}")

    def complain_of(self, column: int, faults: Mapping[str, str]) -> None:
        """Records a problem at each of the column's cells that has a fault."""
        for row, cell in enumerate(self.columns[column] if faults else ()):
            if cell in faults:
                self.complain(row, column, faults[cell])

    def refuse_summary(self, column: int) -> None:
        """Records a problem if this column calls the last row a total."""
        if folded(name := self.columns[column][-1]) in _SUMMARIES:
            self.complain(
                len(self) - 1, column, f"{quoted(name)} sums up the rows above. Remove it."
            )

    def cell(self, row: int, column: int) -> str:
        """A cell's name in a spreadsheet program."""
        down, across = (self._header_row if row == HEADER else self._rows[row]), column + 1
        if self._transposed:
            down, across = across, down
        letters = ""
        while across:
            across, letter = divmod(across - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return f"{letters}{down}"

    def as_typed(self, column: int) -> list[str]:
        """A column with its Unicode untouched, as the names of files must be."""
        return [unescape_formula(row[column].strip()) for row in self._typed]

    def take(self, *names: str) -> int | None:
        """The first column with one of these folded names, which then leaves `header`."""
        for name, column in itertools.product(names, self.header):
            if folded(self.header[column]) == name:
                del self.header[column]
                return column
        return None

    def require(self, *names: str) -> int:
        """As `take`, for a column that must be there."""
        if (column := self.take(*names)) is None:
            near = suggestion(names[0], self.header.values()).replace("Did you mean", "Is it")
            raise InputError(f"{self.path}: the header has no column {names[0]!r}. Add one.{near}")
        return column

    def distinct(self, column: int, kind: str) -> list[str]:
        """A column of names, none blank and none repeated."""
        names = self.columns[column]
        if "" in names or len(set(names)) < len(names):
            first: dict[str, int] = {}
            for row, name in enumerate(names):
                if not name:
                    self.complain(row, column, f"the {kind} is blank. Fill it in.")
                elif first.setdefault(name, row) != row:
                    place = self.cell(first[name], column)
                    self.complain(row, column, f"the {kind} {quoted(name)} is also in {place}.")
        return names

    def join(
        self,
        column: int,
        known: Sequence[str],
        source: str,
        match: Callable[..., np.ndarray] = positions,
    ) -> np.ndarray:
        """Each cell's index in `known`, or NOT_FOUND. A name not found is reported once."""
        names = self.columns[column]
        found = match(names, known)
        reported = {""}
        for row in np.flatnonzero(found == NOT_FOUND).tolist():
            if (name := names[row]) not in reported:
                reported.add(name)
                near = "" if self.problems.full else suggestion(name, known[:10_000])
                self.complain(row, column, f"{quoted(name)} is not in {source}.{near}")
        return found

    def flags(self, column: int, words: Mapping[str, bool], expected: str) -> np.ndarray:
        """A column of two-way choices."""
        cells = self.columns[column]
        meanings = {cell: words.get(folded(cell)) for cell in set(cells)}
        for row, cell in enumerate(cells if None in meanings.values() else ()):
            if meanings[cell] is None:
                near = "" if self.problems.full else suggestion(cell, words)
                found = quoted(cell) if cell else "blank"
                self.complain(row, column, f"the split is {found}, not {expected}.{near}")
        return np.array([bool(meanings[cell]) for cell in cells])

    def _check_lengths(self, rows: list[Sequence[str]]) -> None:
        named = max(column for column, name in self.header.items() if name) + 1
        width = len(self.header)
        uneven = False
        for index, row in enumerate(rows):
            if len(row) < named or (len(row) > width and filled(row[width:])):
                uneven = True
                cause = (
                    "Is a cell missing, the file cut short, or this a note to remove?"
                    if len(row) < named
                    else "Put quotation marks around any cell that holds the separator."
                )
                self.complain(
                    index, 0, f"the row has {len(row)} cells, but the header {named}. {cause}"
                )
        if uneven:  # Cells in the wrong columns would only add false problems.
            self.problems.check()


def _header_row(path: Path, grid: Cells, keys: Collection[str]) -> int:
    if (number := find_header(grid, keys)) is not None:
        return number
    key = next(iter(keys))
    top = [cell for row in itertools.islice(grid.values(), 5) for cell in row]
    near = suggestion(key, top).replace("Did you mean", "Is it")
    raise InputError(f"{path}: no header with a column {key!r} was found. Add or rename it.{near}")


def _tidy(cells: Sequence[str]) -> list[str]:
    tidy = [cell.strip() for cell in cells]
    joined = "".join(tidy)
    if not joined.isascii():
        tidy = [unicodedata.normalize("NFC", cell).translate(_INVISIBLE).strip() for cell in tidy]
    return list(map(unescape_formula, tidy)) if "'" in joined else tidy


def counts_rows(cells: list[str]) -> bool:
    """Whether the cells count from 0 or 1, as the index that pandas and R write."""
    return any(
        all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1)
    )
