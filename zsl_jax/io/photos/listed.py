"""Photos whose labels are in a table beside them, and not in the names of their folders."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from zsl_jax.data.file_kinds import PHOTOS
from zsl_jax.data.folders import files_below, find_matrix, find_table
from zsl_jax.data.names import NOT_FOUND, folded
from zsl_jax.data.record import RECORD
from zsl_jax.data.samples import Samples, event_column
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.logs import sample_sheet
from zsl_jax.io.tables.matching import id_matches
from zsl_jax.io.tables.samples import take_split
from zsl_jax.io.tables.sheet import CLASS, Problems, Sheet
from zsl_jax.io.tables.values import is_number
from zsl_jax.io.tables.vectors import find_vectors

_FEATURES = 8  # Fewer columns of numbers are facts about a photo, such as its size or its place.


def find_listing(folder: Path, columns: Mapping[str, str] | None = None) -> Path | None:
    """The folder's table of samples, if it lists the folder's photos and holds no features.

    Args:
        columns: the kinds that the user gave. A number is a feature.
    """
    table = "number" not in (columns or {}).values() and find_table(folder, "samples")
    if not table or find_matrix(folder) or (folder / RECORD).exists():
        return None
    files = (file for file in files_below(folder) if file.suffix.lower() in PHOTOS)
    if not (photos := [file.name for file in files]):
        return None
    sheet = sample_sheet(table, ("id", *CLASS), Problems(), Overrides(None), has_readings=True)
    tops = [sheet.top(at) for at, name in sheet.header.items() if folded(name) not in CLASS]
    if sum(is_number(cells[0]) for cells in tops) >= _FEATURES or find_vectors(sheet):
        return None
    named = ({rows[0] for rows in id_matches(cells, photos) if rows} for cells in tops)
    return (
        table if max(map(len, named), default=0) >= min(len(sheet), len(photos), 10) / 2 else None
    )


def with_listed_columns(photos: Samples, listing: Path, overrides: Overrides) -> Samples:
    """The photos with the split and the events that their table gives, if any."""
    sheet = Sheet(listing, None, ("id", *CLASS), Problems(), overrides)
    if (place := sheet.find("id", photos.ids, rival=0.5)) is None:
        return photos
    rows, lines = sheet.join_ids(place, photos.ids), np.full(len(photos), NOT_FOUND)
    lines[rows[rows != NOT_FOUND]] = np.flatnonzero(rows != NOT_FOUND)
    if (place := sheet.take("event")) is not None:
        photos = photos.replace(events=event_column([*sheet.columns[place], ""])[lines])
    if (train := take_split(sheet)) is not None:
        photos = photos.replace(train=np.append(train, False)[lines])
    sheet.problems.check()
    return photos
