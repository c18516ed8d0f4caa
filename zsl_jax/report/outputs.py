"""Refusing, before the work, an output that would fail after it or would destroy data."""

import os
from pathlib import Path

from zsl_jax.data.benchmarks import releases, xlsa17
from zsl_jax.data.layouts import holds_data
from zsl_jax.data.photos.images import is_photo
from zsl_jax.data.tables import layout as tables
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded

INDEX_FILES = "index.sqlite", "features.f32", "log_odds.f32"


def check_output(out: PathLike, *inputs: PathLike | None) -> None:
    """Refuses a file that cannot be written, or is an input, a photo or part of any dataset."""
    given = expanded(out)
    path, sources = given.resolve(), [expanded(each).resolve() for each in inputs if each]
    if path.exists() and not path.is_file():
        raise InputError(f"{out}: is already in use, and not as a file. Name a file to write.")
    if path in sources:
        raise InputError(f"{out}: is also an input. Name another file to write.")
    if is_photo(path):
        raise InputError(f"{out}: is a photo. Name another file to write.")
    # A link is replaced where it lies, and what it leads to is changed for whoever reads the link.
    beside = (each for s in sources for each in (s if s.is_dir() else s.parent).glob("*.*"))
    links = [each for each in beside if each.is_symlink() and each.resolve() == path]
    for entry in (path, given.parent.resolve() / given.name, *links):
        if owner := _owner(entry, sources):
            raise InputError(f"{out}: belongs to the data in {owner}. Name another file to write.")
    folder = next(parent for parent in path.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{out}: cannot be written, because {folder} is not a writable folder.")


def check_figure(out: PathLike) -> None:
    """A figure may replace an earlier one, but not a photo of a dataset."""
    parents = expanded(out).resolve().parents
    if any(up.name.lower() == "images" and _is_album(up.parent) for up in parents):
        check_output(out)


def _is_album(folder: Path) -> bool:
    has_images = any(path.name.lower() == "images" for path in folder.glob("*/"))
    return has_images and any(tables.is_own_name(path.name) for path in folder.iterdir())


def _owner(path: Path, sources: list[Path]) -> Path | None:
    """The data folder that would read differently once `path` is written."""
    folder = path.parent
    if path.name in INDEX_FILES and (folder / INDEX_FILES[0]).exists():
        return folder
    if tables.is_own_name(path.name) or path.name in (xlsa17.FEATURES, xlsa17.SPLITS):
        return folder if folder in sources or _is_album(folder) or holds_data(folder) else None
    # A release has many files, in subfolders too, and all are of these two kinds.
    if path.suffix in (".txt", ".mat") and path.exists():
        return next(filter(releases.find_reader, path.parents), None)
    return None
