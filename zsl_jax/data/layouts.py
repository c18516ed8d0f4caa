"""Recognising a folder's layout, to load it; and saving in a layout."""

from pathlib import Path

from zsl_jax.data import tables, xlsa17
from zsl_jax.data.dataset import Dataset
from zsl_jax.errors import InputError, suggestion
from zsl_jax.files import PathLike, atomic_folder

_WRITERS = {"tables": tables.write, "xlsa17": xlsa17.write}


def load(path: PathLike) -> Dataset:
    """Reads a folder in any layout of docs/data.md, or the built-in data for "glyphs"."""
    if path == "glyphs":
        from zsl_jax.data.glyphs import glyphs

        return glyphs()
    folder = Path(path).expanduser()
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder.")
    if (folder / xlsa17.SPLITS).exists() or (folder / xlsa17.FEATURES).exists():
        return xlsa17.read(folder)
    return tables.read(folder)


def save(dataset: Dataset, folder: PathLike, layout: str = "tables") -> None:
    """Writes "tables" or "xlsa17" into a new or empty folder, which appears whole or not at all."""
    if layout not in _WRITERS:
        raise InputError(
            f"The layout is 'tables' or 'xlsa17', not {layout!r}.{suggestion(layout, _WRITERS)}"
        )
    with atomic_folder(folder) as scratch:
        _WRITERS[layout](dataset, scratch)
