"""A DataFrame as cells, so that it is read just as a file is."""

import os
from pathlib import Path
from typing import Any

from zsl_jax.data.arrays import is_frame
from zsl_jax.data.frames import names_in
from zsl_jax.data.names import folded
from zsl_jax.data.tables.cells import Cells, collect
from zsl_jax.data.tables.orientation import CLASS
from zsl_jax.errors import InputError
from zsl_jax.files import expanded

_NAME = Path("The DataFrame")


def source_of_cells(classes: Any) -> tuple[Path, Cells | None]:
    """A file's path and no cells; or for a DataFrame, what messages call it and its cells."""
    if isinstance(classes, str | os.PathLike):
        return expanded(classes), None
    if not is_frame(classes):
        raise InputError(
            "The classes must be a table's file, a DataFrame indexed by class or a ClassTable, "
            f"not a {type(classes).__name__}."
        )
    if classes.index.nlevels > 1:
        classes = classes.reset_index(list(range(1, classes.index.nlevels)))
    header = [" ".join(names_in(n if isinstance(n, tuple) else [n])) for n in classes.columns]
    rows = [header, *map(_cells, classes.itertuples(index=False, name=None))]
    if _is_indexed_by_class(classes, header):
        names = "class", *names_in(classes.index)
        rows = [[name, *row] for name, row in zip(names, rows, strict=True)]
    return _NAME, collect(_NAME, rows) or {1: ("class",)}


def cells_by_id(frame: Any) -> tuple[Path, Cells]:
    """A DataFrame of samples, whose index gives the ids unless a column does."""
    if "id" not in map(folded, names_in(frame.columns)):
        frame = frame.rename_axis("id").reset_index()
    rows = map(names_in, frame.itertuples(index=False, name=None))
    return _NAME, collect(_NAME, [names_in(frame.columns), *rows])


def _cells(row: tuple[Any, ...]) -> list[str]:
    lists = (cell if isinstance(cell, list | tuple | set) else [cell] for cell in row)
    return ["; ".join(names_in(values)) for values in lists]


def _is_indexed_by_class(frame: Any, header: list[str]) -> bool:
    """Mere row numbers yield to a column of names, as `read_csv` leaves one."""
    if any(folded(name) in CLASS for name in header):
        return False
    if frame.index.name is not None or frame.index.dtype.kind not in "iu" or not header:
        return True
    first = frame.iloc[:, 0]
    return first.dtype.kind != "O" or not (first.is_unique or "form" in map(folded, header))
