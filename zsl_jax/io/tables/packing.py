"""A column's cells as a few long texts, which take a tenth of the memory of a list of cells."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zsl_jax.data.checks import MAX_MAGNITUDE

_JOINT = "\0"
_EXAMPLES = 16
# After these, `float` reads the numbers that have this decimal sign and nothing else in them.
_FOR_FLOAT = {".": str.maketrans("_", "!"), ",": str.maketrans(",._", ".!!")}


class Numbers(NamedTuple):
    """A column read in bulk, which is right only if its `examples` are.

    Attributes:
        values: [n], of the cells that are bare numbers.
        examples: a few such cells, with their values.
        odd_rows, odd_cells: all the others.
    """

    values: np.ndarray
    examples: dict[str, float]
    odd_rows: np.ndarray
    odd_cells: list[str]


class Packed:
    """One column, a block of rows at a time."""

    def __init__(self) -> None:
        self._blocks: list[str] = []

    def extend(self, cells: Sequence[str]) -> None:
        text = _JOINT.join(cells)
        if text.count(_JOINT) >= len(cells):  # Only a workbook or a DataFrame can hold one.
            text = _JOINT.join(cell.replace(_JOINT, "") for cell in cells)
        self._blocks.append(text)

    def cells(self) -> list[str]:
        """All cells. Equal ones are one object."""
        cells, first = list[str](), dict[str, str]()
        for block in self._blocks:
            own = block.split(_JOINT)
            cells += map(first.setdefault, own, own)
        return cells

    def top(self, count: int) -> list[str]:
        """The first cells, of one block at most."""
        return self._blocks[0].split(_JOINT, count)[:count]

    def last(self) -> str:
        return self._blocks[-1].rpartition(_JOINT)[2]

    @functools.cached_property
    def numbers(self) -> Numbers | None:
        """None for a column that starts with more kinds of text than of numbers."""
        some = self._blocks[:: len(self._blocks) // _EXAMPLES + 1]
        sign = max(".,", key=lambda each: sum(block.count(each) for block in some))
        parts, odd_cells, examples = list[np.ndarray](), list[str](), dict[str, float]()
        for block in self._blocks:
            values = _floats(block.translate(_FOR_FLOAT[sign]).split(_JOINT))
            is_odd = ~(np.abs(values) <= MAX_MAGNITUDE)
            lacks_sign = sign in block and sign not in "".join(examples)
            if is_odd.any() or lacks_sign or not examples:
                cells = np.array(block.split(_JOINT), object)
                odd_cells += cells[is_odd].tolist()
            if lacks_sign or not examples:
                bare = dict(zip(cells[~is_odd], values[~is_odd].tolist(), strict=True))
                if not parts and len({*map(str.strip, odd_cells)} - {""}) > len(bare):
                    return None
                signed = itertools.islice((cell for cell in bare if sign in cell), 1)
                spread = list(bare)[:: len(bare) // _EXAMPLES + 1]
                examples |= {cell: bare[cell] for cell in (*signed, *spread)}
            parts.append(np.where(is_odd, np.nan, values))
        values = np.concatenate(parts)
        return Numbers(values, examples, np.flatnonzero(np.isnan(values)), odd_cells)


def _floats(cells: list[str]) -> np.ndarray:
    """NaN for each cell that `float` cannot read."""
    try:
        return np.fromiter(map(float, cells), float, len(cells))
    except ValueError:
        return np.fromiter(map(_float, cells), float, len(cells))


def _float(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def numbered(cells: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the distinct cells, and those in the order of their first rows."""
    places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    return np.fromiter(map(places.__getitem__, cells), np.int64, len(cells)), list(places)
