"""MATLAB files, v5 and v7.3, as checked arrays."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from zsl_jax.data import limits
from zsl_jax.data.benchmarks import mat_process
from zsl_jax.errors import InputError


def arrays_in(path: Path, *names: str) -> dict[str, np.ndarray]:
    """The named variables of a MATLAB or HDF5 file; by default all its arrays of numbers."""
    limits.check_file(path)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "variables.npz")
        _copy_variables(path, copy, names)
        with np.load(copy) as variables:
            return dict(variables)


class MatFile:
    """The named variables of a .mat file, where it has them. Cells of text become string arrays."""

    def __init__(self, path: Path, *names: str) -> None:
        self.path, self._variables = path, arrays_in(path, *names)

    def __contains__(self, name: str) -> bool:
        return name in self._variables

    def matrix(self, name: str) -> np.ndarray:
        """A variable that must be a matrix of numbers."""
        values = self._get(name)
        if values.dtype.kind == "U" or values.ndim > 2:
            raise InputError(f"{self.path}: {name!r} must be a matrix of numbers.")
        return np.atleast_2d(values)

    def rows(self, name: str, count: int, things: str) -> np.ndarray:
        """A matrix with a column, or failing that a row, for each of `count` things, as rows."""
        values = self.matrix(name)
        if count not in values.shape:
            raise InputError(
                f"{self.path}: {name!r} has shape {values.shape}, but there are {count} {things}."
            )
        return values.T if values.shape[1] == count else values

    def indices(self, name: str, count: int) -> np.ndarray:
        """A vector of numbers from 1 to `count`, counted from 0 instead."""
        values = self.matrix(name)
        if min(values.shape) > 1:
            raise InputError(f"{self.path}: {name!r} has shape {values.shape}, not a vector's.")
        return from_one(values.ravel(), count, f"{self.path}: {name!r}")

    def texts(self, name: str) -> list[str]:
        """A variable of names."""
        return self._get(name).astype(str).ravel().tolist()

    def _get(self, name: str) -> np.ndarray:
        if name not in self:
            raise InputError(f"{self.path}: the variable {name!r} is missing. Is the file whole?")
        return self._variables[name]


def from_one(numbers: np.ndarray, count: int, place: str) -> np.ndarray:
    """Turns positions counted from 1 into indices."""
    valid = (numbers >= 1) & (numbers <= count) & (numbers == np.round(numbers))
    if not valid.all():
        raise InputError(
            f"{place} holds {numbers[~valid][0]:g}, which is out of range: "
            f"its values are whole numbers from 1 to {count}."
        )
    return numbers.astype(np.int64) - 1


def _copy_variables(source: Path, target: Path, names: tuple[str, ...]) -> None:
    arguments = [str(source), str(target), str(limits.MAT_VALUES), *names]
    kind = "MATLAB" if source.suffix.lower() == ".mat" else "HDF5"
    damaged = InputError(
        f"{source}: not a whole {kind} file of matrices and names: it is cut short, damaged or "
        "of another format. Download or save it again."
    )
    try:
        status = subprocess.run(
            [sys.executable, "-P", mat_process.__file__, *arguments],
            capture_output=True,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"},
            timeout=60 + source.stat().st_size / 1e6,  # Damage can also make a parser loop.
        ).returncode
    except subprocess.TimeoutExpired as error:
        raise damaged from error
    if status == mat_process.TOO_LARGE:
        raise InputError(
            f"{source}: declares more than the limit of {limits.MAT_VALUES:,} values. If it is not "
            "damaged, use the tables layout, whose features need not fit in memory."
        )
    if status:
        raise damaged
