"""Writing files so that an interruption never leaves half of one."""

import contextlib
import csv
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import platformdirs

from zsl_jax.errors import InputError

PathLike = str | os.PathLike[str]

# Already escaped text matches too, so that unescaping is exact.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def expanded(path: PathLike) -> Path:
    """The path with a leading ~ as the home folder. A name such as ~draft.csv stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextlib.contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yields a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    path = expanded(path)
    scratch = path.parent / f".{path.stem}.{uuid.uuid4().hex[:8]}.partial{path.suffix}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error}).") from error
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


@contextlib.contextmanager
def atomic_folder(path: PathLike) -> Iterator[Path]:
    """Yields a scratch folder, which becomes the new or empty `path` if the block succeeds."""
    check_unused(path)
    target = expanded(path).resolve()
    scratch = target.parent / f".{target.name}.{uuid.uuid4().hex[:8]}.partial"
    try:
        scratch.mkdir(parents=True)
        yield scratch
        for file in filter(Path.is_file, scratch.rglob("*")):
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        if target.exists():
            target.rmdir()
        scratch.rename(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error}).") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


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


def write_csv(path: PathLike, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Writes a table atomically. Text that a spreadsheet would run gets a leading apostrophe."""
    with atomic(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(_escape_formula, header))
        writer.writerows(map(_escape_formula, row) for row in rows)


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Removes the apostrophe that `write_csv` adds."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def compilation_cache() -> str:
    """The folder in which the programs keep compiled code."""
    default = platformdirs.user_cache_path("zsl_jax") / "compiled"
    return os.environ.get("JAX_COMPILATION_CACHE_DIR") or str(default)
