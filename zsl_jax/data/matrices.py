"""Features in a file of arrays: .npy, .npz, HDF5, safetensors or MATLAB's."""

import math
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from zsl_jax.data import limits
from zsl_jax.data.arrays import as_array
from zsl_jax.data.benchmarks.mat import arrays_in
from zsl_jax.data.names import folded, some
from zsl_jax.data.npy import as_features, map_features
from zsl_jax.errors import InputError

_NAMES = "features", "feature", "feats", "embeddings", "embedding", "x"


def read_matrix(path: Path) -> np.ndarray:
    """The file's only matrix, or the one that is called features. Only .npy stays on disk."""
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return map_features(path)
    limits.check_file(path)
    if suffix not in (".npz", ".safetensors"):
        arrays = arrays_in(path)
        array = arrays[_chosen(path, {name: each.shape for name, each in arrays.items()})]
        return as_features(path, array if suffix == ".mat" else array.T)  # Not MATLAB's order.
    try:
        return as_features(path, _from_npz(path) if suffix == ".npz" else _from_safetensors(path))
    except InputError:
        raise
    except Exception as error:  # Damage surfaces as any of the parsers' errors.
        raise InputError(
            f"{path}: not a whole {suffix} file of numbers: it is cut short, damaged or holds "
            "Python objects. Write it again with numpy.save."
        ) from error


def _from_npz(path: Path) -> np.ndarray:
    shapes, formats = {}, np.lib.format
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                is_first = formats.read_magic(member) == (1, 0)
                read = formats.read_array_header_1_0 if is_first else formats.read_array_header_2_0
                shapes[name.removesuffix(".npy")] = read(member)[0]
        with archive.open(f"{_chosen(path, shapes)}.npy") as member:
            return formats.read_array(member, allow_pickle=False)


def _from_safetensors(path: Path) -> np.ndarray:
    import ml_dtypes  # noqa: F401 (It teaches NumPy bfloat16.)
    import safetensors

    with safetensors.safe_open(path, "numpy") as file:
        names = file.keys()
        shapes = {name: file.get_slice(name).get_shape() for name in names}
        return as_array(file.get_tensor(_chosen(path, shapes)))


def _chosen(path: Path, shapes: Mapping[str, Sequence[int]]) -> str:
    """Labels and ids may lie beside the features, as vectors."""
    matrices = [name for name, shape in shapes.items() if len(shape) > 1 and min(shape) > 1]
    named = [name for name in shapes if folded(name.rpartition("/")[2]) in _NAMES]
    for names in (list(shapes), named, matrices):
        if len(names) == 1:
            limits.check_limit(path, math.prod(shapes[names[0]]), limits.MAT_VALUES, "values")
            return names[0]
    raise InputError(
        f"{path}: holds {f'the arrays {some(shapes)}' if shapes else 'no array of numbers'}. Save "
        "the features as one matrix with a row a sample, alone or under the name 'features'."
    )
