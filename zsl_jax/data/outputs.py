"""Writing results so that nothing of the user's is lost.

An output replaces only an unedited one of the same kind. A CSV file has no place to say what it is,
so the digest of each output is noted in the user's data folder.
"""

import contextlib
import hashlib
import os
import stat
import zipfile
from collections.abc import Iterator
from pathlib import Path

from zsl_jax.data.folders import find_table, is_own_name
from zsl_jax.data.layouts import holds_data
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, atomic, expanded, user_folder

MODEL, MODEL_RECORD = "model", "model.json"


@contextlib.contextmanager
def output(path: PathLike, kind: str) -> Iterator[Path]:
    """Yields a scratch path, which becomes the output if the block succeeds."""
    check_output(path, kind)
    with atomic(path) as scratch:
        yield scratch
        # Without its note an output is only kept from being replaced, which loses nothing.
        with contextlib.suppress(OSError):
            _notes().parent.mkdir(parents=True, exist_ok=True)
            with _notes().open("ab") as notes:
                notes.write(_note(scratch, kind))


def check_output(out: PathLike, kind: str) -> None:
    """Refuses, before the work, an output that would fail after it or would destroy something."""
    given, mend = expanded(out), "Name another file to write."
    path = given.resolve()
    if path.exists() and not path.is_file():
        raise InputError(f"{out}: is already in use, and not as a file. Name a file to write.")
    folder = next(parent for parent in path.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{out}: cannot be written, because {folder} is not a writable folder.")
    if path.exists() and not path.stat().st_mode & stat.S_IWUSR:
        raise InputError(f"{out}: is read-only, so it is not replaced. {mend}")
    # Even a new file of such a name would change how the folder is read.
    is_read = is_own_name(path.name) and folder == path.parent
    if is_read and (holds_data(folder) or find_table(folder, "classes")):
        raise InputError(f"{out}: belongs to the data in {folder}. {mend}")
    if path.exists() and path.stat().st_size and not _is_ours(path, kind):
        raise InputError(
            f"{out}: is there already, and is no {kind} just as zsl-jax wrote it. {mend[:-1]}, or "
            "remove this one."
        )


def _is_ours(path: Path, kind: str) -> bool:
    with contextlib.suppress(OSError, zipfile.BadZipFile):
        if kind != MODEL:
            return _note(path, kind) in _notes().read_bytes()
        with zipfile.ZipFile(path) as archive:  # It may come from another machine.
            return MODEL_RECORD in archive.namelist()
    return False


def _note(path: Path, kind: str) -> bytes:
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()[:24]} {kind}\n".encode()


def _notes() -> Path:
    return user_folder() / "outputs.txt"
