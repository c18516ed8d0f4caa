"""The releases' text files: lists, and matrices separated by spaces."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zsl_jax.data import limits
from zsl_jax.data.folders import read_text
from zsl_jax.errors import InputError


def read_lines(path: Path) -> list[str]:
    """The lines that hold anything, trimmed."""
    if not (lines := [line.strip() for line in read_text(path).splitlines() if line.strip()]):
        raise InputError(f"{path}: the file is empty. Download it again.")
    return lines


def read_numbered(path: Path) -> list[str]:
    """The names in lines of "number name", in the order of their numbers, which count from 1."""
    lines = read_lines(path)
    names = {fields[0]: fields[1] for line in lines if len(fields := line.split(None, 1)) == 2}
    try:
        return [names[str(number)] for number in range(1, len(lines) + 1)]
    except KeyError as error:
        raise InputError(f"{path}: has no line with number {error.args[0]} and a name.") from error


def read_matrix(
    path: Path,
    shape: tuple[int | None, int | None],
    columns: Sequence[int] | None = None,
    dtype: type = np.float64,
) -> np.ndarray:
    """A matrix, or some of its columns. None in the expected `shape` stands for any size."""
    limits.check_file(path, limits.MATRIX_BYTES)
    try:
        with warnings.catch_warnings(action="error"):  # NumPy only warns of an empty file.
            matrix: np.ndarray = np.loadtxt(
                path, dtype, usecols=columns, ndmin=2, encoding="utf-8-sig"
            )
    except (ValueError, UserWarning) as error:
        raise InputError(f"{path}: not a whole matrix of numbers ({str(error)[:100]}).") from error
    for size, expected, things in zip(matrix.shape, shape, ("rows", "columns"), strict=True):
        if expected not in (None, size):
            raise InputError(f"{path}: has {size} {things}, but the other files need {expected}.")
    return matrix
