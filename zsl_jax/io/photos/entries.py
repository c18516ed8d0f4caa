"""Which entry of a detector's file is each photo's."""

import collections
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from zsl_jax.data.names import some
from zsl_jax.errors import InputError
from zsl_jax.io.paths import may_mean, parts_of, whole_path


def entries_of(files: Sequence[Path], listed: Sequence[str], path: Path) -> dict[Path, int]:
    """The row of the `listed` path that has the longest ending in common with each photo's.

    Cameras share file names, so a listed folder serves only the photos that fit it best.
    """
    by_ending, folders = collections.defaultdict(list), []
    for row, endings in enumerate(map(_endings, listed)):
        folders.append(endings[0][:-1] if endings else ())
        for ending in endings:
            by_ending[ending].append(row)
    shared, best = {}, collections.Counter[tuple[str, ...]]()
    for file in files:
        if ending := next((e for e in _endings(str(whole_path(file))) if e in by_ending), ()):
            shared[file] = ending
            for row in by_ending[ending]:
                best[folders[row]] = max(best[folders[row]], len(ending))
    owners: dict[int, Path] = {}
    for file, ending in shared.items():
        rows = [row for row in by_ending[ending] if best[folders[row]] == len(ending)]
        rows = [row for row in rows if may_mean(listed[row], file, path)]
        if len(rows) > 1 or (rows and rows[0] in owners):
            raise InputError(
                f"{path}: cannot tell whether {some(listed[row] for row in rows)} is {file}, since "
                "other paths end alike. Keep the photos in the folders that the detector saw."
            )
        owners.update(dict.fromkeys(rows, file))
    if shared and not owners:
        file, ending = next(iter(shared.items()))
        raise InputError(
            f"{path}: lists {some(listed[row] for row in by_ending[ending])}, in another folder "
            f"than {file}. Cameras share file names, so a name alone cannot tell whose boxes these "
            "are. Give this camera's file, or keep the photos in the folders that the detector saw."
        )
    return {file: row for row, file in owners.items()}


def _endings(name: str) -> list[tuple[str, ...]]:
    """The longest first. A folder's letter case does not matter."""
    parts = parts_of(unicodedata.normalize("NFC", name))
    parts[:-1] = map(str.casefold, parts[:-1])
    return [tuple(parts[start:]) for start in range(len(parts))]
