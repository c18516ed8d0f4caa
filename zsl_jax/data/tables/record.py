"""dataset.json: what the tables layout says outside its tables."""

import json
from pathlib import Path
from typing import Any

import msgspec

from zsl_jax import formats
from zsl_jax.data import limits
from zsl_jax.errors import InputError
from zsl_jax.files import naming, write_text

RECORD = "dataset.json"
# Format 2 only adds `columns`, which a reader of format 1 would pass over and so misread the table.
_UPGRADES = (None,)


class Record(msgspec.Struct):
    """Each part is optional.

    Attributes:
        photos: the folder in which each id is its picture's path.
        columns: the kinds of the class table's columns.
        features: the names of the columns of features.npy.
        standardise: as for `Dataset`.
    """

    backbone: str | None = None
    photos: str | None = None
    columns: dict[str, str] | None = None
    features: tuple[str, ...] | None = None
    standardise: bool | None = None


def read_record(path: Path) -> Record:
    """An empty record if there is no such file. Its `photos` is absolute."""
    if not path.exists():
        return Record()
    limits.check_file(path, limits.MODEL_RECORD_BYTES)
    try:
        stored = json.loads(path.read_bytes())
        version = stored["format"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f'{path}: must be a JSON object with "format": 1.') from error
    with naming(path):
        formats.pending(_UPGRADES, version)
    try:
        record = msgspec.convert(stored, Record)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: its values must be text ({error}).") from error
    if record.photos is not None:
        record.photos = str((path.parent / record.photos).absolute())
    return record


def write_record(path: Path, record: Record) -> None:
    """Writes the lowest format that can say it."""
    stored: dict[str, Any] = {"format": 2 if record.columns else 1} | msgspec.to_builtins(record)
    for part in ("columns", "features", "standardise"):
        if stored[part] in (None, {}):
            del stored[part]
    write_text(path, json.dumps(stored, indent=2) + "\n")
