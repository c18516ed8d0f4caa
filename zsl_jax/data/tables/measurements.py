"""Measurements as people type them: 248.8, 12-15 cm, < 5 g."""

import collections
import math
import re
from collections.abc import Iterable
from typing import NamedTuple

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


def usual_unit(cells: Iterable[str]) -> str:
    """The unit that most cells name, or "" if none does."""
    units = collections.Counter(found.unit for cell in cells if (found := parse(cell)))
    return min(units.keys() - {""}, key=lambda unit: (-units[unit], unit), default="")


def unit_factor(unit: str, wanted: str) -> float:
    """NaN where the units do not convert. In others, case counts, as in mW and MW."""
    if unit == wanted:
        return 1.0
    for sizes in _SIZES:
        if unit.casefold() in sizes and wanted.casefold() in sizes:
            return sizes[unit.casefold()] / sizes[wanted.casefold()]
    return math.nan
