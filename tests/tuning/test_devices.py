"""The same sweep on one device, on four, and in two processes."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from zsl_jax import InputError
from zsl_jax.tuning.devices import join_rows


def start(*arguments, devices=1):
    return subprocess.Popen(
        [sys.executable, "-m", "tests.tuning.worker", *arguments],
        env=os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices)},
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        text=True,
    )


def finish(*processes):
    try:
        outputs = [process.communicate(timeout=400)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert not any(process.returncode for process in processes)
    return [json.loads(output.splitlines()[-1]) for output in outputs]


@pytest.fixture(scope="module")
def alone():
    return finish(start())[0]


def assert_same(found, alone):
    for name in ("toy", "szsc"):
        assert found[name]["winner"] == alone[name]["winner"]
        np.testing.assert_allclose(found[name]["table"], alone[name]["table"], atol=1e-3)
        np.testing.assert_allclose(found[name]["scores"], alone[name]["scores"], atol=1e-3)


def test_four_devices_and_a_grid_that_does_not_divide(alone):
    (found,) = finish(start(devices=4))
    assert found["devices"] == 4
    assert_same(found, alone)


def test_two_processes_with_unequal_memory(alone):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    for found in finish(start(address, "0"), start(address, "1")):
        assert found["devices"] == 2
        assert_same(found, alone)


def test_a_point_that_no_process_measured_is_an_error():
    with pytest.raises(InputError, match="grid point 1 0 times"):
        join_rows({0: np.ones(2), 2: np.ones(2)}, (3, 2))
