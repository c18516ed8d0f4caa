"""Checking the arrays and names that users pass."""

import collections
from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zsl_jax.data.arrays import as_array, is_frame, is_numeric
from zsl_jax.data.names import some
from zsl_jax.data.rows import Matrix, Rows, batches
from zsl_jax.errors import InputError

# Squares are summed in float32, which overflows near 3e38.
MAX_MAGNITUDE = 1e12


def check_features(features: Matrix, ids: Sequence[str] | None = None) -> None:
    """Refuses values that are NaN, infinite or too large to square."""
    for start, block in batches(features):
        if float(block.min()) >= -MAX_MAGNITUDE and float(block.max()) <= MAX_MAGNITUDE:
            continue
        row, column = np.argwhere(~(np.abs(block.astype(np.float64)) <= MAX_MAGNITUDE))[0]
        sample = f" (sample {ids[start + row]!r})" if ids else ""
        raise InputError(
            f"The features hold {block[row, column]} at row {start + row}{sample}, column "
            f"{column}. They must be finite (no NaN) and within ±{MAX_MAGNITUDE:g}: "
            "mend or drop that sample."
        )


def as_matrix(name: str, values: Any, promote: bool = False) -> Matrix:
    """Refuses all but a matrix of real numbers. `promote` takes a vector as one row."""
    try:
        matrix = values if isinstance(values, Rows) else as_array(values)
    except ValueError as error:
        raise InputError(f"{name} must be a matrix, but its rows differ in length.") from error
    if is_frame(values) and not is_numeric(values):
        texts = (str(n) for n, dtype in values.dtypes.items() if dtype.kind not in "biuf")
        raise InputError(f"{name} must hold real numbers. Drop the columns {some(texts)}.")
    if promote and matrix.ndim == 1:
        matrix = matrix[np.newaxis]
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not values of type {matrix.dtype}.")
    if matrix.ndim != 2 or not (matrix.shape[1] or name == "attributes"):
        raise InputError(f"{name} must be a matrix with columns, but has shape {matrix.shape}.")
    return matrix


def as_attribute_matrix(name: str, values: ArrayLike) -> np.ndarray:
    """A matrix of floats within range, with NaN where a value is unknown."""
    matrix = np.asarray(as_matrix(name, values))
    matrix = matrix.astype(np.result_type(matrix, np.float32), copy=False)
    if (wrong := np.argwhere(np.abs(matrix) > MAX_MAGNITUDE)).size:
        row, column = wrong[0]
        raise InputError(
            f"{name} holds {matrix[row, column]} at row {row}, column {column}. "
            f"Values must lie within ±{MAX_MAGNITUDE:g}, or be NaN where unknown."
        )
    return matrix


def as_names(kind: str, names: Sequence[str] | None, count: int, prefix: str) -> tuple[str, ...]:
    """As many distinct names as `count`, numbered after `prefix` if none are given."""
    if names is None:
        return tuple(f"{prefix}{index}" for index in range(count))
    if isinstance(names, str | Mapping | Set):
        raise InputError(f"Give the {kind}s as a list, in order, not as a {type(names).__name__}.")
    names = tuple(map(str, names))
    if len(names) != count:
        raise InputError(f"There are {len(names)} {kind}s, but {count} are needed.")
    if len(set(names)) != count:
        name, times = collections.Counter(names).most_common(1)[0]
        raise InputError(f"The {kind} {name!r} occurs {times} times. Each must be distinct.")
    return names


def as_flags(name: str, values: ArrayLike | None, count: int, things: str) -> np.ndarray:
    """A boolean for each of `count` things."""
    flags = as_array(values)
    if flags.shape != (count,) or not np.isin(flags, (0, 1)).all():
        raise InputError(f"{name} must hold True or False for each of the {count} {things}.")
    return flags.astype(bool)


def as_times(values: ArrayLike, count: int) -> np.ndarray:
    """A finite number for each of `count` samples. NumPy's dates become seconds."""
    times = as_array(values)
    if times.dtype.kind == "M":
        times = (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    if times.shape != (count,) or times.dtype.kind not in "iuf" or not np.isfinite(times).all():
        raise InputError(f"times must hold a number or a date for each of the {count} samples.")
    return times.astype(np.float64)
