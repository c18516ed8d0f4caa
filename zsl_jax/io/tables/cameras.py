"""The rows of a table that are about another camera's photo of the same name."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax.data.names import NOT_FOUND, UNKNOWN, folded
from zsl_jax.io.paths import is_namesake, is_other_camera, lies_below, may_mean, parts_of
from zsl_jax.io.tables.matching import listed_path
from zsl_jax.io.tables.sheet import Sheet

_FOLDER = re.compile(r"(?:relative ?path|(?:sub ?)?(?:folder|directory))(?: ?name| ?path)?")
_CAMERA = re.compile(r"(?:cam|camera|station|site|deployment|location|trap)(?: ?name| ?id)?")


def other_cameras(
    sheet: Sheet, id_column: int, rows: np.ndarray, ids: Sequence[str], pictures: Sequence[Any]
) -> dict[int, int]:
    """Each such row, and the column that shows it. A sample's id may lack its camera's folder.

    Args:
        rows: the sample whose id fits each of the table's rows.
    """
    free = {at: folded(name) for at, name in sheet.header.items() if at not in sheet.kinds}
    folders = [at for at, name in free.items() if _FOLDER.fullmatch(name)]
    cameras = [at for at, name in free.items() if _CAMERA.fullmatch(name)]
    found = {}
    for line, row in enumerate(rows):
        if row == NOT_FOUND or not isinstance(pictures[row], str | Path):
            continue
        photo, path = Path(pictures[row]), listed_path(sheet.columns[id_column][line])
        if len(parts_of(path)) > len(parts_of(ids[row])):
            fits = may_mean(path, photo, sheet.path)
        else:
            fits = not path or not is_namesake(path, photo, sheet.path)
        wrong = [] if fits else [id_column]
        cells = {
            at: cell for at in folders if folded(cell := sheet.columns[at][line]) not in UNKNOWN
        }
        wrong += [at for at, cell in cells.items() if not lies_below(photo, cell)]
        wrong += [at for at in cameras if is_other_camera(sheet.columns[at][line], photo)]
        if wrong:
            found[line] = wrong[0]
    return found
