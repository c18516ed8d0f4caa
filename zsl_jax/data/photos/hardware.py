"""Where a backbone runs, and how it shares the processor."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

from zsl_jax.threads import cores

_MOST_WORKERS = 16  # Past this, they would wait for Python's lock.
_TOKENS = 256  # A hint for laying out weights. Any number of tokens works.


def best_device() -> str:
    """A GPU or Apple's MPS, where there is one."""
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def use_onednn(network: Any) -> None:
    """Runs linear layers through oneDNN, which is up to twice as fast as PyTorch's default, MKL."""
    import torch

    operations = torch.ops.mkldnn
    has_both = torch.backends.mkl.is_available() and hasattr(operations, "_reorder_linear_weight")
    if not has_both or network.device.type != "cpu":
        return

    def linear(inputs: Any, weight: Any, bias: Any) -> Any:
        return operations._linear_pointwise(inputs, weight, bias, "none", [], "")

    for layer in getattr(network, "vision_model", network).modules():
        if type(layer) is torch.nn.Linear:
            weight = operations._reorder_linear_weight(layer.weight.detach(), _TOKENS)
            layer.forward = functools.partial(linear, weight=weight, bias=layer.bias)  # type: ignore[method-assign]


class _Cores:
    """Gives each photo one core.

    PyTorch's own threads meet after every operation, and spin while they wait. Beside any other
    busy process that triples the cost, whereas whole photos never wait for one another.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._allowed = threading.Lock(), 0, 1

    def workers(self) -> int:
        """How many photos to embed at once. OMP_NUM_THREADS limits it."""
        with self.one():
            return min(self._allowed, cores(), _MOST_WORKERS)

    @contextlib.contextmanager
    def one(self) -> Iterator[None]:
        """Limits PyTorch in the calling thread, and then restores the program's own setting."""
        import torch

        with self._lock:
            # A new thread inherits the latest setting, which may be another user's 1.
            current = torch.get_num_threads()
            self._allowed = self._allowed if self._users else current
            self._users += 1
            torch.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                torch.set_num_threads(self._allowed)


CORES = _Cores()
