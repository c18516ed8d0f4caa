"""What one cell says: a number in either notation, a mark, a measurement or a list of values."""

import math
import re
from collections.abc import Collection, Iterable

from zsl_jax.data.checks import MAX_MAGNITUDE
from zsl_jax.data.names import UNKNOWN
from zsl_jax.io.tables.measurements import parse, unit_factor

TICKS, CROSSES = {"✓", "✔", "✔️", "☑", "✅"}, {"x", "×"}
YES, NO = {*TICKS, *CROSSES, "+", "yes", "y", "true"}, {"no", "n", "false", "☐", "✗", "✘", "❌"}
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
_NEARER_THOUSANDS = 30  # than ones, by ratio
_CODE = re.compile(r"[-−](?:1|9+)(?:[.,]0+)?|[-−]99+[.,]9+")
_LISTED = re.compile(r"(?:\([^()]*\)|[^,;])+")  # Up to a comma or semicolon outside brackets.
_BETWEEN = re.compile(r"(?:(?:^| )(?:and/or|and|n?or) | ?[/|&+] ?(?=[^\W\d]))(?![^()]*\))")
# An identification key puts each value in braces, in which a comma or an "and" separates nothing.
_STATE = re.compile(r"\{([^{}]*)\}")
_STATES = re.compile(r"\{[^{}]*\}(?:(?:[\s&|,;/+]|and|or)*\{[^{}]*\})*")
_NEGATION = re.compile(r"(not|never|neither|anything but) |(?:no|non|without)[ -]", re.IGNORECASE)


class CellError(ValueError):
    """What is wrong with a cell, in words that follow the cell itself."""


def is_number(cell: str) -> bool:
    """Whether it is a number, a mark, yes or no."""
    return _WORDS.get(cell.casefold()) in (0, 1) or bool(_readings(cell))


def missing_codes(cells: list[str], signed: bool) -> set[str]:
    """Cells such as -999 or -1 that stand for no value, since no other is anywhere near.

    Args:
        signed: whether the column is known to go below zero, so that -1 and -9 are values.
    """
    if not _CODE.search("".join(cells)):
        return set()
    texts = {cell: found.low for cell in set(cells) if (found := parse(cell))}
    values = {cell: min(_readings(text).values(), default=0) for cell, text in texts.items()}
    codes = [cell for cell, text in texts.items() if _CODE.fullmatch(text)]
    others = {values[cell] for cell in values.keys() - codes}
    # A table may write no as -1, beside 1 and perhaps 0.
    is_common = 0 not in others or 4 * sum(values.get(cell) == -1 for cell in cells) >= len(cells)
    signed = signed or (is_common and others - {0} == {1})
    return {cell for cell in codes if values[cell] < 2 * min(-5 * signed, 0, *others)}


def listed(cell: str, known: Collection[str] = ()) -> dict[str, bool]:
    """What a cell such as `red/white` or `not red` says of each value. `known` ones stay whole."""
    if _STATES.fullmatch(cell):
        return dict.fromkeys(filter(None, map(str.strip, _STATE.findall(cell))), True)
    said = {}
    for item in (" ".join(each.split()) for each in _LISTED.findall(cell)):
        if item in known or item.casefold() in UNKNOWN or re.search(r"\w\.\w", item):
            said[item] = True  # A file's path is no list.
            continue
        prefix = _NEGATION.match(item)
        # "no crest" is a value like "small crest", unless "crest" is one too.
        if negated := bool(prefix and (prefix[1] or item[prefix.end() :] in known)):
            item = _NEGATION.sub("", item, count=1)
        said |= dict.fromkeys(_BETWEEN.split(item.rstrip(".!")), not negated)
    return {
        each: has for each, has in said.items() if each in known or each.casefold() not in UNKNOWN
    }


def decimal_signs(numbers: Iterable[str]) -> set[str]:
    """Those that the numbers with only one reading show."""
    clear = ((text, found) for text in numbers if len(found := _readings(text)) == 1)
    return {sign for text, found in clear for sign in found if sign in text}


def notation(numbers: Collection[str], own: set[str], usual: set[str]) -> dict[str, str]:
    """The decimal sign under which to read 1,234 and 1.234, by the sign in them, where it is clear.

    Args:
        numbers, own: a column's numbers, and their `decimal_signs`.
        usual: those of its table.
    """
    if len(signs := own or usual) != 1:
        return {}
    (decimal,), wholes = signs, sorted(float(text) for text in numbers if text.isdecimal())
    if not wholes or wholes[len(wholes) // 2] < _NEARER_THOUSANDS:
        return {decimal: decimal}
    # Beside 950, the 1,200 is no 1.2 just because another column has the list 2,3.
    return {sign: decimal for sign in ".," if own or sign != decimal}


def number(cell: str, notation: dict[str, str]) -> float:
    """NaN if it is unknown."""
    if cell.casefold() in _WORDS:
        return _WORDS[cell.casefold()]
    if not (readings := _readings(cell)):
        raise CellError("is not a number, yes, no or x")
    decimal = notation.get("," if "," in cell else ".", "")
    if len(set(readings.values())) > 1 and not decimal:
        raise CellError("may have a decimal or a thousands separator. Write it as 1234 or 1.2340")
    value = readings.get(decimal, min(readings.values()))
    if abs(value) > MAX_MAGNITUDE:
        raise CellError(f"is not within ±{MAX_MAGNITUDE:g}")
    return value


def measurement(cell: str, notation: dict[str, str], unit: str, assumed: str) -> float:
    """A range's middle in `unit`; NaN if it is unknown. A bare number is in the `assumed` unit."""
    if cell.casefold() in UNKNOWN:
        return math.nan
    if (found := parse(cell)) is None:
        raise CellError("is not a measurement such as 12 or 12-15 cm")
    low = number(found.low, notation) * unit_factor(found.low_unit or assumed, unit)
    high = number(found.high, notation) * unit_factor(found.unit or assumed, unit)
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
