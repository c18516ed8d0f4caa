"""A launcher that obeys lines on its input, with JAX's waits cut from minutes to seconds.

The first line starts it. Then each is "add", "sleep" or "fail", and the input's end ends the run.
"""

import sys
import time

import jax
import numpy as np

from experiments.harness.launch import launch
from zsl_jax import InputError
from zsl_jax.tuning.devices import sum_over_processes

LIMIT = 3  # Seconds, for a collective and for leaving.
LONGER = LIMIT + 2

_initialize = jax.distributed.initialize


def initialize_impatiently(address, *arguments, initialization_timeout=300, **options):
    options["shutdown_timeout_seconds"] = LIMIT
    options["initialization_timeout"] = initialization_timeout // 150
    _initialize(address, *arguments, coordinator_bind_address=address, **options)


def run(config, workdir):
    print("connected", flush=True)
    for order in map(str.strip, sys.stdin):
        if order == "add":
            print(sum_over_processes(np.ones(1))[0], flush=True)
        elif order == "sleep":
            time.sleep(LONGER)
        else:
            raise InputError("It was told to fail.")
    (workdir / f"done-{jax.process_index()}").touch()


if __name__ == "__main__":
    jax.distributed.initialize = initialize_impatiently
    print("ready", flush=True)
    sys.stdin.readline()
    launch(run, "szsc", lambda config: None)
