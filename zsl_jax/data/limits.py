"""The largest inputs that are read, and the checks that every file passes first."""

from pathlib import Path

from zsl_jax.errors import InputError

TABLE_BYTES = 500_000_000  # On disk, and unpacked for .xlsx.
TABLE_ROWS = 5_000_000
TABLE_CELLS = 50_000_000
SAMPLE_BYTES = 2_000_000_000  # A table of samples as text, which is read in blocks.
SAMPLE_CELLS = 250_000_000
CATEGORY_VALUES = 1000  # In one column.
EXPANDED_ATTRIBUTES = 16_384  # Once each value of a category is one.
MATRIX_BYTES = 4_000_000_000  # A release's matrix as text.
MAT_VALUES = 4_000_000_000  # A .mat file is read into memory. ImageNet's features have 2.6e9.
FEATURE_ROWS = 100_000_000
FEATURE_COLUMNS = 1_000_000
IMAGE_PIXELS = 150_000_000
IMAGE_ASPECT = 100  # Resizing by the short side would make a thin strip enormous.
MODEL_BYTES = 4_000_000_000  # On disk, and as its members declare.
MODEL_RECORD_BYTES = 100_000_000
MODEL_MEMBERS = 10_000


def check_file(path: Path, max_bytes: int | None = None) -> None:
    """Refuses a file that is missing, empty, too large or a Git LFS pointer."""
    try:
        if not path.is_file():
            raise InputError(f"{path}: there is no such file.")
        size = path.stat().st_size
        with path.open("rb") as file:
            start = file.read(64)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error
    if not size:
        raise InputError(f"{path}: the file is empty. Copy or save it again.")
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path}: this is a Git LFS pointer, not the data. Run `git lfs pull`.")
    if max_bytes is not None:
        check_limit(path, size, max_bytes, "bytes")


def check_limit(path: Path | str, count: int, limit: int, things: str) -> None:
    """Refuses a file that holds or declares more than `limit` things."""
    if count > limit:
        raise InputError(f"{path}: {count:,} {things} is past the limit of {limit:,}.")
