import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

# The tests' arrays are small, so nearly all their time would go to optimising compiled code.
# Set in the environment, these also reach the commands that tests start.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Workers, notebooks and commands compile much the same code, so one run shares a cache.
_compiled = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", _compiled.name)
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real benchmark data, which is not part of the repository."""
    folder = os.environ.get("ZSL_JAX_DATA")
    if not folder:
        pytest.skip("set ZSL_JAX_DATA to the folder of real benchmark data")
    return Path(folder).resolve()
