"""A sweep's finished chunks on disk, so that it can resume."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded, write_text

FORMAT = 1


class Checkpoint:
    """A folder with `sweep.json`, which identifies the sweep, and a JSON file a chunk.

    With no folder, nothing is kept.
    """

    def __init__(self, folder: PathLike | None, identity: dict[str, Any]) -> None:
        self._folder = None if folder is None else expanded(folder)
        if self._folder is None:
            return
        manifest = self._folder / "sweep.json"
        text = json.dumps({"format": FORMAT, **identity}, indent=1, default=float)
        if not manifest.exists() or not any(self._folder.glob("[!.]*.*-*.json")):
            write_text(manifest, text)
        stored, wanted = _read(manifest), json.loads(text)
        if stored.get("format") != FORMAT:
            raise InputError(
                f"{manifest}: has format {stored.get('format')}, but this version of zsl_jax reads "
                f"format {FORMAT}. Upgrade zsl_jax, or delete the folder."
            )
        if other := [n for n in wanted if json.dumps(stored.get(n)) != json.dumps(wanted[n])]:
            raise InputError(
                f"{self._folder}: is the checkpoint of a sweep with other {', '.join(other)}. "
                "Use another folder, or delete this one to start again."
            )

    def load(self, stage: str, shape: tuple[int, int]) -> dict[int, np.ndarray]:
        """Each finished grid point's metrics, [scorings, metrics], by its index in the stage."""
        paths = self._folder.glob(f"{stage}.*.json") if self._folder else ()
        try:
            return {
                int(index): np.array(values, float).reshape(shape)
                for path in paths
                for index, values in _read(path).items()
            }
        except (TypeError, ValueError) as error:
            message = f"{self._folder}: holds a damaged file. Delete the folder to start again."
            raise InputError(message) from error

    def save(self, stage: str, results: dict[int, np.ndarray]) -> None:
        """Keeps a chunk. A failed point's metrics are null."""
        if self._folder is not None:
            plain = {i: np.where(np.isnan(v), None, v).tolist() for i, v in results.items()}  # type: ignore[call-overload]
            name = f"{stage}.{min(results)}-{max(results)}.json"
            write_text(self._folder / name, json.dumps(plain))


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is damaged. Delete the folder to start again.") from error
