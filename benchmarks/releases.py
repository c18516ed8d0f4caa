"""Running a workload with this checkout's code, and with 0.2.0's."""

import contextlib
import io
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from benchmarks.measure import isolated
from zsl_jax import InputError

T = TypeVar("T")

_ROOT = Path(__file__).parents[1]
_EARLIER = "393b35fd69a2f2ee3901df45d389881a9b9e4e55"


class Spent(NamedTuple):
    """By a whole process."""

    seconds: float
    cpu_seconds: float


class Release(NamedTuple):
    """Some code, and a scratch folder that holds its files and its compilation cache."""

    name: str
    code: Path
    scratch: Path

    def call(self, function: Callable[..., T], *arguments: Any) -> tuple[T, str]:
        """As `isolated`. The function's module may import only what 0.2.0 has."""
        sys.path.insert(0, str(self.code))  # A new process inherits it.
        try:
            return isolated(function, *arguments)
        finally:
            sys.path.pop(0)

    def command(self, *words: object, cold: bool = False) -> Spent:
        """Runs `python -m` with these words. A `cold` run has an empty compilation cache."""
        cache = tempfile.mkdtemp(dir=self.scratch) if cold else str(self.scratch / "compiled")
        settings = {"PYTHONPATH": str(self.code), "JAX_COMPILATION_CACHE_DIR": cache}
        # The first run leaves bytecode for the others, as installing does.
        bytecode = str(self.scratch.parent / "bytecode")
        settings |= {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
        before, start = _cpu_of_children(), time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", *map(str, words)],
            cwd=self.scratch,
            env=os.environ | settings,
            check=True,
            capture_output=True,
        )
        return Spent(time.perf_counter() - start, _cpu_of_children() - before)


@contextlib.contextmanager
def both_releases() -> Iterator[tuple[Release, Release]]:
    """This checkout, and then 0.2.0 from its history."""
    command = ["git", "archive", _EARLIER, "zsl_jax", "experiments"]
    archive = subprocess.run(command, cwd=_ROOT, capture_output=True)
    if archive.returncode:
        raise InputError("0.2.0 is taken from git. Run this in a clone with its history.")
    with tempfile.TemporaryDirectory() as folder:
        code, ours, theirs = (Path(tempfile.mkdtemp(dir=folder)) for _ in range(3))
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(code, filter="data")
        yield Release("zsl_jax", _ROOT, ours), Release("0.2.0", code, theirs)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
