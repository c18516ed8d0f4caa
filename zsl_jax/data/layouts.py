"""Recognising a folder's layout, to load it; and saving in a layout."""

from collections.abc import Callable, Mapping
from pathlib import Path

from zsl_jax.data.benchmarks import releases, xlsa17
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.tables import layout as tables
from zsl_jax.data.tables.classes import ClassTable
from zsl_jax.data.tables.joining import reclassed
from zsl_jax.errors import InputError, suggestion
from zsl_jax.files import PathLike, atomic_folder, expanded

_WRITERS = {"tables": tables.write, "xlsa17": xlsa17.write}


def load(
    path: PathLike,
    split: PathLike | None = None,
    *,
    classes: ClassTable | PathLike | None = None,
    columns: Mapping[str, str] | None = None,
) -> Dataset:
    """Reads a folder in any layout of docs/data.md, or the built-in data for "glyphs".

    Args:
        split: for a benchmark's own release, "paper" (the default where it is known), "proposed",
            a text file that lists the unseen classes, or xlsa17's att_splits.mat.
        classes: a class table to use instead of the data's own. It is joined by name.
        columns: how to read some columns, as for `read_classes`. A column of samples.csv may be
            a number or be ignored.
    """
    folder = expanded(path)
    if split is None and path != "glyphs" and _is_tables(folder):
        source = classes if isinstance(classes, ClassTable | None) else expanded(classes)
        return tables.read(folder, source, columns)
    return reclassed(_load_other(path, split), classes, columns)


def _is_tables(folder: Path) -> bool:
    """Whether it is meant as the tables layout, and as no other."""
    if not folder.is_dir() or any((folder / n).exists() for n in (xlsa17.FEATURES, xlsa17.SPLITS)):
        return False
    has_matrix = (folder / tables.FEATURES).exists()
    if has_matrix and tables.find_table(folder, "classes"):
        return True
    return not releases.find_reader(folder) and (
        has_matrix or bool(tables.find_table(folder, "samples"))
    )


def _load_other(path: PathLike, split: PathLike | None) -> Dataset:
    folder = expanded(path)
    read = _find_reader(folder, path == "glyphs")
    if read is None and (read_release := releases.find_reader(folder)):
        return read_release(folder).split(split)
    if split is not None:
        raise InputError(f"{path}: has a split of its own. Only a benchmark's release takes one.")
    return (read or _read_incomplete)(folder)


def holds_data(folder: Path) -> bool:
    """Whether the folder is meant for `load`, even if some of its files are missing."""
    marks = tables.FEATURES, xlsa17.FEATURES, xlsa17.SPLITS
    is_marked = any((folder / mark).exists() for mark in marks)
    return is_marked or _is_tables(folder) or bool(releases.find_reader(folder))


def _find_reader(folder: Path, built_in: bool) -> Callable[[Path], Dataset] | None:
    if built_in:
        from zsl_jax.data.glyphs.letters import glyphs

        return lambda _: glyphs()
    if folder.is_file():
        raise InputError(f"{folder}: is a file. Name the folder that holds the data.")
    if not folder.is_dir():
        beside = (path.name for path in folder.parent.glob("*/"))
        near = suggestion(folder.name, ["glyphs", *beside])
        raise InputError(f"{folder}: there is no such folder.{near}")
    is_tables = (folder / tables.FEATURES).exists() and tables.find_table(folder, "classes")
    is_xlsa17 = (folder / xlsa17.FEATURES).exists() and (folder / xlsa17.SPLITS).exists()
    if is_tables and is_xlsa17:
        raise InputError(f"{folder}: holds both tables and xlsa17 files. Keep them apart.")
    return tables.read if is_tables else xlsa17.read if is_xlsa17 else None


def _read_incomplete(folder: Path) -> Dataset:
    """Lets the nearest layout's reader name what is missing."""
    if (folder / xlsa17.FEATURES).exists() or (folder / xlsa17.SPLITS).exists():
        return xlsa17.read(folder)
    if (folder / tables.FEATURES).exists() or tables.find_table(folder, "samples"):
        return tables.read(folder)
    if (folder / "images").is_dir():
        raise InputError(
            f"{folder}: holds photos but no features. Run `zsl-jax embed` on it first."
        )
    raise InputError(
        f"{folder}: holds no data of a known layout: features.npy with samples.csv and "
        "classes.csv, res101.mat with att_splits.mat, or a benchmark's own release."
    )


def save(dataset: Dataset, folder: PathLike, layout: str = "tables") -> None:
    """Writes "tables" or "xlsa17" into a new or empty folder, which appears whole or not at all."""
    if layout not in _WRITERS:
        raise InputError(
            f"The layout is 'tables' or 'xlsa17', not {layout!r}.{suggestion(layout, _WRITERS)}"
        )
    with atomic_folder(folder) as scratch:
        _WRITERS[layout](dataset, scratch)
