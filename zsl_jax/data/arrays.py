"""Other libraries' arrays as NumPy's. None of those libraries is imported."""

from typing import Any

import numpy as np


def is_frame(values: Any) -> bool:
    """Whether it is a pandas DataFrame."""
    return hasattr(values, "iloc") and values.ndim == 2


def is_series(values: Any) -> bool:
    """Whether it is a pandas Series."""
    return hasattr(values, "iloc") and values.ndim == 1


def is_numeric(frame: Any) -> bool:
    """Whether all of a DataFrame's columns hold numbers or booleans."""
    return all(dtype.kind in "biuf" for dtype in set(frame.dtypes))


def as_array(values: Any) -> np.ndarray:
    """Also takes tensors, bfloat16, and DataFrames whose columns differ in type."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() and values.itemsize < 4 else values
    array = np.asanyarray(values)
    if array.dtype == object and is_frame(values) and is_numeric(values):
        return values.to_numpy(np.float64, na_value=np.nan)
    return array.astype(np.float32) if array.dtype.type.__name__ == "bfloat16" else array
