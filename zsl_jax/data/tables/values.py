"""Numbers as people type them: in either notation, as percentages, words and marks."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from zsl_jax.data.checks import MAX_MAGNITUDE
from zsl_jax.data.names import quoted
from zsl_jax.data.tables.sheet import Sheet

_MARKS = {"x", "×", "✓", "✔", "✔️", "☑", "✅", "yes", "y", "true"}
UNKNOWN = {"", "?", "na", "n/a", "#n/a", "nan", "null", "unknown"}
_WORDS = {
    **dict.fromkeys(_MARKS, 1.0),
    **dict.fromkeys(("no", "n", "false", "☐", "✗", "✘", "❌"), 0.0),
    **dict.fromkeys(UNKNOWN, math.nan),
}
_TICKS, _CROSSES = {"✓", "✔", "✔️", "☑", "✅"}, {"x", "×"}

# A number for each decimal sign. Its thousands may be grouped by the other sign or by spaces.
_NUMBERS = {
    decimal: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}'’\s]\d{{3}})+)(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        r"(?:e[+-]?\d+)?"
    )
    for decimal, other in (".,", ",.")
}
_SIGNS = str.maketrans("−－．，％", "--.,%")
_PLAIN = re.compile(r"-?\d+(?:\.\d{1,2}|\.\d{4,})?")


Numbers = Mapping[str, float | None]


def read_values(
    sheet: Sheet, columns: Sequence[int], numbers: Numbers, mend: Callable[[int], str]
) -> np.ndarray:
    """The columns as numbers, with NaN where unknown. Bad cells go to the sheet's problems.

    Args:
        numbers: what `interpret` made of at least these cells.
        mend: what to say of a word in a column.
    """
    distinct = {column: set(sheet.columns[column]) for column in columns}
    words = {column: {cell.casefold() for cell in distinct[column]} - UNKNOWN for column in columns}
    all_words = set().union(*words.values())
    values = np.empty((len(sheet), len(columns)))
    for index, column in enumerate(columns):
        cells = sheet.columns[column]
        doubtful = _doubtful_crosses(distinct[column], words[column]) if all_words & _TICKS else ()
        sheet.complain_of(column, faults_of(distinct[column], numbers, mend(column), doubtful))
        values[:, index] = np.array([numbers[cell] for cell in cells], float)
        if words[column] <= _MARKS and (words[column] or all_words <= _MARKS):
            values[[not cell for cell in cells], index] = 0
    return values


def is_number(cell: str) -> bool:
    """Whether it is a number, a mark, yes or no."""
    return bool(_PLAIN.fullmatch(cell) or _WORDS.get(cell.casefold()) in (0, 1) or _readings(cell))


def _doubtful_crosses(cells: set[str], words: set[str]) -> set[str]:
    """In a table with ticks, x is surely a mark only in a column that says no in another way."""
    says_no = "" in cells or any(_WORDS.get(word) == 0 for word in words)
    return {"×"} if says_no and not words & _TICKS else _CROSSES


def interpret(cells: set[str], has_semicolons: bool) -> dict[str, float | None]:
    """Each cell's number, or None. Other cells tell what 1,234 and 1.234 mean."""
    numbers: dict[str, float | None] = {}
    doubtful: dict[str, dict[str, float]] = {}
    signs: set[str] = set()
    for cell in cells:
        if cell.casefold() in _WORDS:
            numbers[cell] = _WORDS[cell.casefold()]
            continue
        readings = {".": float(cell)} if _PLAIN.fullmatch(cell) else _readings(cell)
        if len(set(readings.values())) > 1:
            doubtful[cell] = readings
            continue
        numbers[cell] = next(iter(readings.values()), None)
        signs.update(sign for sign in readings if sign in cell and len(readings) == 1)
    for cell, readings in doubtful.items():
        own = "," if "," in cell else "."
        usual = own == "." and not signs and not has_semicolons
        numbers[cell] = readings[own] if signs == {own} or usual else None
    return numbers


def _readings(cell: str) -> dict[str, float]:
    text = cell.lower().translate(_SIGNS).removeprefix("'")
    scale = "e-2" if text.endswith("%") and "e" not in text else ""
    text = text.removesuffix("%").rstrip() if scale else text
    return {
        sign: float(re.sub(rf"[^\de+\-{sign}]", "", text).replace(sign, ".") + scale)
        for sign, pattern in _NUMBERS.items()
        if pattern.fullmatch(text)
    }


def faults_of(
    cells: set[str], numbers: Numbers, mend: str, doubtful: Collection[str] = ()
) -> dict[str, str]:
    """What is wrong with each bad cell of one column. `doubtful` marks may mean yes or no."""
    percentages = any(cell.endswith("%") and numbers[cell] is not None for cell in cells)
    faults = {}
    for cell in cells:
        number = numbers[cell]
        if number is None and _readings(cell):
            fault = "may have a decimal or a thousands separator. Write it as 1234 or 1.2340."
        elif number is None:
            fault = f"is not a number, yes, no or x. {mend}"
        elif abs(number) > MAX_MAGNITUDE:
            fault = f"is not within ±{MAX_MAGNITUDE:g}."
        elif percentages and number > 1 and not cell.endswith("%"):
            fault = "has no percent sign, but others in its column have. Use it in all or none."
        elif cell.casefold() in doubtful:
            fault = "may mean yes or no in a table with ticks. Write yes or no."
        else:
            continue
        faults[cell] = f"{quoted(cell)} {fault}"
    return faults
