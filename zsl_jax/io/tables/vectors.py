"""A column of a table of samples whose every cell is a whole vector of features."""

import re
from collections.abc import Sequence

import numpy as np

from zsl_jax.data import limits
from zsl_jax.io.tables.clocks import is_stamp
from zsl_jax.io.tables.sheet import Sheet
from zsl_jax.io.tables.values import is_number

_LEAST = 3
# What NumPy, PyTorch, JSON, R and SQL put round the numbers.
_WRAPPING = re.compile(r"\b(?:dtype|device|grad_fn)=\S+|\b[a-zA-Z][\w.]*\(|[\[\](){}]")
_CUT = "..."
_NAME = re.compile(r".*\[\d+\]", re.DOTALL)


def find_vectors(sheet: Sheet) -> tuple[int, int] | None:
    """The column with the longest vectors, and their width, if that is most of the features."""
    firsts = {
        at: next(filter(None, sheet.top(at)), "") for at in sheet.header if at not in sheet.kinds
    }
    singles = [at for at, cell in firsts.items() if is_number(cell)]
    widths = {at: _width(cell) for at, cell in firsts.items() if at not in singles}
    place = max(widths, key=widths.__getitem__, default=None)
    if place is None or widths[place] < max(_LEAST, len(singles)):
        return None
    return place, widths[place]


def read_vectors(sheet: Sheet, place: int, width: int) -> tuple[np.ndarray, list[str]]:
    """[rows, width] features, with NaN for a blank cell; and their names."""
    limits.check_limit(sheet.path, len(sheet) * width, limits.SAMPLE_CELLS, "values")
    name, matrix = sheet.header.pop(place), np.full((len(sheet), width), np.nan)
    for row, cell in enumerate(sheet.columns[place]):
        if _CUT in cell:
            mend = "Write each vector as a list, as its .tolist() gives."
            sheet.complain(row, place, f"the vector was cut short as it was printed. {mend}")
        elif len(values := _values(cell)) == width:
            matrix[row] = values
        elif cell:
            sheet.complain(row, place, f"this is not a list of {width} numbers, as the first is.")
    sheet.problems.notes.append(f"The {width:,} numbers in each cell of {name!r} are the features.")
    return matrix, [f"{name}[{index}]" for index in range(width)]


def are_of_vector(names: Sequence[str] | None) -> bool:
    """Whether these are the names that `read_vectors` gives, whose features share one scale."""
    return names is not None and all(map(_NAME.fullmatch, names))


def _width(cell: str) -> int:
    return 0 if is_stamp(cell) else len(_values(cell.replace(_CUT, "")))


def _values(cell: str) -> list[float]:
    """Empty if the cell is no list of numbers."""
    text = _WRAPPING.sub(" ", cell).strip(", ")
    if ";" in text or (" " in text and ", " not in text and "." not in text):
        text = text.replace(",", ".")
    try:
        return list(map(float, re.findall(r"[^\s,;|]+", text)))
    except ValueError:
        return []
