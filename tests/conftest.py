import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

pytest_plugins = ["tests.remaining"]

# The tests' arrays are small, so nearly all their time would go to optimising compiled code.
# Set in the environment, these also reach the commands that tests start.
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
os.environ.setdefault(
    "XLA_FLAGS",
    "--xla_backend_extra_options=xla_cpu_disable_new_fusion_emitters "
    "--xla_cpu_parallel_codegen_split_count=1",
)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Workers, notebooks and commands compile much the same code, so one run shares a cache.
_compiled = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", _compiled.name)
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
# The notes of outputs and of backbones' folders must not reach the user's own.
_notes = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
os.environ["XDG_DATA_HOME"] = _notes.name

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real benchmark data, which is not part of the repository."""
    folder = os.environ.get("ZSL_JAX_DATA")
    if not folder:
        pytest.skip("set ZSL_JAX_DATA to the folder of real benchmark data")
    return Path(folder).resolve()


@pytest.fixture(autouse=True, scope="session")
def no_hub():
    """Searching would otherwise look up the made-up backbones, and fetch a sentence encoder."""
    from zsl_jax.search.queries import meaning
    from zsl_jax.words import encoders

    def is_folder(name):
        return name.startswith("folder:") or Path(name).is_dir()

    real = encoders.has_text_tower
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoders, "has_text_tower", lambda name: is_folder(name) and real(name))
        patch.setattr(encoders, "find_spec", lambda _: True)  # Those need no extra either.
        patch.setattr(meaning, "find_spec", lambda _: None)
        yield


@pytest.fixture(scope="module")
def phrases():
    """Stands in for a text tower that knows in which direction each attribute moves a sample."""
    from zsl_jax.words import grounding

    known = {}  # A tower does not change with the samples at hand.

    def directions(data, subject):
        features, values = np.asarray(data.features), data.attributes[data.labels]
        found = np.linalg.lstsq(values - values.mean(0), features - features.mean(0))[0]
        found = known.setdefault(found.shape, found)
        return found, np.arange(len(found), dtype=np.int32)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grounding, "attribute_phrases", directions)
        yield
