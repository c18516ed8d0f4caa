"""Selecting and batching rows of a matrix that may be larger than memory."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

_BATCH_VALUES = 1 << 23


class Rows:
    """Some rows of a matrix, read only when indexed. `np.asarray` reads them all.

    `convert`, if given, maps the values that are read to others of the same shape.
    """

    ndim = 2

    def __init__(
        self,
        matrix: "Matrix",
        index: np.ndarray,
        convert: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        if isinstance(matrix, Rows) and convert is None:
            index, convert = matrix._index[index], matrix._convert
            matrix = matrix._matrix
        self._matrix: Matrix = matrix
        self._index: np.ndarray = index
        self._convert: Callable[[np.ndarray], np.ndarray] | None = convert
        self.shape: tuple[int, int] = (len(index), matrix.shape[1])
        self.dtype: np.dtype = matrix.dtype if convert is None else convert(matrix[:0]).dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> np.ndarray:
        values = np.asarray(self._matrix[self._index[rows]])
        return values if self._convert is None else self._convert(values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)


Matrix = np.ndarray | Rows


def is_mapped(matrix: Matrix) -> bool:
    """Whether its values lie in a file."""
    return is_mapped(matrix._matrix) if isinstance(matrix, Rows) else isinstance(matrix, np.memmap)


def batches(matrix: Matrix, width: int = 1) -> Iterator[tuple[int, np.ndarray]]:
    """Yields (first row's index, block of rows), a few tens of megabytes at a time.

    `width` is how many values the caller makes of each row, if that is more than it has.
    """
    size = max(1, _BATCH_VALUES // max(width, matrix.shape[1]))
    for start in range(0, len(matrix), size):
        yield start, np.asarray(matrix[start : start + size])


def rows_by_class(labels: np.ndarray, most: int) -> np.ndarray:
    """Equally many rows of each class, in order: about `most` at most. A small class's repeat."""
    sizes = np.bincount(labels)
    count, order = min(sizes.max(), max(1, most // len(sizes))), labels.argsort(kind="stable")
    steps = (np.arange(count) * sizes[:, None]) // count
    return np.sort(order[(sizes.cumsum() - sizes)[:, None] + steps].ravel())


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """In float64. A row of zeros stays so."""
    rows = np.asarray(rows, np.float64)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)
