"""A DataFrame as cells, so that it is read just as a file is."""

import os
from pathlib import Path
from typing import Any

from zsl_jax.data.arrays import is_frame
from zsl_jax.data.frames import names_in
from zsl_jax.data.names import as_name, folded
from zsl_jax.errors import InputError
from zsl_jax.files import expanded
from zsl_jax.io.tables.cells import Cells, collect

FRAME = Path("The DataFrame")


def source_of_cells(table: Any, index: str = "class") -> tuple[Path, Cells | None]:
    """A file's path and no cells; or for a DataFrame, what messages call it and its cells.

    Args:
        index: what the DataFrame's index holds, unless a column is called so.
    """
    if isinstance(table, str | os.PathLike):
        return expanded(table), None
    if not is_frame(table):
        raise InputError(
            "The classes must be a table's file, a DataFrame indexed by class or a ClassTable, "
            f"not a {type(table).__name__}."
        )
    header = [_text(name, " ") for name in (*table.index.names, *table.columns)]
    names, whole = set(map(folded, header)), table.copy().reset_index(allow_duplicates=True)
    rows = [[_text(cell, "; ") for cell in row] for row in whole.itertuples(False, None)]
    if not header[0] and table.index.dtype.kind in "iu":
        # Mere row numbers yield to a column of names, as `read_csv` leaves one.
        texts = [
            own.dtype.kind == "O" and (own.is_unique or "form" in names) for _, own in table.items()
        ]
        if index in names or (index == "class" and any(texts[:1])):
            return FRAME, collect(FRAME, (row[1:] for row in [header, *rows]))
        index = "index" if index == "class" and any(texts) else index
    header[0] = header[0] or index
    return FRAME, collect(FRAME, [header, *rows])


def _text(cell: object, separator: str) -> str:
    return separator.join(names_in(cell)) if isinstance(cell, list | tuple | set) else as_name(cell)
