"""Telling what kind of thing a column holds, where the user has not said."""

import collections
import re
import typing
from collections.abc import Mapping, Sequence

from zsl_jax.data.legend import Column, Kind
from zsl_jax.data.names import NOT_FOUND, UNKNOWN, folded, positions, quoted, some
from zsl_jax.errors import InputError, suggestion, warn
from zsl_jax.io.tables.measurements import parse, usual_unit
from zsl_jax.io.tables.values import NO, is_number, listed

ROLES = "class", "id", "event", "time", "sensor"
COLUMN_KINDS = (*typing.get_args(Kind), *ROLES)
_TEXTS = ("note", "remark", "comment", "description", "name")
_ROW_NUMBERS = ("no.", "no", "nr", "nr.", "id", "#", "index", "row", "unnamed: 0")
_LEAST_REPEATING = 0.1  # A few namesakes do not make a label a category.
_ALLELES = re.compile(r"(?:([a-z])\1)+", re.IGNORECASE)


class Overrides:
    """The kinds that the user gave, by column name. They may be of several tables' columns."""

    def __init__(self, given: Mapping[str, str] | None):
        self.given, self._names = dict(given or {}), list[str]()
        for name, kind in self.given.items():
            if kind not in COLUMN_KINDS:
                raise InputError(
                    f"The column {quoted(name)} cannot be read as {kind!r}. The kinds are "
                    f"{', '.join(COLUMN_KINDS)}.{suggestion(str(kind), COLUMN_KINDS)}"
                )

    def of(self, header: Mapping[int, str]) -> dict[int, str]:
        """The given kinds of one table's columns, by place."""
        places, names = list(header), list(header.values())
        self._names += names
        found = zip(positions(list(self.given), names), self.given.values(), strict=True)
        return {places[index]: kind for index, kind in found if index != NOT_FOUND}

    def check_used(self) -> None:
        """Refuses a name that no table had."""
        for name in self.given:
            if folded(name) not in map(folded, self._names):
                near = suggestion(name, self._names)
                raise InputError(f"There is no column {quoted(name)}.{near}")


def column_of(name: str, kind: Kind, cells: list[str]) -> Column:
    """A column with its unit, or with its values in order, each in its most usual spelling."""
    if kind != "categories":
        return Column(name, kind, unit=usual_unit(cells) if kind == "measurement" else "")
    counts = collections.Counter(value for values in _lists(cells) for value in values)
    if all(map(_ALLELES.fullmatch, counts)):  # As in Aa and aa, the case is the value.
        return Column(name, kind, tuple(sorted(counts)))
    rarest_first = sorted(counts, key=lambda value: (counts[value], value))
    spellings = {folded(value): value for value in rarest_first}
    if codes := [each for each in counts if len(each) < 3 and each not in spellings.values()]:
        warn(f"In {quoted(name)}, {some(codes)} count as the same codes in another letter case.")
    return Column(name, kind, tuple(spellings[key] for key in sorted(spellings)))


def _lists(cells: Sequence[str]) -> list[list[str]]:
    """The values that each cell has."""
    known = {value for cell in set(cells) for value, has in listed(cell).items() if has}
    known = {value for value in known if listed(value, known - {value}).get(value)}
    if known and all(value.isupper() and len(value) < 4 for value in known):
        known |= {"NA", "ND"}  # Beside EU and SA, these are codes too.
    return [[value for value, has in listed(cell, known).items() if has] for cell in cells]


def kind_of(name: str, cells: list[str], classes: Sequence[object]) -> Kind:
    """What most cells are, so that reading the column reports the few that are not.

    Args:
        classes: each row's class. One with forms has several rows.
    """
    known = [cell for cell in cells if cell.casefold() not in UNKNOWN]
    others = {cell for cell in set(known) if not is_number(cell)}
    if is_row_number(name, cells):
        return "ignore"
    # Where no class has two rows, it is a trait like any other, such as a growth form.
    if folded(name) == "form" and (not known or (others and len(set(classes)) < len(classes))):
        return "form"
    if folded(name).removesuffix("s") in _TEXTS and (others or not known):
        return "label"
    # As categories, dots among blanks would say nothing, since a blank is unknown.
    if not others or ("" in cells and not re.search(r"\w", "".join(others))):
        return "number"
    if all(len(cell) == 1 and cell.isalpha() for cell in known):  # Here x, y and n are codes.
        return "categories"
    words = {cell for cell in others if not (cell[0].isdigit() or parse(cell))}
    # Without a yes or a number beside it, N is a point of the compass.
    is_worded = all(cell in words or cell.casefold() in NO for cell in known)
    if not is_worded and 2 * sum(cell in words for cell in known) <= len(known):
        return "number" if others == words else "measurement"
    once_a_class = [cell for _, cell in set(zip(classes, cells, strict=True))]
    lists = [set(map(folded, values)) for values in _lists(once_a_class) if values]
    counts = collections.Counter(value for values in lists for value in values)
    repeating = sum(any(counts[value] > 1 for value in values) for values in lists)
    return "categories" if repeating > _LEAST_REPEATING * len(lists) else "label"


def is_row_number(name: str, cells: list[str]) -> bool:
    """Whether the column only numbers the rows, which may since have been sorted or deleted."""
    is_serial = all(cell.isdecimal() for cell in cells) and len(set(cells)) == len(cells)
    return folded(name) in _ROW_NUMBERS and is_serial and (len(cells) > 2 or counts_rows(cells))


def counts_rows(cells: list[str]) -> bool:
    """Whether the cells count from 0 or 1, as the index that pandas and R write."""
    return any(
        all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1)
    )
