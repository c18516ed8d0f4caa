"""Two processes of one launcher on loopback, which are late, slow, failing or cancelled."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import jax
import pytest

from experiments.harness.processes import connect
from tests.experiments.paced_launcher import LIMIT, LONGER

ROOT = Path(__file__).parents[2]
PATIENCE = 60  # Seconds, of which a passing test needs a few.


@pytest.fixture
def pair(tmp_path):
    """Two processes that have done their imports, and wait for a line to start."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = sys.executable, "-m", "tests.experiments.paced_launcher", f"--workdir={tmp_path}"
    flags = f"{os.environ['XLA_FLAGS']} --xla_cpu_collective_timeout_seconds={LIMIT}"
    processes = [
        subprocess.Popen(
            [*command, f"--coordinator={address}", "--num_processes=2", f"--process_id={number}"],
            cwd=ROOT,
            env=os.environ | {"JAX_PLATFORMS": "cpu", "XLA_FLAGS": flags},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for number in range(2)
    ]
    try:
        for process in processes:
            await_line(process, "ready")
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def tell(process, *orders):
    print(*orders, sep="\n", file=process.stdin, flush=True)


def await_line(process, line):
    assert f"{line}\n" in process.stdout  # Reads no further than that line.


def end_input(process):
    process.stdin.close()
    process.stdin = None


def test_a_late_process_is_awaited_and_process_0_may_work_on_alone(pair, tmp_path):
    first, second = pair
    tell(first, "start", "add", "sleep", "add", "sleep")
    time.sleep(2 * LONGER)  # JAX retries for some seconds past its limit.
    tell(second, "start", "sleep", "add", "add")
    for process in pair:
        end_input(process)
    for process in pair:
        assert process.communicate(timeout=PATIENCE)[0].splitlines().count("2.0") == 2
        assert process.returncode == 0
    assert (tmp_path / "done-0").exists()


def test_sigterm_ends_a_process_at_work_and_one_that_waits(pair):
    tell(pair[0], "start")
    tell(pair[1], "start", "add")
    for process in pair:
        await_line(process, "connected")
    for process in reversed(pair):
        process.terminate()
        assert process.wait(PATIENCE) == -signal.SIGTERM


def test_no_process_waits_for_one_that_failed(pair):
    tell(pair[0], "start", "add")
    tell(pair[1], "start", "fail")
    assert all(process.wait(PATIENCE) for process in pair)


def test_a_launcher_of_one_process_refuses_a_coordinator(tmp_path):
    flags = "--coordinator=127.0.0.1:1", "--num_processes=2", "--process_id=1"
    command = sys.executable, "-m", "experiments.gradients", f"--workdir={tmp_path}", *flags
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode and "runs as one process" in done.stderr


@pytest.mark.parametrize(("tasks", "detection"), [("2", "deactivate"), ("8", None)])
def test_under_slurm_one_process_a_machine_keeps_all_its_devices(monkeypatch, tasks, detection):
    calls = []
    monkeypatch.setenv("SLURM_STEP_NUM_NODES", "2")
    monkeypatch.setenv("SLURM_NTASKS", tasks)
    monkeypatch.setattr(jax.distributed, "initialize", lambda *_, **options: calls.append(options))
    connect("127.0.0.1:1", int(tasks), 0)
    assert [call["cluster_detection_method"] for call in calls] == [detection]
