"""Cutting work into parts of equal size, which compile once."""

import math


def even_size(total: int, most: int) -> int:
    """The least size that cuts `total` into as few parts as the size `most` does."""
    parts = math.ceil(total / most)
    return math.ceil(total / parts)


def round_up(size: int, multiple: int) -> int:
    """The least multiple of `multiple` that is at least `size`."""
    return math.ceil(size / multiple) * multiple
