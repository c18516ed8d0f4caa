"""Checkpoints that every release must resume.

Release 2 wrote them, so they never change.
"""

import json
from pathlib import Path

from tests.tuning.format1 import DATA
from zsl_jax import Folds, get_method, sweep

FOLDER = Path(__file__).parent
METHODS = "lad", "gfzsl", "spreads"


def run(name, folder):
    grid = json.loads((FOLDER / name / "sweep.json").read_text())["grid"]
    folds = Folds(DATA, 2)
    return sweep(get_method(name), folds, grid, checkpoint=folder, chunk_size=1, progress=False)
