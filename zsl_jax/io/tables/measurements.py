"""Measurements as people type them: 248.8, 12-15 cm, < 5 g, 10+, 12 ± 2, [10;20]."""

import collections
import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from zsl_jax.data.legend import Column

_ABOUT = r"(?:[<>≤≥~≈]=?|ca?\.|approx\.?|about|under|over|up to|at (?:least|most)|\w+ than)?\s*"
_NUMBER = r"[+\-−]?[.,]?\d(?:[\d.,'’]|\s(?=\d{3}))*+(?:e[+-]?\d+)?"
_UNIT = r"(?:[^\W\d]|[%°])[\w/°²³]*+\.?"
_AFTER = rf"\s*(?:\+|(?:or|and) [a-z]+|(?:±|\+/?-)\s*{_NUMBER}|\([^()]*\))"
_MEASUREMENT = re.compile(
    rf"{_ABOUT}(?P<low>{_NUMBER})\s*(?P<first>{_UNIT})??(?:\s*(?:[-–—]|to)\s*(?P<high>{_NUMBER}))?"
    rf"(?:{_AFTER})?\s*(?P<unit>{_UNIT})?(?:{_AFTER})?",
    re.IGNORECASE,
)
_INTERVAL = re.compile(r"\[([^\[\]]*)\](.*)")  # As an identification key writes it: [10;20].
_LONGEST = 100
# Units that convert: their names, and their sizes in metres, in grams and in days.
_SIZES = (
    {
        "μm um micron": 1e-6,
        "mm millimetre millimeter": 1e-3,
        "cm centimetre centimeter": 0.01,
        "m metre meter": 1.0,
        "km kilometre kilometer": 1e3,
        "in inch inches": 0.0254,
        "ft foot feet": 0.3048,
    },
    {
        "mg milligram": 1e-3,
        "g gram": 1.0,
        "kg kgs kilo kilogram": 1e3,
        "oz ounce": 28.349523125,
        "lb lbs pound": 453.59237,
    },
    {
        "h hour": 1 / 24,
        "d day": 1.0,
        "wk week": 7.0,
        "mo month": 365.25 / 12,
        "yr yrs year": 365.25,
    },
)
_UNITS = {
    name: (quantity, size)
    for quantity, sizes in enumerate(_SIZES)
    for names, size in sizes.items()
    for word in names.split()
    for name in (word, word + "s" * (len(word) > 2))
}
_IN_NAME = re.compile(r"(.*?\w)(?:\s*[(\[](?:in )?(\w+)[)\]]|[\s_.,/]+(?:in[ _])?([a-z]+))")


class Measurement(NamedTuple):
    """A cell's parts, as text. A single value is a range from itself to itself."""

    low: str
    high: str
    low_unit: str
    unit: str


def parse(cell: str) -> Measurement | None:
    """None if the cell is not written as a measurement. A bound counts as its value."""
    if len(cell) > _LONGEST:
        return None
    if interval := _INTERVAL.fullmatch(cell):
        ends = (end.strip() for end in re.split(";" if ";" in cell else ",", interval[1]))
        cell = " to ".join(end for end in ends if end not in ("?", "")) + interval[2]
    if not (found := _MEASUREMENT.fullmatch(cell)):
        return None
    first, unit = ((found[part] or "").removesuffix(".") for part in ("first", "unit"))
    return Measurement(found["low"], found["high"] or found["low"], first or unit, unit or first)


def usual_unit(cells: Iterable[str]) -> str:
    """The unit that most cells name, or "" if most name none."""
    units = collections.Counter(found.unit for cell in cells if (found := parse(cell)))
    return min(units, key=lambda unit: (-units[unit], not unit, unit), default="")


def name_and_unit(header: str) -> tuple[str, str]:
    """Splits a header such as `Length (cm)` or `mass_g`."""
    found = _IN_NAME.fullmatch(header[-_LONGEST:])
    unit = (found[2] or found[3]) if found else ""
    return (found[1], unit) if found and unit.casefold() in _UNITS else (header, "")


def unit_of(column: Column) -> str:
    """That of its cells, or else of its name."""
    return column.unit or name_and_unit(column.name)[1]


def unit_factor(unit: str, wanted: str) -> float:
    """NaN where the units do not convert. In others, case counts, as in mW and MW."""
    if unit == wanted:
        return 1.0
    own, other = _UNITS.get(unit.casefold()), _UNITS.get(wanted.casefold())
    return own[1] / other[1] if own and other and own[0] == other[0] else math.nan
