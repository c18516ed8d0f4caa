"""Joining the other processes of a run, and leaving with them."""

import contextlib
import os
from collections.abc import Iterator

import jax

from zsl_jax.tuning.devices import wait_for_processes

_ARRIVAL_SECONDS = 30 * 60
# Processes that succeed leave together, so this is how long the others outlive one that fails.
_DEPARTURE_SECONDS = 60


@contextlib.contextmanager
def joined(coordinator: str, processes: int, process: int) -> Iterator[None]:
    """Connects, and after the block stays for as long as any other process has work left."""
    connect(coordinator, processes, process)
    yield
    wait_for_processes()
    jax.distributed.shutdown()


def connect(coordinator: str, processes: int, process: int) -> None:
    """Joins the other processes. One that has a machine to itself gets all its accelerators."""
    # Left to detect Slurm, JAX gives each process one GPU.
    tasks, machines = os.environ.get("SLURM_NTASKS"), os.environ.get("SLURM_STEP_NUM_NODES")
    detection = "deactivate" if tasks and tasks == machines else None
    # This service would catch SIGTERM, and leave the process running.
    jax.config.update("jax_enable_preemption_service", False)
    jax.distributed.initialize(
        coordinator,
        processes,
        process,
        cluster_detection_method=detection,
        initialization_timeout=_ARRIVAL_SECONDS,
        shutdown_timeout_seconds=_DEPARTURE_SECONDS,
    )
    jax.devices()  # The processes list their devices to each other, and allow only minutes for it.
