"""Joining pandas objects by their index and their columns' names."""

import itertools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from zsl_jax.data.arrays import is_frame, is_series
from zsl_jax.data.names import NOT_FOUND, as_name, class_positions, positions, some
from zsl_jax.errors import InputError, ZslWarning


def names_in(index: Any) -> list[str]:
    """An index's entries as text."""
    return list(map(as_name, index))


def counts_up(index: Any) -> bool:
    """Whether it is 0, 1, 2 and so on, which pandas gives to what has no names."""
    return index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))


def ids_in(frame: Any) -> list[str] | None:
    """The samples' ids in a DataFrame's index, unless some repeat."""
    return names_in(frame.index) if frame.index.is_unique else None


def axes(*values: Any, names: Any = None) -> list[Any]:
    """What `joined` may join to: the index of each pandas object, and then any list of names."""
    indexes = [each.index for each in (*values, names) if is_series(each) or is_frame(each)]
    return indexes if names is None else [*indexes, names]


def joined(name: str, values: Any, axes: Sequence[Any]) -> Any:
    """A Series or a DataFrame with its rows in the order of the first axis that it covers.

    Anything else stays as it is, and so, with a warning, does what has only row numbers.
    """
    if not (axes and (is_series(values) or is_frame(values))):
        return values
    index, own, missing = values.index, names_in(values.index), []
    for axis in axes:
        if (wanted := names_in(axis)) == own:
            return values
        rows = class_positions(wanted, own)
        if NOT_FOUND not in rows:
            if not index.is_unique or len(set(wanted)) < len(wanted):
                raise InputError(f"{name} cannot be joined by its index, in which names repeat.")
            return values.iloc[rows]
        missing.append(list(itertools.compress(wanted, rows == NOT_FOUND)))
    fewest = min(missing, key=len)
    cause = f"{name} is joined by its index, but that lacks {some(fewest)}"
    is_numbered = counts_up(index) or (index.dtype.kind in "iu" and len(fewest) == len(index))
    if not (is_numbered or names_in(axes[0]) == names_in(range(len(index)))):
        raise InputError(f"{cause}. To take it in the order in which it stands, add .to_numpy().")
    warnings.warn(
        f"{cause}, so it is taken in the order in which it stands.", ZslWarning, stacklevel=3
    )
    return values


def named(matrix: Any, rows: Any, columns: Any) -> tuple[Any, Any, Any]:
    """A matrix with the names of its rows and its columns, which a DataFrame can supply.

    Names that are given reorder a DataFrame that has them all, and otherwise rename it.
    """
    if not is_frame(matrix):
        return matrix, rows, columns
    rows = joined("The names", rows, [matrix.index]) if is_series(rows) else rows
    (rows, down), (columns, across) = _along(matrix.index, rows), _along(matrix.columns, columns)
    return matrix.iloc[down, across], rows, columns


def _along(index: Any, given: Any) -> tuple[Any, np.ndarray | slice]:
    if given is None:
        return (None if counts_up(index) else names_in(index)), slice(None)
    order = positions(names_in(given), names_in(index))
    return given, order if sorted(order) == list(range(len(index))) else slice(None)


def pandas() -> Any:
    """The module, which is optional."""
    try:
        import pandas
    except ImportError as error:
        raise InputError("DataFrames need pandas: pip install pandas.") from error
    return pandas
