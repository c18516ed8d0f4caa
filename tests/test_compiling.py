"""The library's `jit` keeps a bounded amount of compiled code."""

import functools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tests.methods.linear import linear
from zsl_jax import Candidates, compiling, with_transduction
from zsl_jax.compiling import UNOPTIMISED, jit

MAPS = Path("/proc/self/maps")
KEPT = 3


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


def test_it_composes_and_multiplies_at_full_precision():
    square, rows = jit(lambda row: row @ row, compiler_options=UNOPTIMISED), np.eye(2, dtype="f")
    np.testing.assert_array_equal(jax.jit(jax.vmap(jax.grad(square)))(rows), 2 * rows)
    np.testing.assert_array_equal(jax.vmap(square)(rows), jnp.ones(2))
    assert "HIGHEST" in square.trace(rows).lower().as_text()


@pytest.mark.skipif(not MAPS.exists(), reason="needs Linux's list of memory maps")
def test_batches_of_ever_new_sizes_stop_adding_memory_maps(few_kept):
    plain, candidates, maps = linear(4), Candidates.of(np.eye(4)), []
    fitted = plain.replace(method=with_transduction(plain.method, "adapt"))
    for size in range(5, 5 + 3 * KEPT):
        fitted.score(np.ones((size, 4)), candidates)
        maps.append(MAPS.read_bytes().count(b"\n"))
    each = (maps[KEPT - 1] - maps[0]) / (KEPT - 1)
    assert each > 10
    assert maps[-1] - maps[KEPT - 1] < each
