"""Categories as people type them: hooked, or black; white."""

import collections
import re
from collections.abc import Iterable, Sequence

import numpy as np

from zsl_jax.data.names import folded
from zsl_jax.data.tables.values import UNKNOWN

# Up to a comma or semicolon that is not in brackets.
_VALUE = re.compile(r"(?:\([^()]*\)|[^,;])+")


def listed(cell: str) -> list[str]:
    """A cell's values; none if it is unknown."""
    values = (" ".join(value.split()) for value in _VALUE.findall(cell))
    return [value for value in values if value.casefold() not in UNKNOWN]


def values_of(cells: Iterable[str]) -> tuple[str, ...]:
    """The distinct values in order, each in its most usual spelling."""
    counts = collections.Counter(value for cell in cells for value in listed(cell))
    rarest_first = sorted(counts, key=lambda value: (counts[value], value))
    spellings = {folded(value): value for value in rarest_first}
    return tuple(spellings[key] for key in sorted(spellings))


def repeating_share(cells: Sequence[str]) -> float:
    """The share of the known cells that have a value in common with another."""
    rows = [values for cell in cells if (values := set(map(folded, listed(cell))))]
    counts = collections.Counter(value for values in rows for value in values)
    return sum(any(counts[value] > 1 for value in values) for values in rows) / max(len(rows), 1)


def read_categories(cells: Sequence[str], values: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """[rows, values] ones and zeros, with NaN in a blank row; and the cells' other values."""
    places = {folded(value): place for place, value in enumerate(values)}
    matrix, others = np.zeros((len(cells), len(values))), {}
    for row, cell in zip(matrix, cells, strict=True):
        if not (own := listed(cell)):
            row[:] = np.nan
        for value in own:
            if folded(value) in places:
                row[places[folded(value)]] = 1
            else:
                others[folded(value)] = value
    return matrix, list(others.values())
