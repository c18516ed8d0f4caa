"""Attribute values as people type them: numbers, percentages, words and marks."""

import math
import re
from collections.abc import Sequence

import numpy as np

from zsl_jax.data.dataset import MAX_MAGNITUDE
from zsl_jax.data.names import quoted
from zsl_jax.data.tables.sheet import HEADER, Sheet

_MARKS = {"x", "×", "✓", "✔", "✔️", "☑", "✅", "yes", "y", "true"}
_UNKNOWN = {"", "?", "na", "n/a", "#n/a", "nan", "null", "unknown"}
_WORDS = {
    **dict.fromkeys(_MARKS, 1.0),
    **dict.fromkeys(("no", "n", "false", "☐"), 0.0),
    **dict.fromkeys(_UNKNOWN, math.nan),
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


def read_values(sheet: Sheet, columns: Sequence[int]) -> np.ndarray:
    """The columns as numbers, with NaN where unknown. Bad cells go to the sheet's problems."""
    distinct = {column: set(sheet.columns[column]) for column in columns}
    numbers = _interpret(set().union(*distinct.values()), sheet.has_semicolons)
    words = {
        column: {cell.casefold() for cell in distinct[column]} - _UNKNOWN for column in columns
    }
    only_marks = set().union(*words.values()) <= _MARKS
    values = np.empty((len(sheet), len(columns)))
    for index, column in enumerate(columns):
        cells = sheet.columns[column]
        faults = _faults(distinct[column], numbers)
        if len(faults) > 1 and not has_numbers(cells):
            message = (
                "holds text. If it is notes, name it so; if categories, make a column of each."
            )
            sheet.complain(HEADER, column, f"{quoted(sheet.header[column])} {message}")
        elif faults:
            for row, cell in enumerate(cells):
                if cell in faults:
                    sheet.complain(row, column, faults[cell])
        values[:, index] = np.array([numbers[cell] for cell in cells], float)
        if words[column] <= _MARKS and (words[column] or only_marks):
            values[[not cell for cell in cells], index] = 0
    return values


def has_numbers(cells: Sequence[str]) -> bool:
    """Whether any cell is a number, a mark, yes or no."""
    return any(_WORDS.get(cell.casefold()) in (0, 1) or _readings(cell) for cell in cells)


def _interpret(cells: set[str], has_semicolons: bool) -> dict[str, float | None]:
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


def _faults(cells: set[str], numbers: dict[str, float | None]) -> dict[str, str]:
    """What is wrong with each bad cell of one column."""
    percentages = any(cell.endswith("%") and numbers[cell] is not None for cell in cells)
    ticks = not _TICKS.isdisjoint(cells)
    faults = {}
    for cell in cells:
        number = numbers[cell]
        if number is None and _readings(cell):
            fault = "may have a decimal or a thousands separator. Write it as 1234 or 1.2340."
        elif number is None:
            fault = "is not a number, yes, no or x. Leave the cell blank if it is unknown."
        elif abs(number) > MAX_MAGNITUDE:
            fault = f"is not within ±{MAX_MAGNITUDE:g}."
        elif percentages and number > 1 and not cell.endswith("%"):
            fault = "has no percent sign, but others in its column have. Use it in all or none."
        elif ticks and cell.casefold() in _CROSSES:
            fault = "may mean yes or no in a column with ticks. Write yes or no."
        else:
            continue
        faults[cell] = f"{quoted(cell)} {fault}"
    return faults
