"""What one cell says: a number in either notation, a mark, a measurement or a list of values."""

import math
import re
from collections.abc import Iterable

from zsl_jax.data.checks import MAX_MAGNITUDE
from zsl_jax.data.tables.measurements import parse, unit_factor

UNKNOWN = {"", "?", "na", "n/a", "#n/a", "nan", "null", "unknown"}
TICKS, CROSSES = {"✓", "✔", "✔️", "☑", "✅"}, {"x", "×"}
YES, NO = {*TICKS, *CROSSES, "yes", "y", "true"}, {"no", "n", "false", "☐", "✗", "✘", "❌"}
_WORDS = dict.fromkeys(YES, 1.0) | dict.fromkeys(NO, 0.0) | dict.fromkeys(UNKNOWN, math.nan)

# A number for each decimal sign. Its thousands may be grouped by the other sign or by spaces.
_NUMBERS = {
    decimal: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}'’\s]\d{{3}})+)(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        r"(?:e[+-]?\d+)?"
    )
    for decimal, other in (".,", ",.")
}
_SIGNS = str.maketrans("−－．，％", "--.,%")
_PLAIN = re.compile(r"-?(?:0\.\d+|\d+(?:\.\d{1,2}|\.\d{4,})?)")  # Most cells, and quick to read.
_LISTED = re.compile(r"(?:\([^()]*\)|[^,;])+")  # Up to a comma or semicolon outside brackets.


class CellError(ValueError):
    """What is wrong with a cell, in words that follow the cell itself."""


def is_number(cell: str) -> bool:
    """Whether it is a number, a mark, yes or no."""
    return _WORDS.get(cell.casefold()) in (0, 1) or bool(_readings(cell))


def listed(cell: str) -> list[str]:
    """The values of a cell such as `black; white`; none if it is unknown."""
    values = (" ".join(value.split()) for value in _LISTED.findall(cell))
    return [value for value in values if value.casefold() not in UNKNOWN]


def decimal_sign(numbers: Iterable[str], usual: str) -> str:
    """The sign that a table's clear numbers show, or else the `usual` one; "" if they disagree."""
    clear = ((text, found) for text in numbers if len(found := _readings(text)) == 1)
    signs = {sign for text, found in clear for sign in found if sign in text}
    return "" if len(signs) > 1 else min(signs, default=usual)


def number(cell: str, decimal: str) -> float:
    """NaN if it is unknown. 1,234 and 1.234 are read only where they hold the `decimal` sign."""
    if cell.casefold() in _WORDS:
        return _WORDS[cell.casefold()]
    if not (readings := _readings(cell)):
        raise CellError("is not a number, yes, no or x")
    if len(set(readings.values())) > 1 and not (decimal and decimal in cell):
        raise CellError("may have a decimal or a thousands separator. Write it as 1234 or 1.2340")
    value = readings.get(decimal, min(readings.values()))
    if abs(value) > MAX_MAGNITUDE:
        raise CellError(f"is not within ±{MAX_MAGNITUDE:g}")
    return value


def measurement(cell: str, decimal: str, unit: str, assumed: str) -> float:
    """A range's middle in `unit`; NaN if it is unknown. A bare number is in the `assumed` unit."""
    if cell.casefold() in UNKNOWN:
        return math.nan
    if (found := parse(cell)) is None:
        raise CellError("is not a measurement such as 12 or 12-15 cm")
    low = number(found.low, decimal) * unit_factor(found.low_unit or assumed, unit)
    high = number(found.high, decimal) * unit_factor(found.unit or assumed, unit)
    if math.isnan(low + high):
        wanted = f"in {unit}" if unit else "without a unit"
        raise CellError(f"differs from this column's values {wanted}")
    if low > high:
        raise CellError("is a range that runs downwards")
    return (low + high) / 2


def _readings(cell: str) -> dict[str, float]:
    """Its value under each decimal sign that can read it."""
    if _PLAIN.fullmatch(cell):
        return {".": float(cell)}
    text = cell.lower().translate(_SIGNS).removeprefix("'")
    scale = "e-2" if text.endswith("%") and "e" not in text else ""
    text = text.removesuffix("%").rstrip() if scale else text
    return {
        sign: float(re.sub(rf"[^\de+\-{sign}]", "", text).replace(sign, ".") + scale)
        for sign, pattern in _NUMBERS.items()
        if pattern.fullmatch(text)
    }
