"""A sweep whose process is killed, with no chance to tidy up."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import glob, json, os, signal, sys
from tests.synthetic import make_dataset
from tests.tuning.toy import Toy
from zsl_jax import Folds, sweep
from zsl_jax.tuning.rounds import Round

folder, deadly, fit, fitted = sys.argv[1], int(sys.argv[2]), Round.measure, []

def watched(self, indices, *rest):
    if deadly in indices and len(glob.glob("Toy.*.json", root_dir=folder)) >= 2:
        os.kill(os.getpid(), signal.SIGKILL)
    fitted.append(list(indices))
    return fit(self, indices, *rest)

Round.measure = watched
grid = {"ridge": (0.001, 0.01, 0.1, 0.3, 1, 3, 10, 30, 100, 1000)}
found = sweep(Toy(), Folds(make_dataset(noise=2)), grid, checkpoint=folder, chunk_size=2)
params = found.fitted.params["projection"].tolist()
print(json.dumps({"fitted": fitted, "trials": found.trials, "params": params}))
"""


def start(folder, deadly_point=-1):
    command = [sys.executable, "-c", SCRIPT, str(folder), str(deadly_point)]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, timeout=300)


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_sweep_repeats_no_finished_chunk_and_ends_the_same(tmp_path):
    assert start(tmp_path / "killed", deadly_point=6).returncode == -signal.SIGKILL
    chunks = (tmp_path / "killed").glob("Toy.*.json")
    finished = {int(point) for path in chunks for point in json.loads(path.read_text())}
    assert 4 <= len(finished) <= 6
    resumed, whole = (json.loads(start(tmp_path / name).stdout) for name in ("killed", "whole"))
    # The winner is refitted alone; all other fits come in chunks of two.
    swept = {point for chunk in resumed["fitted"] if len(chunk) == 2 for point in chunk}
    assert swept == set(range(10)) - finished
    assert (resumed["trials"], resumed["params"]) == (whole["trials"], whole["params"])
