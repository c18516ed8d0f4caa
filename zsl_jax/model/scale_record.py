"""A typed table's scale as a model file's arrays, and back."""

from typing import Any

from zsl_jax.core.column_scale import ColumnScale
from zsl_jax.model.archive import Arrays, with_prefix


def encode(prefix: str, scale: ColumnScale | None) -> Arrays:
    """No arrays if there is no scale."""
    parts = {} if scale is None else vars(scale)
    return {prefix + name: array for name, array in parts.items() if array is not None}


def decode(prefix: str, arrays: Arrays) -> ColumnScale | None:
    """None if there are no such arrays."""
    parts: Any = with_prefix(arrays, prefix)
    return ColumnScale(**parts) if parts else None
