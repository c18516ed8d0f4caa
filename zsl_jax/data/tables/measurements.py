"""Measurements as people type them: 248.8, 12-15 cm, < 5 g."""

import collections
import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from zsl_jax.data.names import quoted
from zsl_jax.data.tables.values import UNKNOWN, Numbers, faults_of

_ABOUT = r"(?:[<>≤≥~≈]=?|ca?\.|about|under|over|up to)?\s*"
_NUMBER = r"[+\-−]?[.,]?\d(?:[\d.,'’]|\s(?=\d{3}))*+(?:e[+-]?\d+)?"
_UNIT = r"(?:[^\W\d]|[%°])[\w/°²³]*+\.?"
_MEASUREMENT = re.compile(
    rf"{_ABOUT}(?P<low>{_NUMBER})(?:\s*(?P<first>{_UNIT})??\s*(?:[-–—]|to)\s*(?P<high>{_NUMBER}))?"
    rf"\s*(?P<unit>{_UNIT})?",
    re.IGNORECASE,
)
_LONGEST = 100
# Units that convert, by their sizes in metres and in grams.
_SIZES = (
    {"μm": 1e-6, "mm": 1e-3, "cm": 0.01, "m": 1.0, "km": 1e3, "in": 0.0254, "ft": 0.3048},
    {"mg": 1e-3, "g": 1.0, "kg": 1e3, "oz": 28.349523125, "lb": 453.59237},
)


class Measurement(NamedTuple):
    """A cell's parts, as text. A single value is a range from itself to itself."""

    low: str
    high: str
    low_unit: str
    unit: str


def parse(cell: str) -> Measurement | None:
    """None if the cell is not written as a measurement."""
    if len(cell) > _LONGEST or not (found := _MEASUREMENT.fullmatch(cell)):
        return None
    first, unit = ((found[part] or "").removesuffix(".") for part in ("first", "unit"))
    return Measurement(found["low"], found["high"] or found["low"], first or unit, unit or first)


def numbers_in(cells: Iterable[str]) -> set[str]:
    """The measurements' numbers, for `interpret`."""
    return {number for cell in cells if (found := parse(cell)) for number in found[:2]}


def usual_unit(cells: Sequence[str]) -> str:
    """The unit that most cells name, or "" if none does."""
    units = collections.Counter(found.unit for cell in cells if (found := parse(cell)))
    return min(units.keys() - {""}, key=lambda unit: (-units[unit], unit), default="")


def read_measurements(
    cells: Sequence[str], unit: str, numbers: Numbers, mend: str
) -> tuple[list[float], dict[str, str]]:
    """Each range's middle in `unit`, or NaN; and what is wrong with each bad cell.

    A column that names no unit at all is taken to be in `unit`.
    """
    assumed = "" if usual_unit(cells) else unit
    values, faults = {}, {}
    for cell in {cell for cell in cells if cell.casefold() not in UNKNOWN}:
        if (found := parse(cell)) is None:
            faults[cell] = f"{quoted(cell)} is not a measurement such as 12 or 12-15 cm. {mend}"
            continue
        ends = numbers[found.low], numbers[found.high]
        factors = [unit_factor(own or assumed, unit) for own in (found.low_unit, found.unit)]
        if wrong := faults_of({found.low, found.high}, numbers, mend):
            faults[cell] = min(wrong.values())
        elif math.isnan(sum(factors)):
            wanted = f"in {unit}" if unit else "without a unit"
            faults[cell] = f"{quoted(cell)} differs from this column's values {wanted}. {mend}"
        else:
            low, high = ((end or 0) * factor for end, factor in zip(ends, factors, strict=True))
            values[cell] = (low + high) / 2
            if low > high:
                faults[cell] = f"{quoted(cell)} is a range that runs downwards. {mend}"
    return [values.get(cell, math.nan) for cell in cells], faults


def unit_factor(unit: str, wanted: str) -> float:
    """NaN where the units do not convert. In others, case counts, as in mW and MW."""
    if unit == wanted:
        return 1.0
    for sizes in _SIZES:
        if unit.casefold() in sizes and wanted.casefold() in sizes:
            return sizes[unit.casefold()] / sizes[wanted.casefold()]
    return math.nan
