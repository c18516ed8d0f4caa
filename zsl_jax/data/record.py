"""dataset.json: what the tables layout says outside its tables."""

import json
from pathlib import Path

import msgspec
import numpy as np

from zsl_jax import formats
from zsl_jax.data import limits
from zsl_jax.data.legend import Kind
from zsl_jax.data.samples import blank_faults
from zsl_jax.errors import InputError
from zsl_jax.files import naming

RECORD = "dataset.json"
_UPGRADES = None, None  # Formats 2 and 3 only add fields.
FORMAT = formats.newest(_UPGRADES)


class Record(msgspec.Struct, omit_defaults=True):
    """Each part but the format is optional.

    Attributes:
        photos: the folder in which each id is its picture's path.
        columns: the kinds of the class table's columns.
        features: the names of the columns of features.npy.
        blank: the rows of features.npy that are of blank photos, from 0.
        standardise, guessed_events, boxed: as for `Dataset`.
    """

    format: int
    backbone: str | None = None
    photos: str | None = None
    columns: dict[str, Kind] | None = None
    features: tuple[str, ...] | None = None
    standardise: bool | None = None
    guessed_events: bool = False
    boxed: bool = False
    blank: tuple[int, ...] = ()

    def faults(self, count: int) -> np.ndarray | None:
        """The column of faults for a features.npy of so many rows."""
        return blank_faults(np.isin(np.arange(count), self.blank))


def read_record(path: Path) -> Record:
    """An empty record if there is no such file."""
    if not path.exists():
        return Record(FORMAT)
    limits.check_file(path, limits.MODEL_RECORD_BYTES)
    try:
        record = msgspec.convert(json.loads(path.read_bytes()), Record)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(f'{path}: must be a JSON object with "format": 1 ({error}).') from error
    with naming(path):
        formats.pending(_UPGRADES, record.format)
    return record
