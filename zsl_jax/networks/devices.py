"""How a network is best run on its device: by how many threads, in what batches and precision."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from zsl_jax.threads import cores

_MOST_WORKERS = 16  # Past this, they would wait for Python's lock.
_MOST_DECODERS = 14  # The thread that feeds an accelerator needs that lock too.
_BATCH = 128
_SMALL = 1_000_000  # With fewer weights, converting to bfloat16 costs more than it saves.
_SETTING_THREADS = threading.Lock()
_own_threads: list[int] = []  # The program's setting, once for each photo that is under way.


class Plan(NamedTuple):
    """The attributes of a `Backbone` that depend on its device."""

    workers: int
    batch: int
    bfloat16: bool


def best_device() -> Any:
    """PyTorch's accelerator, or else the CPU."""
    import torch

    return torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu"


def plan_for(device_type: str, num_weights: int) -> Plan:
    """The plan for a network of this size on "cpu", "cuda" or another kind of device."""
    bfloat16 = num_weights > _SMALL and _has_bfloat16(device_type)
    if device_type != "cpu":
        return Plan(min(cores(), _MOST_DECODERS), _BATCH, bfloat16)
    # A CPU gains nothing from batches, and alone no picture's rounding depends on others.
    with one_core() as allowed:  # OMP_NUM_THREADS limits it.
        return Plan(min(allowed, cores(), _MOST_WORKERS), 1, bfloat16)


def _has_bfloat16(device_type: str) -> bool:
    """Whether the hardware has it. An emulation, as on a T4, is slower than float32."""
    import torch

    if device_type != "cpu":
        return device_type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    # An older PyTorch cannot tell.
    capabilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(capabilities.get("avx512_bf16")) and torch.backends.mkldnn.is_available()


@contextlib.contextmanager
def one_core() -> Iterator[int]:
    """Limits PyTorch in the calling thread. Yields the program's own setting, and restores it.

    PyTorch's own threads meet after every operation, and spin while they wait. Beside any other
    busy process that triples the cost, whereas whole photos never wait for one another.
    """
    import torch

    with _SETTING_THREADS:
        # A new thread inherits the latest setting, which may be another photo's 1.
        current = torch.get_num_threads()
        _own_threads.append(_own_threads[0] if _own_threads else current)
        torch.set_num_threads(1)
    try:
        yield _own_threads[0]
    finally:
        with _SETTING_THREADS:
            torch.set_num_threads(_own_threads.pop())
