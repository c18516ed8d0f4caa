"""The library's `jit` keeps a bounded amount of compiled code."""

import functools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tests.methods.linear import linear
from zsl_jax import Candidates, compiling, with_transduction
from zsl_jax.compiling import UNOPTIMISED, jit, unoptimised
from zsl_jax.threads import run_all

MAPS = Path("/proc/self/maps")
KEPT = 3
FILL_THE_CACHE = """
import os, zsl_jax.files
zsl_jax.files._CACHE_BYTES = 15_000
os.environ.update(zsl_jax.files.cache_settings())
import jax, numpy
for size in range(20):
    jax.jit(jax.numpy.sin)(numpy.ones(size + 1))
"""


@pytest.fixture
def few_kept(monkeypatch):
    assert compiling._copy.cache_info().maxsize == compiling.MOST_KEPT
    monkeypatch.setattr(compiling, "_copy", functools.lru_cache(KEPT)(compiling._copy.__wrapped__))


def counted(**options):
    """A jitted function, and the lengths for which it was traced."""
    traced = []

    @jit(**options)
    def scaled(values, factor=1):
        traced.append(len(values))
        return values * factor

    return scaled, traced


def test_the_least_recently_used_shape_is_dropped(few_kept):
    scaled, traced = counted()
    for size in (1, 2, 3, 1, 4, 1, 3, 2):
        scaled(np.ones(size, "f"))
    assert traced == [1, 2, 3, 4, 2]


@pytest.mark.parametrize("options", [{"static_argnames": "factor"}, {"static_argnums": (1,)}])
def test_static_values_count_as_shapes_do(few_kept, options):
    scaled, traced = counted(**options)
    factors = [1, 2, 3, 3, 4, 1]
    assert [scaled(np.ones(1, "f"), factor).item() for factor in factors] == factors
    assert len(traced) == 5


def test_threads_share_one_compilation():
    scaled, traced = counted()
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda factor: scaled(np.ones(1, "f"), factor).item(), range(16))
    assert list(found) == list(range(16)) and traced == [1]


def test_unoptimised_reaches_threads_and_ends_with_its_job(monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "cpu")
    scaled, traced = counted()
    with unoptimised():
        scaled(np.ones(1, "f"))
        assert all(run_all(scaled, [np.ones(1, "f")] * 4)) and traced == [1]
    scaled(np.ones(1, "f"))
    assert traced == [1, 1]


def test_partial_keeps_to_the_bound_and_shares_code_among_values(few_kept):
    scaled, traced = counted()
    twice, thrice = (scaled.partial(np.full(1, factor, "f")) for factor in (2, 3))
    assert twice(np.ones(1, "f")) == 2 and thrice(np.ones(1, "f")) == 3 and len(traced) == 1
    for size in (2, 3, 4, 1):
        twice(np.ones(size, "f"))
    assert len(traced) == 5


@pytest.mark.skipif(sys.platform != "linux", reason="needs XDG_CACHE_HOME")
def test_the_cache_on_disk_keeps_to_its_bound(tmp_path, pytestconfig):
    settings = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "JAX_COMPILATION_CACHE_DIR": ""}
    command = sys.executable, "-c", FILL_THE_CACHE
    subprocess.run(command, env=settings, cwd=pytestconfig.rootpath, check=True)
    sizes = [file.stat().st_size for file in tmp_path.glob("zsl_jax/*/*-cache")]
    assert 1 < len(sizes) < 20 and sum(sizes) <= 15_000


def test_it_composes_and_multiplies_at_full_precision():
    square, rows = jit(lambda row: row @ row, compiler_options=UNOPTIMISED), np.eye(2, dtype="f")
    np.testing.assert_array_equal(jax.jit(jax.vmap(jax.grad(square)))(rows), 2 * rows)
    np.testing.assert_array_equal(jax.vmap(square)(rows), jnp.ones(2))
    assert "HIGHEST" in square.trace(rows).lower().as_text()


@pytest.mark.skipif(not MAPS.exists(), reason="needs Linux's list of memory maps")
@pytest.mark.skipif(jax.default_backend() != "cpu", reason="only a CPU maps its compiled code")
def test_batches_of_ever_new_sizes_stop_adding_memory_maps(few_kept):
    plain, candidates, maps = linear(4), Candidates.of(np.eye(4)), []
    fitted = plain.replace(method=with_transduction(plain.method, "adapt"))
    for size in range(5, 5 + 3 * KEPT):
        fitted.score(np.ones((size, 4)), candidates)
        maps.append(MAPS.read_bytes().count(b"\n"))
    each = (maps[KEPT - 1] - maps[0]) / (KEPT - 1)
    assert each > 10
    assert maps[-1] - maps[KEPT - 1] < each
