"""Running a workload with this checkout's code, and with release 1's."""

import compileall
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
_RELEASE_1 = "656b7b5063fc7f1a5e0dc6b58bc13c622dfa831b"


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
        """As `isolated`. The function's module may import only what release 1 has."""
        sys.path.insert(0, str(self.code))  # A new process inherits it.
        try:
            return isolated(function, *arguments)
        finally:
            sys.path.pop(0)

    def command(self, *words: object, cold: bool = False) -> Spent:
        """Runs `python -m` with these words. A `cold` run has an empty compilation cache."""
        cache = tempfile.mkdtemp(dir=self.scratch) if cold else str(self.scratch / "compiled")
        settings = {"PYTHONPATH": str(self.code), "JAX_COMPILATION_CACHE_DIR": cache}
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
    """This checkout, and then release 1 from its history."""
    command = ["git", "archive", _RELEASE_1, "zsl_jax", "experiments"]
    archive = subprocess.run(command, cwd=_ROOT, capture_output=True)
    if archive.returncode:
        raise InputError("Release 1 is taken from git. Run this in a clone with its history.")
    with tempfile.TemporaryDirectory() as folder:
        code, ours, theirs = (Path(tempfile.mkdtemp(dir=folder)) for _ in range(3))
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(code, filter="data")
        for source in (code, _ROOT / "zsl_jax", _ROOT / "experiments"):
            compileall.compile_dir(source, quiet=1)  # As installing does.
        yield Release("zsl_jax", _ROOT, ours), Release("release 1", code, theirs)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
