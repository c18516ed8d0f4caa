"""The files that a data folder holds."""

import re
from pathlib import Path

from zsl_jax.data import limits
from zsl_jax.data.names import some
from zsl_jax.data.record import RECORD
from zsl_jax.errors import InputError, suggestion

SUFFIXES = (".csv", ".tsv", ".xlsx", ".txt")

FEATURES = "features.npy"
_STEMS = ("classes", "samples", "sample_attributes")


def read_text(path: Path) -> str:
    """Reads text in the encodings that spreadsheet programs write."""
    from bs4 import UnicodeDammit

    limits.check_file(path, limits.TABLE_BYTES)
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{path}: not a text file. Save it as CSV UTF-8.")
    return text


def find_table(folder: Path, stem: str) -> Path | None:
    """The one table of this name, in any letter case. A .txt file may be a mere list beside it."""
    names = {stem + suffix for suffix in SUFFIXES}
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    tables = [path for path in found if path.suffix.lower() != ".txt"]
    if len(tables) > 1:
        raise InputError(f"{folder}: holds {some(path.name for path in tables)}. Keep only one.")
    return next(
        iter(tables or (path for path in found if re.search("[\t,;|]", read_text(path)))), None
    )


def require_table(folder: Path, stem: str) -> Path:
    """As `find_table`, for a table that must be there."""
    if (path := find_table(folder, stem)) is None:
        others = (each.name for each in folder.iterdir() if not is_own_name(each.name))
        near = suggestion(f"{stem}.csv", others)
        raise InputError(f"{folder}: {stem}.csv (or .tsv, .txt or .xlsx) is missing.{near}")
    return path


def is_own_name(name: str) -> bool:
    """Whether the layout would read a file of this name."""
    return name.lower() in (FEATURES, RECORD, *(stem + end for stem in _STEMS for end in SUFFIXES))
