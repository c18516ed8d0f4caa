"""Writing files so that an interruption never leaves half of one."""

import contextlib
import csv
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import platformdirs

from zsl_jax.errors import InputError

PathLike = str | os.PathLike[str]

# Already escaped text matches too, so that unescaping is exact.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_CACHE_BYTES = 20_000_000  # About 40 fits. JAX lists the whole cache for each entry that it adds.


def expanded(path: PathLike) -> Path:
    """The path with a leading ~ as the home folder. A name such as ~draft.csv stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextlib.contextmanager
def atomic(path: PathLike, folder: bool = False) -> Iterator[Path]:
    """Yields a scratch file or folder, which becomes `path` if the block succeeds.

    It has the name of `path`, and takes the permissions of what it replaces. A link is followed.
    """
    target = expanded(path).resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _scratch_folder(target.parent) as private:
            scratch = private / target.name
            if folder:
                scratch.mkdir()
            yield scratch
            for file in filter(Path.is_file, private.rglob("*")):
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, scratch)
            if folder and target.exists():
                target.rmdir()
            scratch.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error}).") from error


@contextlib.contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """A folder that hides its files until they have their permissions, and is then removed.

    On Windows a file would keep a private folder's rights when it is moved out, so there the
    folder has those of its parent.
    """
    folder = parent / f".{uuid.uuid4().hex[:12]}.partial"
    folder.mkdir(0o777 if sys.platform == "win32" else 0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def atomic_folder(path: PathLike) -> contextlib.AbstractContextManager[Path]:
    """As `atomic`, for a folder that is new or empty."""
    check_unused(path)
    return atomic(path, folder=True)


def check_unused(folder: PathLike) -> None:
    """Refuses an output folder that holds anything, or that cannot be replaced as a whole."""
    path = expanded(folder).resolve()
    if path == Path.cwd() or (path.exists() and (not path.is_dir() or any(path.iterdir()))):
        raise InputError(f"{folder}: is already in use. Name a new folder, or remove this one.")


@contextlib.contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Puts `path` before the message of an `InputError` raised by code that knows no file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def write_text(path: PathLike, text: str) -> None:
    """Writes UTF-8 text atomically."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_csv(path: PathLike, header: Sequence[object], rows: Iterable[Iterable[object]]) -> None:
    """Writes a table atomically, with the byte-order mark by which Excel knows UTF-8.

    Text that a spreadsheet would run gets a leading apostrophe.
    """
    with atomic(path) as scratch, scratch.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(map(_escape_formula, header))
        writer.writerows(map(_escape_formula, row) for row in rows)


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Removes the apostrophe that `write_csv` adds."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def version_of(file: Path) -> tuple[int, ...] | None:
    """Numbers that change when a file is written or replaced. None if it is out of reach."""
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def user_folder() -> Path:
    """Where this machine keeps what must not travel with a model or a result."""
    return platformdirs.user_data_path("zsl_jax")


def cache_settings() -> dict[str, str]:
    """JAX's variables for the programs' cache of compiled code. The user's own prevail.

    A folder that the user names gets no bound, because JAX can add nothing under a bound to a
    folder that it has filled without one.
    """
    settings = {"JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0", "JAX_COMPILATION_CACHE_DIR": ""}
    if not os.environ.get("JAX_COMPILATION_CACHE_DIR"):
        settings["JAX_COMPILATION_CACHE_DIR"] = str(platformdirs.user_cache_path("zsl_jax") / "xla")
        settings["JAX_COMPILATION_CACHE_MAX_SIZE"] = str(_CACHE_BYTES)
    return {name: os.environ.get(name) or value for name, value in settings.items()}
