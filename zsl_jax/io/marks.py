"""Marks: digests by which a sample is known, whatever its name and whatever the model."""

import functools
import hashlib
from pathlib import Path

import numpy as np

from zsl_jax.data.rows import batches
from zsl_jax.data.samples import Samples
from zsl_jax.files import version_of

_DIGITS = 16


def marks_of(samples: Samples) -> list[str]:
    """Digests of each photo's file, since its features vary by machine, or else of the values.

    The animals of one photo share its mark.
    """
    values = getattr(samples, "readings", samples.features)  # A window's depend on the model.
    rows = (row for _, block in batches(values) for row in block.astype(np.float32))
    pairs = zip(samples.listed("pictures"), rows, strict=True)
    # The letter keeps a spreadsheet from seeing a number.
    return [f"m{_digest(picture, row)[:_DIGITS]}" for picture, row in pairs]


def boxes_of(samples: Samples) -> list[str]:
    """Each sample's box as the labels file has it, or "" if it is no detection."""
    animals = samples.listed("animals")
    return [" ".join(f"{side:.4f}" for side in each.box) if each else "" for each in animals]


def _digest(picture: object, row: np.ndarray) -> str:
    if isinstance(picture, str | Path) and (path := Path(picture)).is_file():
        return _file_digest(path, version_of(path))
    return hashlib.sha256(row.tobytes()).hexdigest()


@functools.lru_cache(maxsize=1 << 17)
def _file_digest(path: Path, version: object) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
