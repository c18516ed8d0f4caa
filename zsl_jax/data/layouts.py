"""Recognising a data folder's layout."""

from pathlib import Path

from zsl_jax.data.benchmarks import releases, xlsa17
from zsl_jax.data.folders import find_matrix, find_table
from zsl_jax.errors import InputError


def holds_data(folder: Path) -> bool:
    """Whether the folder is meant for `load`, even if some of its files are missing."""
    return layout_of(folder) is not None


def layout_of(folder: Path) -> str | None:
    """One of "tables", "xlsa17" and "release", or None if the folder holds no data."""
    if not folder.is_dir():
        return None
    has_matrix = find_matrix(folder)
    mat_files = [(folder / name).exists() for name in (xlsa17.FEATURES, xlsa17.SPLITS)]
    table = find_table(folder, "classes") if has_matrix else None
    if table and table.suffix != ".txt":  # A release has a classes.txt too.
        if all(mat_files):
            raise InputError(f"{folder}: holds both tables and xlsa17 files. Keep them apart.")
        return "tables"
    if not all(mat_files) and releases.find_reader(folder):
        return "release"
    if any(mat_files):
        return "xlsa17"
    if has_matrix or find_table(folder, "samples"):
        return "tables"
    return "xlsa17" if xlsa17.feature_files(folder) and xlsa17.split_files(folder) else None
