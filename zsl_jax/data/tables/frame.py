"""A DataFrame as cells, so that it is read just as a file is."""

import os
from pathlib import Path
from typing import Any

from zsl_jax.data.arrays import is_frame
from zsl_jax.data.frames import names_in
from zsl_jax.data.names import as_name, folded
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
    classes = classes.reset_index(list(range(1, classes.index.nlevels)))
    header = {folded(_text(name, " ")) for name in classes.columns}
    # Mere row numbers yield to a first column of names, as `read_csv` leaves one.
    is_numbered = classes.index.name is None and classes.index.dtype.kind in "iu"
    first = classes.iloc[:, 0] if header and is_numbered else None
    has_names = (
        first is not None and first.dtype.kind == "O" and (first.is_unique or "form" in header)
    )
    return _NAME, _cells(classes, "" if has_names or header & set(CLASS) else "class")


def cells_by_id(frame: Any) -> tuple[Path, Cells]:
    """A DataFrame of samples, whose index gives the ids unless a column does."""
    return _NAME, _cells(frame, "" if "id" in map(folded, names_in(frame.columns)) else "id")


def _cells(frame: Any, index: str) -> Cells:
    """If the `index` is given a name, it is the first column."""
    header = [index] * bool(index) + [_text(name, " ") for name in frame.columns]
    rows = ([_text(cell, "; ") for cell in row] for row in frame.itertuples(bool(index), None))
    return collect(_NAME, [header, *rows])


def _text(cell: object, separator: str) -> str:
    return separator.join(names_in(cell)) if isinstance(cell, list | tuple | set) else as_name(cell)
