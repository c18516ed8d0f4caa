"""The other tests switch XLA's optimisations off. This one runs with them on, as users do."""

import os
import subprocess
import sys

import numpy as np

import zsl_jax as zsl
from tests.synthetic import make_dataset, unseen_task

SWITCHES = "JAX_DISABLE_MOST_OPTIMIZATIONS", "XLA_FLAGS", "JAX_COMPILATION_CACHE_DIR"
SAVE_ANSWERS = f"import sys, numpy, {__name__} as own; numpy.save(sys.argv[1], own.answers())"


def answers():
    """The scores and confidences of SZSC after a vmapped sweep."""
    data, method = make_dataset(), zsl.get_method("szsc")
    grid = {name: values[:1] for name, values in method.default_grid().items()}
    grid |= {"latent_size": (8,), "residual_size": (6,), "residual_mix": (0.5,)}
    grid |= {"latent_weight": (1.0,), "attribute_ridge": (0.1, 1000.0)}
    fitted = zsl.sweep(method, zsl.Folds(data), grid, progress=False).fitted
    features, _, candidates = unseen_task(data)
    confidence = fitted.decide(features, candidates).confidences["confidence"]
    return np.column_stack([fitted.score(features, candidates), confidence])


def test_optimised_code_gives_the_same_answers(tmp_path, pytestconfig):
    settings = {name: value for name, value in os.environ.items() if name not in SWITCHES}
    command = sys.executable, "-c", SAVE_ANSWERS, tmp_path / "answers.npy"
    subprocess.run(command, env=settings, cwd=pytestconfig.rootpath, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "answers.npy"), answers(), atol=0.02)
