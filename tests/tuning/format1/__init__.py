"""Checkpoints that every release must resume.

Release 1 wrote them, so they never change.
"""

import json
from pathlib import Path

import numpy as np

from zsl_jax import Dataset, Folds, Retrieval, get_method, sweep, with_transduction

FOLDER = Path(__file__).parent

# Whole numbers and no random generator, so that the data's hash is the same everywhere.
_LABELS = np.arange(48) % 8
_SIGNATURES = (np.arange(1, 9)[:, None] >> np.arange(4)) & 1
_NOISE = np.arange(48 * 6).reshape(48, 6) ** 2 % 7
_FEATURES = 4 * _SIGNATURES[_LABELS][:, np.arange(6) % 4] + _NOISE
DATA = Dataset(_FEATURES.astype(float), _LABELS, _SIGNATURES.astype(float), np.ones(8, bool))

_GRID = {"feature_ridge": (0.1, 10.0)}
SWEEPS = {
    "classification": (
        with_transduction(get_method("nov"), "adapt"),
        _GRID | {"batch_weight": (0.0, 0.5)},
        None,
    ),
    "retrieval": (get_method("nov"), _GRID, Retrieval("class")),
}

# Release 1 wrote a checkpoint of each of its methods, with the grid that sweep.json holds.
METHODS = sorted(f"methods/{path.name}" for path in (FOLDER / "methods").iterdir())


def run(name, folder):
    if name in METHODS:
        grid = json.loads((FOLDER / name / "sweep.json").read_text())["grid"]
        method, task = get_method(Path(name).name), None
    else:
        method, grid, task = SWEEPS[name]
    folds = Folds(DATA, 2)
    return sweep(method, folds, grid, task=task, checkpoint=folder, chunk_size=1, progress=False)
