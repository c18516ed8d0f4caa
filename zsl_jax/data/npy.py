"""Features in a .npy file, memory-mapped."""

from pathlib import Path

import numpy as np

from zsl_jax.data import limits
from zsl_jax.data.checks import check_features
from zsl_jax.data.rows import Matrix, batches
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded, naming


def read_features(path: PathLike) -> np.ndarray:
    """Maps a .npy file as a checked [n, d] matrix. A vector is one sample."""
    features = map_features(expanded(path))
    with naming(path):
        check_features(features)
    return features


def map_features(path: Path) -> np.ndarray:
    """Maps a .npy file, checking its header but not yet its values."""
    limits.check_file(path)
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except Exception as error:  # A damaged header surfaces as any of the parser's errors.
        raise InputError(
            f"{path}: not a whole .npy file of numbers: it is cut short, damaged or holds Python "
            "objects. Write it again with numpy.save."
        ) from error
    return as_features(path, array)


def as_features(path: Path, array: np.ndarray) -> np.ndarray:
    """A file's array as a matrix, with its type and size checked. A vector is one sample."""
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
        raise InputError(
            f"{path}: holds {array.dtype} of shape {array.shape}, but features are a matrix of "
            "real numbers with a row for each sample."
        )
    features = np.atleast_2d(array)
    limits.check_limit(path, features.shape[0], limits.FEATURE_ROWS, "rows")
    limits.check_limit(path, features.shape[1], limits.FEATURE_COLUMNS, "columns")
    return features


def write_features(path: Path, features: Matrix) -> None:
    """Writes a block at a time, so that the features need not fit in memory."""
    header = {"descr": features.dtype.str, "fortran_order": False, "shape": features.shape}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for _, block in batches(features):
            file.write(block.tobytes())
