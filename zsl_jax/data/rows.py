"""Selecting and batching rows of a matrix that may be larger than memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np

_BATCH_VALUES = 1 << 23


class Rows:
    """Some rows of a matrix, read only when indexed. `np.asarray` reads them all."""

    ndim = 2

    def __init__(self, matrix: "Matrix", index: np.ndarray) -> None:
        self._matrix: np.ndarray = matrix._matrix if isinstance(matrix, Rows) else matrix
        self._index: np.ndarray = matrix._index[index] if isinstance(matrix, Rows) else index
        self.shape: tuple[int, int] = (len(index), matrix.shape[1])
        self.dtype: np.dtype = matrix.dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> np.ndarray:
        return np.asarray(self._matrix[self._index[rows]])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)


Matrix = np.ndarray | Rows


def batches(matrix: Matrix) -> Iterator[tuple[int, np.ndarray]]:
    """Yields (first row's index, block of rows), a few tens of megabytes at a time."""
    size = max(1, _BATCH_VALUES // max(1, matrix.shape[1]))
    for start in range(0, len(matrix), size):
        yield start, np.asarray(matrix[start : start + size])
