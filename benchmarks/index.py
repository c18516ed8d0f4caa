"""One query on a stored index of a million items, against faiss's flat index in memory."""

import functools
import statistics
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

import zsl_jax
from benchmarks.measure import Measurement, real_data

_ITEMS, _BLOCK, _TOP = 1_000_000, 50_000, 20
_QUERIES = "red crown", "yellow belly, black wings, not red crown", "red bird, hooked beak"


def run() -> list[Measurement]:
    """The items are noisy copies of cub-dinov2's. faiss ranks the same features by one vector."""
    import faiss

    data, random = real_data("cub-dinov2"), np.random.default_rng(0)
    model, real = zsl_jax.fit(data, subject="bird", progress=False), np.asarray(data.features)
    peer, measurements = faiss.IndexFlatIP(real.shape[1]), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "gallery.npy")
        gallery = np.lib.format.open_memmap(path, "w+", "f4", (_ITEMS, real.shape[1]))
        for start in range(0, _ITEMS, _BLOCK):
            block = random.choice(real, _BLOCK).astype("f4")
            block += 0.1 * block.std() * random.standard_normal(block.shape, "f4")
            gallery[start : start + _BLOCK] = block
            peer.add(block)
        index = model.index(path, Path(folder, "index"))
        for query in _QUERIES:
            calls: dict[str, Callable[[], object]] = {
                "zsl_jax": functools.partial(model.search, index, query, _TOP),
                "faiss IndexFlatIP": functools.partial(peer.search, block[:1], _TOP),
            }
            for name, call in calls.items():
                seconds = statistics.median(timeit.repeat(call, number=1, repeat=7))
                measurements.append(Measurement(f"Top {_TOP} for {query!r}", name, seconds))
    return measurements
