"""Checkpoints that every release must resume, each beside the values of its trials.

Release 0.3.0 wrote them, so they never change.
"""

from pathlib import Path

from tests.tuning.format1 import DATA
from zsl_jax import Folds, get_method, sweep

FOLDER = Path(__file__).parent
GRIDS = {"eszsl": {"feature_ridge": (0.1, 1.0)}}


def run(name, folder):
    options = {"checkpoint": folder, "chunk_size": 1, "progress": False}
    trials = sweep(get_method(name), Folds(DATA, 2), GRIDS[name], **options).trials
    return [{key: list(own) for key, own in trial.fold_metrics.items()} for trial in trials]
