"""A sweep's finished chunks on disk, so that it can resume."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax import formats
from zsl_jax.core.method import Grid, Method, label, lineage
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded, naming, write_text
from zsl_jax.tuning.folds import Folds
from zsl_jax.tuning.tasks import Task

# Steps from each format of sweep.json to the next.
_UPGRADES = (
    lambda stored: stored | {"versions": [1] * len(stored["method"])},
    lambda stored: stored | {"seeds": 1, "search": "grid"},
)


class Checkpoint:
    """A folder with `sweep.json`, which identifies the sweep, and a JSON file a chunk.

    With no folder, nothing is kept.
    """

    def __init__(
        self,
        path: PathLike | None,
        method: Method,
        grid: Grid,
        task: Task,
        folds: Folds,
        **options: Any,
    ) -> None:
        """Starts this sweep's checkpoint, or opens it. That of another sweep is refused."""
        self._folder = folder = None if path is None else expanded(path)
        if folder is None:
            return
        methods = lineage(method)
        identity = {
            "format": formats.newest(_UPGRADES),
            "method": [label(each) for each in methods],
            "versions": [formats.newest(each.upgrades) for each in methods],
            "settings": dict(sorted(method.settings().items())),
            "grid": grid,  # The order of its axes numbers the points, so it counts.
            "task": task.identity(),
            **folds.identity(),
            **options,
        }
        manifest, text = folder / "sweep.json", json.dumps(identity, indent=1, default=float)
        if not manifest.exists() or not chunk_files(folder):
            write_text(manifest, text)
        if other := _differences(manifest, json.loads(text), methods):
            raise InputError(
                f"{folder}: is the checkpoint of a sweep with other {', '.join(other)}. "
                "Use another folder, or delete this one to start again."
            )

    def load(self, stage: str, shape: tuple[int, ...]) -> dict[int, np.ndarray]:
        """Each finished grid point's row of a round's table, by its index in the stage."""
        paths = self._folder.glob(f"{stage}.*.json") if self._folder else ()
        try:
            return {
                int(index): _row(np.array(values, float), shape)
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

    def complete(self, stage: str, table: np.ndarray) -> None:
        """Keeps whichever rows of a finished stage it lacks."""
        held = self.load(stage, table.shape[1:])
        if missing := {number: row for number, row in enumerate(table) if number not in held}:
            self.save(stage, missing)


def chunk_files(folder: Path) -> list[Path]:
    """The chunks that a checkpoint's folder holds."""
    return [path for path in folder.glob("*.json") if re.fullmatch(r".+\.\d+-\d+", path.stem)]


def _row(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Formats 1 and 2 kept only the means, which come first, and not each fold's metrics."""
    if values.ndim < len(shape):
        values = np.pad(values[None], ((0, shape[0] - 1), (0, 0), (0, 0)), constant_values=np.nan)
    return values.reshape(shape)


def _differences(manifest: Path, wanted: dict[str, Any], methods: list[Method]) -> list[str]:
    """The entries of a sweep's identity that the manifest has otherwise, once it is upgraded."""
    stored = _read(manifest)
    gained: dict[str, Any] = {}
    try:
        with naming(manifest):
            for step in formats.pending(_UPGRADES, stored["format"]):
                stored = step(stored)
            if stored["method"] != wanted["method"]:
                return ["method"]
            for method, version in zip(methods, stored["versions"], strict=True):
                kind = f"{label(method)!r} version"
                for upgrade in formats.pending(method.upgrades, version, kind):
                    gained |= json.loads(json.dumps(dict(upgrade.settings)))
        stored["settings"] = dict(sorted((gained | stored["settings"]).items()))
    except (KeyError, TypeError) as error:
        raise InputError(f"{manifest}: is damaged. Delete the folder to start again.") from error
    # An axis that holds a new setting at its old value changes no point.
    grid = {n: v for n, v in wanted["grid"].items() if n not in gained or v != [gained[n]]}
    wanted = wanted | {"grid": grid, "format": stored["format"], "versions": stored["versions"]}
    return [name for name in wanted if json.dumps(stored.get(name)) != json.dumps(wanted[name])]


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is damaged. Delete the folder to start again.") from error
