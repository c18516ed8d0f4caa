"""A script that copies variables of a .mat or HDF5 file into an .npz file.

SciPy's and HDF5's parsers can crash on a damaged file, so they run in a process of their own.
Arguments: source, target, the most values to accept, and the variables' names. With no names it
copies all arrays of numbers.
"""

import contextlib
import math
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

TOO_LARGE = 3
_NO_NUMBERS = "char", "cell", "struct", "object", "function", "opaque"
_MAX_COMPRESSION = 1100  # Deflate cannot pass 1032 to 1.


def _check_sizes(shapes: Iterable[Sequence[int]], source: str, limit: int) -> None:
    values = sum(map(math.prod, shapes))
    if values > limit:
        sys.exit(TOO_LARGE)
    if values > _MAX_COMPRESSION * Path(source).stat().st_size:
        raise ValueError("The file declares more than it can hold.")


def _read_v5(source: str, names: list[str], limit: int) -> dict[str, np.ndarray]:
    import scipy.io
    import scipy.sparse

    def plain(value: Any) -> np.ndarray:
        if scipy.sparse.issparse(value):
            return value.toarray()
        if value.dtype == object:
            return np.array([text(cell) for cell in value.ravel()], str)
        return np.char.rstrip(value) if value.dtype.kind == "U" else value

    def text(cell: np.ndarray) -> str:
        if not cell.size:
            return ""
        return text(cell.item()) if cell.dtype == object else str(cell.item())

    declared = scipy.io.whosmat(source, appendmat=False)
    names = names or [name for name, _, kind in declared if kind not in _NO_NUMBERS]
    _check_sizes((shape for name, shape, _ in declared if name in names), source, limit)
    variables = scipy.io.loadmat(source, appendmat=False, variable_names=names)
    return {name: plain(variables[name]) for name in names if name in variables}


def _read_hdf5(source: str, names: list[str], limit: int) -> dict[str, np.ndarray]:
    import h5py

    def plain(node: Any) -> np.ndarray:
        _check_sizes([node.shape], source, limit)
        if node.external or node.is_virtual:
            raise ValueError("The values lie in another file.")
        if node.attrs.get("MATLAB_empty"):
            return np.zeros((0, 0))
        if h5py.check_ref_dtype(node.dtype):
            return np.array(["".join(plain(node.file[cell])) for cell in node[()].ravel()], str)
        if h5py.check_string_dtype(node.dtype):
            return np.array(node.asstr("utf-8")[()], str)
        values = node[()].T  # MATLAB stores columns first.
        if node.attrs.get("MATLAB_class") in (b"char", "char"):
            return np.array(
                [row.astype("<u2").tobytes().decode("utf-16-le").rstrip() for row in values]
            )
        return values

    def holds_numbers(node: Any) -> bool:
        is_text = node.attrs.get("MATLAB_class") in (b"char", "char") or "#refs#" in node.name
        return isinstance(node, h5py.Dataset) and node.dtype.kind in "biuf" and not is_text

    with h5py.File(source, "r", locking=False) as file:
        if not names:
            file.visit(names.append)
            names = [name for name in names if holds_numbers(file[name])]
        held = [name for name in names if isinstance(file.get(name, getlink=True), h5py.HardLink)]
        _check_sizes((file[name].shape for name in held), source, limit)
        return {name: plain(file[name]) for name in held}


def _limit_memory(source: str) -> None:
    if sys.platform == "linux":
        import resource

        # A cell declares the sizes of its contents only as they are read.
        most = 2**29 + 8 * _MAX_COMPRESSION * Path(source).stat().st_size
        with contextlib.suppress(ValueError):  # A lower limit is already in force.
            resource.setrlimit(resource.RLIMIT_DATA, (most, most))


def copy(source: str, target: str, limit: str, *names: str) -> None:
    """Saves those of the named variables that `source` has."""
    with Path(source).open("rb") as file:
        read = _read_hdf5 if b"\x89HDF\r\n\x1a\n" in file.read(520) else _read_v5
    variables: dict[str, Any] = read(source, list(names), int(limit))
    if any(value.dtype.kind not in "biufU" for value in variables.values()):
        raise ValueError("A variable holds neither real numbers nor text.")
    np.savez(target, **variables)


if __name__ == "__main__":
    _limit_memory(sys.argv[1])
    copy(*sys.argv[1:])
