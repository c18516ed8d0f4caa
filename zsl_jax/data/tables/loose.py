"""Samples that come without a class table, to be given to a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zsl_jax.data.tables import layout, samples
from zsl_jax.data.tables.kinds import Overrides
from zsl_jax.data.tables.orientation import CLASS
from zsl_jax.data.tables.record import RECORD, Record, read_record
from zsl_jax.data.tables.sheet import Problems
from zsl_jax.errors import InputError


class Loose(NamedTuple):
    """A row a sample. A class is "" where there is none."""

    features: np.ndarray
    feature_names: Sequence[str] | None
    ids: list[str]
    classes: list[str]
    train: np.ndarray | None
    backbone: str | None
    pictures: np.ndarray | None


def read_loose(table: Path, folder: Path | None, names: Sequence[str] | None) -> Loose:
    """Reads a data folder's samples, or with no folder a table that holds the features `names`."""
    has_matrix = folder is not None and (folder / layout.FEATURES).exists()
    if not has_matrix and names is None:
        raise InputError(
            f"{table}: the model's features have no names, so it cannot read them from a table. "
            "Give them as a .npy file, or fit on data whose samples.csv holds them as columns."
        )
    problems, record = Problems(), read_record(folder / RECORD) if folder else Record()
    sheet = samples.read_measured(table, names or (), problems)
    ids, place = samples.ids_of(sheet, sheet.take("id")), sheet.take(*CLASS)
    classes = [""] * len(sheet) if place is None else sheet.columns[place]
    train = samples.take_split(sheet) if folder else None
    if folder is not None and has_matrix:
        features, names, _ = layout.read_features(folder, sheet, record, Overrides(None))
    else:
        features = samples.known_features(sheet, names or ())
    problems.check()
    pictures = layout.pictures_in(record.photos, ids)
    return Loose(features, names, ids, classes, train, record.backbone, pictures)
