"""A table with a header, which gathers its problems by cell."""

import array
import collections
import itertools
import re
import unicodedata
from collections.abc import (
    Callable,
    Collection,
    Iterable,
    Iterator,
    Mapping,
    MutableMapping,
    Sequence,
)
from pathlib import Path

import numpy as np

from zsl_jax.data.names import NOT_FOUND, folded, positions, quoted, some
from zsl_jax.errors import InputError, suggestion
from zsl_jax.files import unescape_formula
from zsl_jax.io.tables.cells import (
    HEADER_ROWS,
    OTHER_SHEETS,
    Cells,
    SemicolonCells,
    find_header,
    guess_header,
    read_csv,
)
from zsl_jax.io.tables.kinds import Overrides, counts_rows
from zsl_jax.io.tables.matching import Places, fitting_columns, id_matches, together
from zsl_jax.io.tables.packing import Numbers, Packed
from zsl_jax.io.tables.values import is_number

HEADER = -1
CLASS = ("class", "class name")
_SHOWN = 20
_KEY_VALUE = re.compile(r"\{.*\}|\[.*;.*\]")
_SUMMARIES = ("total", "totals", "grand total", "sum", "average", "mean")
_INVISIBLE = str.maketrans("\xa0", " ", "\ufeff\u200b")
_BLOCK_ROWS, _BLOCK_CELLS = 1000, 200_000


class Problems:
    """Everything wrong with some tables, to be reported at once; and notes on their reading."""

    def __init__(self) -> None:
        self._messages: list[str] = []
        self.notes: list[str] = []
        self.count = 0

    def add(self, message: str) -> None:
        self.count += 1
        if self.count <= _SHOWN:
            self._messages.append(message)

    def check(self) -> None:
        """Raises the problems, if there are any."""
        if self.count:
            title = [f"{self.count} problems:"] if self.count > 1 else []
            rest = [f"... and {self.count - _SHOWN} more."] if self.count > _SHOWN else []
            raise InputError("\n  ".join([*title, *self._messages, *rest]))


def read_cells(path: Path, keys: Collection[str]) -> Cells:
    """A file's rows. A header with one of the `keys` tells the separator, or the worksheet."""
    if path.suffix.lower() in OTHER_SHEETS:
        raise InputError(f"{path}: this format is not read. Save the table as .xlsx or .csv.")
    if path.suffix.lower() == ".xlsx":
        from zsl_jax.io.tables.workbook import read_workbook  # openpyxl is slow to import.

        return read_workbook(path, keys)
    return read_csv(path, keys)


class _Columns(collections.UserDict):
    """Lists of cells by place. Each is unpacked and tidied when it is first asked for."""

    def __getitem__(self, place: int) -> list[str]:
        if isinstance(self.data[place], Packed):
            distinct = list(set(cells := self.data[place].cells()))
            pairs = zip(distinct, tidy(distinct), strict=True)
            changed = {old: new for old, new in pairs if old != new}
            self.data[place] = list(map(changed.get, cells, cells)) if changed else cells
        return self.data[place]


class Sheet:
    """Named columns of trimmed text. Titles, empty rows and empty columns are dropped.

    Args:
        grid: the cells, unless they are to be read from the file.
        keys: folded names, which mark the header.
        transposed: whether the header runs down the first column of the file.
        more: the numbered rows that follow those of the `grid`.
        skipped: rows that are left out wherever they stand, as the header is if it repeats.
    """

    def __init__(
        self,
        path: Path,
        grid: Cells | None,
        keys: Sequence[str],
        problems: Problems,
        overrides: Overrides | None = None,
        transposed: bool = False,
        more: Iterable[tuple[int, Sequence[str]]] = (),
        skipped: Sequence[Sequence[str]] = (),
    ) -> None:
        grid = grid or read_cells(path, keys)
        self.path, self.problems, self._transposed = path, problems, transposed
        self.has_semicolons = isinstance(grid, SemicolonCells)
        self._header_row = header_row(path, grid, keys)
        header = grid[self._header_row]
        self.header = dict(enumerate(tidy(header)))
        self._rows = array.array("q")
        below = (each for each in grid.items() if each[0] > self._header_row)
        self._packed = self._pack(itertools.chain(below, more), [header, *skipped])
        if not self._rows:
            raise InputError(f"{path}: there are no rows below the header.")
        self.columns: MutableMapping[int, list[str]] = _Columns(self._packed)
        for place in [place for place, name in self.header.items() if not name]:
            if not any(self.columns[place]) or counts_rows(self.columns[place]):
                del self.header[place], self.columns[place]
        self.names = dict(self.header)  # Unlike `header`, it keeps the columns that are taken.
        self.kinds = overrides.of(self.header) if overrides else {}
        self.has_forms = "form" in (*map(folded, self.header.values()), *self.kinds.values())

    def __len__(self) -> int:
        return len(self._rows)

    def top(self, column: int) -> list[str]:
        """The first few cells as they were read, which costs nothing in a long table."""
        return tidy(self._packed[column].top(HEADER_ROWS))

    def numbers(self, column: int) -> Numbers | None:
        """The column in bulk, if it holds numbers."""
        if (found := self._packed[column].numbers) is None:
            return None
        examples = dict(zip(tidy(list(found.examples)), found.examples.values(), strict=True))
        return found._replace(examples=examples, odd_cells=tidy(found.odd_cells))

    def as_typed(self, column: int) -> list[str]:
        """The cells before they were tidied."""
        return self._packed[column].cells()

    def drop(self, column: int) -> None:
        """Frees the memory of a column that has been read."""
        del self._packed[column], self.columns[column]

    def keep(self, rows: np.ndarray) -> None:
        """Leaves out all other rows."""
        chosen = rows.tolist()
        self._rows = array.array("q", map(self._rows.__getitem__, chosen))
        for place in self.columns:
            self.columns[place] = list(map(self.columns[place].__getitem__, chosen))
            self._packed[place] = Packed()
            self._packed[place].extend(self.columns[place])

    def complain(self, row: int, column: int, message: str) -> None:
        """Records a problem at a row (counted below the header, or HEADER) and a column."""
        cell = self.cell(row, column) if self.problems.count < _SHOWN else ""
        self.problems.add(f"{self.path}, cell {cell}: {message}")

    def complain_of(self, column: int, faults: Mapping[str, str]) -> None:
        """Records a problem at each of the column's cells that has a fault."""
        for row, cell in enumerate(self.columns[column] if faults else ()):
            if cell in faults:
                self.complain(row, column, faults[cell])

    def rewrite(self, column: int, cells: Mapping[str, str]) -> list[str]:
        """Puts others in the place of some of a column's cells, and returns all."""
        if cells:
            self.columns[column] = [cells.get(cell, cell) for cell in self.columns[column]]
        return self.columns[column]

    def refuse_summary(self, column: int) -> None:
        """Records a problem if this column calls the last row a total."""
        if folded(name := tidy([self._packed[column].last()])[0]) in _SUMMARIES:
            cause = f"{quoted(name)} sums up the rows above. Remove it."
            self.complain(len(self) - 1, column, cause)

    def cell(self, row: int, column: int) -> str:
        """A cell's name in a spreadsheet program."""
        from xlsxwriter.utility import xl_rowcol_to_cell  # It is slow to import.

        place = (self._header_row if row == HEADER else self._rows[row]) - 1, column
        return xl_rowcol_to_cell(*(place[::-1] if self._transposed else place))

    def take(self, *names: str) -> int | None:
        """The column that the user calls so, or else the first with one of these folded names.

        It then leaves `header`.
        """
        if given := tuple(at for at in self.header if self.kinds.get(at) == names[0]):
            return self.merge(given, names[0])
        named = (at for name in names for at in self.header if folded(self.header[at]) == name)
        place = next((at for at in named if at not in self.kinds), None)
        return place if place is None else self.merge((place,), "")

    def require(self, *names: str) -> int:
        """As `take`, for a column that must be there, whatever was said of another table's."""
        if (column := self.take(*names)) is not None:
            return column
        if named := [at for at, name in self.header.items() if folded(name) in names]:
            return self.merge((named[0],), "")
        near = is_it(names[0], self.header.values())
        mend = f"Add one, or name it with --column=NAME={names[0]}.{near}"
        raise InputError(f"{self.path}: the header has no column {names[0]!r}. {mend}")

    def find(
        self,
        role: str,
        known: Sequence[str],
        among: Iterable[int] | None = None,
        least: float = 1,
        rival: float = 1,
    ) -> int | None:
        """Takes the column of classes or of ids: as the user says, or else by the `known` values.

        Args:
            least: how many of those a single column must hold.
            rival: as for `fitting_columns`.
        """
        if role in self.kinds.values():
            return self.take(role)
        free = [at for at in (self.header if among is None else among) if at not in self.kinds]
        named = next((at for at in free if folded(self.header[at]) in (role, f"{role} name")), None)
        # Any column of counts holds some numbered classes or rows.
        numbered = named is None and any(map(str.isdecimal, known))
        texts = (at for at in free if numbered or at == named or not is_number(self.top(at)[0]))
        found = fitting_columns({at: self.columns[at] for at in texts}, known, role, named, rival)
        fitting = [places for places, count in found.items() if count >= least or len(places) > 1]
        if len(fitting) > 1:
            both = " and ".join(map(self._title, fitting[:2]))
            mend = f"Name the right one with --column=NAME={role}."
            raise InputError(
                f"{self.path}: both {both} may give the {role}, but they differ. {mend}"
            )
        return self.merge(fitting[0], role) if fitting else None

    def merge(self, places: Places, role: str) -> int:
        """Takes some columns as one, and notes their `role` unless it is plain to see."""
        if role and places != (min(self.names),) and folded(self._title(places)) != repr(role):
            self.problems.notes.append(
                f"In {self.path.name}, {self._title(places)} gives the {role}."
            )
        if len(places) > 1:
            self.columns[places[0]] = together(self.columns, places, role)
        for place in places:
            del self.header[place]
        return places[0]

    def _title(self, places: Places) -> str:
        return " with ".join(quoted(self.names[place]) for place in places)

    def take_rest(self) -> dict[int, str]:
        """The columns not yet taken. Those with no name, or with another's, are problems."""
        places: dict[str, int] = {}
        for place, name in self.header.items():
            if not name:
                self.complain(HEADER, place, "these values have no name. Name or remove them.")
            elif places.setdefault(name, place) != place:
                first = self.cell(HEADER, places[name])
                self.complain(HEADER, place, f"the attribute {quoted(name)} is also in {first}.")
        return {place: name for name, place in places.items()}

    def distinct(self, column: int, kind: str, forms: Sequence[str] = (), mend: str = "") -> None:
        """Records each name that is blank, or that repeats in the same one of its `forms`."""
        first: dict[object, int] = {}
        for row, name in enumerate(self.columns[column]):
            other = first.setdefault((name, folded(forms[row])) if forms else name, row)
            if not name:
                self.complain(row, column, f"the {kind} is blank. Fill it in.")
            elif other != row:
                cause = f"the {kind} {quoted(name)} is also in {self.cell(other, column)}."
                self.complain(row, column, f"{cause} {mend}".strip())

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
                near = suggestion(name, known[:10_000]) if self.problems.count < _SHOWN else ""
                self.complain(row, column, f"{quoted(name)} is not in {source}.{near}")
        return found

    def join_ids(self, column: int, ids: Sequence[str], others: bool = False) -> np.ndarray:
        """As `join`, for ids that may be written as paths. `others` may be listed too."""
        names, matches = self.columns[column], id_matches(self.columns[column], ids)
        for row, (name, rows) in enumerate(zip(names, matches, strict=True)):
            if len(rows) > 1:
                cause = f"{quoted(name)} fits the samples {some(ids[at] for at in rows[:5])}."
                self.complain(row, column, f"{cause} Give its folder too.")
        found = np.array([rows[0] if rows else NOT_FOUND for rows in matches])
        return found if others else self.join(column, ids, "the samples", lambda *_: found)

    def split(self, words: Mapping[str, bool], expected: str) -> np.ndarray | None:
        """Takes the column `split`, if there is one, whose cells are among the `words`."""
        if (column := self.take("split")) is None:
            return None
        self.complain_of(column, {"": f"the split is blank, not {expected}."})
        rows = self.join(column, list(words), f"the list of splits ({expected})")
        return np.array(list(words.values()))[rows]

    def _pack(
        self, rows: Iterator[tuple[int, Sequence[str]]], skipped: Sequence[Sequence[str]]
    ) -> dict[int, Packed]:
        width, before = len(self.header), self.problems.count
        columns = {place: Packed() for place in self.header}
        size = max(HEADER_ROWS, min(_BLOCK_ROWS, _BLOCK_CELLS // width))
        while block := dict(itertools.islice(rows, size)):
            if any(row in block.values() for row in skipped):
                block = {number: row for number, row in block.items() if row not in skipped}
            start, cells = len(self), list(block.values())
            self._rows.extend(block)
            if {*map(len, cells)} != {width}:
                cells = [self._fitted(row, index) for index, row in enumerate(cells, start)]
            for place, column in enumerate(zip(*cells, strict=True)):
                columns[place].extend(column)
        if self.problems.count > before:  # Cells in the wrong columns would add false problems.
            self.problems.check()
        return columns

    def _fitted(self, row: Sequence[str], index: int) -> Sequence[str]:
        """A row as wide as the header. One that lacks a cell or has one too many is a problem."""
        width, mend = len(self.header), ""
        named = next((at + 1 for at in reversed(self.header) if self.header[at]), 0)
        if len(row) < named:
            mend = "Is a cell missing, the file cut short, or this a note to remove?"
        elif any(map(str.strip, row[width:])):
            mend = "Put quotation marks around any cell that holds the separator."
        if mend:
            self.complain(index, 0, f"the row has {len(row)} cells, but the header {named}. {mend}")
        return (*row, *[""] * (width - len(row)))[:width]


def header_row(path: Path, grid: Cells, keys: Sequence[str]) -> int:
    """The number of the row that holds a key, or else of the first full row of names."""
    if number := find_header(grid, keys):
        return number
    number = guess_header(grid)
    if number and not any(map(_is_value, tidy(grid[number]))):
        return number
    near = is_it(keys[0], (cell for row in itertools.islice(grid.values(), 5) for cell in row))
    raise InputError(f"{path}: no header with a column {keys[0]!r} was found. Add one.{near}")


def _is_value(cell: str) -> bool:
    """Whether it is a number, or an identification key's value. But x, y and no may be names."""
    return (is_number(cell) and not cell.isalpha()) or bool(_KEY_VALUE.fullmatch(cell))


def is_it(name: str, present: Iterable[str]) -> str:
    """Asks whether a missing column is there under another name."""
    return suggestion(name, present).replace("Did you mean", "Is it")


def tidy(cells: Sequence[str]) -> list[str]:
    """Without what cannot be seen in them."""
    cells = [cell.strip() for cell in cells]
    joined = "".join(cells)
    if not joined.isascii():
        cells = [unicodedata.normalize("NFC", cell).translate(_INVISIBLE).strip() for cell in cells]
    return list(map(unescape_formula, cells) if "'" in joined else cells)
