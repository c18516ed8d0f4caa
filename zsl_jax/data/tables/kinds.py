"""Telling what kind of thing a column holds, where the user has not said."""

import re
import typing
from collections.abc import Iterable, Mapping

import numpy as np

from zsl_jax.data.legend import Kind, Legend
from zsl_jax.data.names import NOT_FOUND, folded, positions, quoted
from zsl_jax.data.tables import categories, measurements
from zsl_jax.data.tables.sheet import counts_rows
from zsl_jax.data.tables.values import UNKNOWN, is_number
from zsl_jax.errors import InputError, suggestion

KINDS: tuple[Kind, ...] = typing.get_args(Kind)
_TEXTS = ("note", "remark", "comment", "description", "name")
_ROW_NUMBERS = ("no.", "no", "nr", "nr.", "id", "#", "index", "row", "unnamed: 0")
_LEAST_REPEATING = 0.1  # A few namesakes do not make a label a category.


class Overrides:
    """The kinds that the user gave, by column name. They may be of several tables' columns."""

    def __init__(self, given: Mapping[str, str] | None, stored: Mapping[str, str] | None = None):
        """`stored` ones yield to `given` ones, and may name columns that have since gone."""
        self._given, self._stored = dict(given or {}), dict(stored or {})
        self._unused, self._names = set(self._given), list[str]()
        for name, kind in (self._stored | self._given).items():
            if kind not in KINDS:
                raise InputError(
                    f"The column {quoted(name)} cannot be read as {kind!r}. The kinds are "
                    f"{', '.join(KINDS)}.{suggestion(str(kind), KINDS)}"
                )

    def of(self, names: list[str]) -> dict[str, Kind]:
        """Those of one table's columns."""
        self._names += names
        kinds = {name: self._stored[name] for name in names if name in self._stored}
        for name, place in zip(self._given, positions(list(self._given), names), strict=True):
            if place != NOT_FOUND:
                kinds[names[place]] = self._given[name]
                self._unused.discard(name)
        return typing.cast(dict[str, Kind], kinds)

    def check_used(self) -> None:
        """Refuses a name that no table had."""
        if self._unused:
            name = min(self._unused)
            raise InputError(f"There is no column {quoted(name)}.{suggestion(name, self._names)}")


def kind_of(name: str, cells: list[str], classes: list[str] | None = None) -> Kind:
    """Words among numbers count as numbers, so that reading them reports each cell.

    Args:
        classes: each row's class, if some may have several rows.
    """
    owners = classes or list(map(str, range(len(cells))))
    known = {cell for cell in cells if cell.casefold() not in UNKNOWN}
    words = {cell for cell in known if not is_number(cell)}
    if is_row_number(name, cells):
        return "ignore"
    if words or not known:
        # Where no class has two rows, it is a trait like any other, such as a growth form.
        if folded(name) == "form" and (not classes or not known or len(set(owners)) < len(owners)):
            return "form"
        if folded(name).removesuffix("s") in _TEXTS:
            return "label"
    if not words:
        return "number"
    if all(len(cell) == 1 and cell.isalpha() for cell in known):  # Here x, y and n are codes.
        return "categories"
    if any(map(measurements.parse, words)) or all(cell[0].isdigit() for cell in words):
        return "measurement"
    if words != known or _are_unknown_marks(words, cells):
        return "number"
    once_a_class = [cell for _, cell in set(zip(owners, cells, strict=True))]
    return "categories" if categories.repeating_share(once_a_class) > _LEAST_REPEATING else "label"


def is_row_number(name: str, cells: list[str]) -> bool:
    """Whether the column only numbers the rows, which may since have been sorted or deleted."""
    is_serial = all(cell.isdecimal() for cell in cells) and len(set(cells)) == len(cells)
    return folded(name) in _ROW_NUMBERS and is_serial and (len(cells) > 2 or counts_rows(cells))


def on_one_scale(values: np.ndarray) -> bool:
    """Whether plain numbers are marks and shares, or else scores or percentages throughout."""
    tops = np.nan_to_num(np.abs(values)).max(axis=0, initial=0)
    return bool(tops.max(initial=0) <= 2 or (tops.max() <= 100 and np.median(tops) > 1))


def is_read_unaided(legend: Legend, values: np.ndarray) -> bool:
    """Whether such a table surely reads the same again, with no record of its columns' kinds."""
    return not legend.columns and on_one_scale(values)


def _are_unknown_marks(words: Iterable[str], cells: list[str]) -> bool:
    """As categories, dots among blanks would say nothing, since a blank is unknown."""
    return "" in cells and not any(re.search(r"\w", word) for word in words)
