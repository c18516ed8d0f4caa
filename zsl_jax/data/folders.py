"""The files that a data folder holds."""

import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from zsl_jax.data import limits
from zsl_jax.data.file_kinds import MATRICES, PHOTOS, READINGS, TABLES
from zsl_jax.data.names import some
from zsl_jax.data.record import RECORD
from zsl_jax.errors import InputError, suggestion

SUFFIXES = TABLES
FEATURES = "features.npy"
_STEMS = ("classes", "samples", "sample_attributes")
_NO_RUN = re.compile(
    r"classes|sample_attributes|labels|events|skipped|notes|(?:readme|licen[cs]e).*"
)
# Thumbnails, deleted files and snapshots, as desktops and storage servers keep them.
_CLUTTER = {
    *("thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "$recycle.bin"),
    *("@eadir", "#recycle", "#snapshot", "@__thumb", "@recycle", "@recently-snapshot"),
    *("model.zsl", "review.html"),  # A review's folder may lie among the photos.
}


def read_text(path: Path, most_bytes: int | None = None) -> str:
    """Reads text in the encodings that spreadsheet programs write."""
    from bs4 import UnicodeDammit

    limits.check_file(path, most_bytes or limits.TABLE_BYTES)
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


def find_matrix(folder: Path) -> Path | None:
    """The file of features: features.npy, or else one of that name in another format."""
    files = ((folder / FEATURES).with_suffix(suffix) for suffix in MATRICES)
    return next(filter(Path.exists, files), None)


def files_below(folder: Path) -> Iterator[Path]:
    """All but hidden files, thumbnails and a spreadsheet program's locks, in no order."""
    visited, pending = {folder.resolve()}, [folder]
    while pending:
        for path in pending.pop().iterdir():
            if path.name.startswith((".", "~$")) or path.name.lower() in _CLUTTER:
                continue
            if not path.is_dir():
                yield path
            elif path.resolve() not in visited:  # Links are followed, but not in circles.
                visited.add(path.resolve())
                pending.append(path)


def in_order(files: Iterable[Path]) -> list[Path]:
    """Sorted with 2 before 10."""
    padded = functools.partial(re.sub, r"\d+", lambda digits: digits[0].zfill(20))
    return sorted(files, key=lambda path: (padded(path.as_posix()), path))


def find_runs(folder: Path) -> list[Path]:
    """The tables below a folder that may each hold a run's readings."""
    return in_order(filter(_may_be_run, files_below(folder)))


def holds_runs(folder: Path) -> bool:
    """Whether it holds such tables, and not photos that have a few tables or one each."""
    tables, texts, photos = 0, 0, 0
    for file in files_below(folder):
        photos += file.suffix.lower() in PHOTOS
        tables += _may_be_run(file)
        texts += _may_be_run(file) and file.suffix.lower() == ".txt"
        if photos > tables + 100:
            return False
    return tables - texts > photos + 3 if photos else tables > 0


def _may_be_run(file: Path) -> bool:
    return file.suffix.lower() in READINGS and not _NO_RUN.fullmatch(file.stem.lower())


def is_own_name(name: str) -> bool:
    """Whether the layout would read a file of this name."""
    return name.lower() in (FEATURES, RECORD, *(stem + end for stem in _STEMS for end in SUFFIXES))
