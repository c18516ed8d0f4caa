"""Telling what kind of thing a column holds, where the user has not said."""

import collections
import re
import typing
from collections.abc import Mapping, Sequence

import numpy as np

from zsl_jax.data.legend import Column, Kind
from zsl_jax.data.names import NOT_FOUND, folded, positions, quoted
from zsl_jax.data.tables.measurements import parse, usual_unit
from zsl_jax.data.tables.sheet import counts_rows
from zsl_jax.data.tables.values import UNKNOWN, is_number, listed
from zsl_jax.errors import InputError, suggestion

KINDS: tuple[Kind, ...] = typing.get_args(Kind)
_TEXTS = ("note", "remark", "comment", "description", "name")
_ROW_NUMBERS = ("no.", "no", "nr", "nr.", "id", "#", "index", "row", "unnamed: 0")
_LEAST_REPEATING = 0.1  # A few namesakes do not make a label a category.


class Overrides:
    """The kinds that the user gave, by column name. They may be of several tables' columns."""

    def __init__(self, given: Mapping[str, str] | None, stored: Mapping[str, str] | None = None):
        """`stored` ones yield to `given` ones, and may name columns that have since gone."""
        self._given, self._stored, self._names = dict(given or {}), dict(stored or {}), list[str]()
        for name, kind in self._given.items():
            if kind not in KINDS:
                raise InputError(
                    f"The column {quoted(name)} cannot be read as {kind!r}. The kinds are "
                    f"{', '.join(KINDS)}.{suggestion(str(kind), KINDS)}"
                )

    def of(self, names: list[str]) -> dict[str, Kind]:
        """Those of one table's columns."""
        self._names += names
        found = zip(positions(list(self._given), names), self._given.values(), strict=True)
        given = {names[place]: kind for place, kind in found if place != NOT_FOUND}
        return typing.cast(dict[str, Kind], self._stored | given)

    def check_used(self) -> None:
        """Refuses a name that no table had."""
        for name in self._given:
            if positions([name], list(dict.fromkeys(self._names)))[0] == NOT_FOUND:
                near = suggestion(name, self._names)
                raise InputError(f"There is no column {quoted(name)}.{near}")


def column_of(name: str, kind: Kind, cells: list[str]) -> Column:
    """A column with its unit, or with its values in order, each in its most usual spelling."""
    if kind != "categories":
        return Column(name, kind, unit=usual_unit(cells) if kind == "measurement" else "")
    counts = collections.Counter(value for cell in cells for value in listed(cell))
    rarest_first = sorted(counts, key=lambda value: (counts[value], value))
    spellings = {folded(value): value for value in rarest_first}
    return Column(name, kind, tuple(spellings[key] for key in sorted(spellings)))


def kind_of(name: str, cells: list[str], classes: Sequence[object]) -> Kind:
    """Words among numbers count as numbers, so that reading them reports each cell.

    Args:
        classes: each row's class. One with forms has several rows.
    """
    known = {cell for cell in cells if cell.casefold() not in UNKNOWN}
    words = {cell for cell in known if not is_number(cell)}
    if is_row_number(name, cells):
        return "ignore"
    # Where no class has two rows, it is a trait like any other, such as a growth form.
    if folded(name) == "form" and (not known or (words and len(set(classes)) < len(classes))):
        return "form"
    if folded(name).removesuffix("s") in _TEXTS and (words or not known):
        return "label"
    if not words:
        return "number"
    if all(len(cell) == 1 and cell.isalpha() for cell in known):  # Here x, y and n are codes.
        return "categories"
    if any(map(parse, words)) or all(cell[0].isdigit() for cell in words):
        return "measurement"
    # As categories, dots among blanks would say nothing, since a blank is unknown.
    if words != known or ("" in cells and not re.search(r"\w", "".join(words))):
        return "number"
    once_a_class = (listed(cell) for _, cell in set(zip(classes, cells, strict=True)))
    lists = [set(map(folded, values)) for values in once_a_class if values]
    counts = collections.Counter(value for values in lists for value in values)
    repeating = sum(any(counts[value] > 1 for value in values) for values in lists)
    return "categories" if repeating > _LEAST_REPEATING * len(lists) else "label"


def is_row_number(name: str, cells: list[str]) -> bool:
    """Whether the column only numbers the rows, which may since have been sorted or deleted."""
    is_serial = all(cell.isdecimal() for cell in cells) and len(set(cells)) == len(cells)
    return folded(name) in _ROW_NUMBERS and is_serial and (len(cells) > 2 or counts_rows(cells))


def largest_score(tops: np.ndarray) -> float:
    """How far a column may go and still be on the scale of a table of bare numbers.

    The scale is 1, or 100 where that suits half of the columns, whose largest sizes are `tops`.
    Twice the scale is allowed, and a column that goes further is alone in leaving it.
    """
    are_scores = (tops > 1) & (tops <= 100)
    return 200 if 2 * are_scores.sum() >= len(tops) else 2
