"""Exact top-20 search of a million items for 1,000 queries, against faiss's flat index."""

import functools
import resource
import sys
from collections.abc import Callable

import jax.numpy as jnp
import numpy as np

from benchmarks.measure import Measurement, isolated, timed, timed_warm
from zsl_jax import Candidates, Fitted, get_method
from zsl_jax.core.preprocessing import Preprocessing, Scaling
from zsl_jax.retrieval import search

_ITEMS, _QUERIES, _FEATURES, _WIDTH, _TOP = 1_000_000, 1000, 128, 128, 20
_WORKLOAD = f"Top-{_TOP} search, {_QUERIES:,} queries in {_ITEMS:,} items"


def run() -> list[Measurement]:
    """All rank by cosine after a projection. Each has its own process, for its own peak memory."""
    contenders = {
        "zsl_jax, from raw features": _ours,
        "faiss IndexFlatIP, from raw features": functools.partial(_faiss, built=False),
        "faiss IndexFlatIP, index already built": functools.partial(_faiss, built=True),
    }
    results = {name: isolated(_measure, each)[0] for name, each in contenders.items()}
    ours, measurements = next(iter(results.values()))[0], []
    for name, (indices, seconds, compiling, peak) in results.items():
        shared = np.mean([np.isin(*pair).mean() for pair in zip(ours, indices, strict=True)])
        quality = f"{shared:.2%} of hits shared; peak {peak / 1e9:.2f} GB beyond the gallery"
        flops = 2.0 * _ITEMS * _WIDTH * (_QUERIES + _FEATURES * ("raw" in name))
        measurements.append(Measurement(_WORKLOAD, name, seconds, quality, compiling, flops))
    return measurements


_Timed = tuple[np.ndarray, float, float | None]


def _measure(contender: Callable[..., _Timed]) -> tuple[np.ndarray, float, float | None, int]:
    random = np.random.default_rng(0)
    shapes = (_ITEMS, _FEATURES), (_FEATURES, _WIDTH), (_QUERIES, _WIDTH)
    gallery, projection, queries = (random.standard_normal(shape, np.float32) for shape in shapes)
    result = contender(gallery, projection, queries)
    unit = 1 if sys.platform == "darwin" else 1024
    return *result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit - gallery.nbytes


def _ours(gallery: np.ndarray, projection: np.ndarray, queries: np.ndarray) -> _Timed:
    def unchanged(width: int) -> Scaling:
        return Scaling(shift=jnp.zeros(width, "float32"), scale=jnp.ones((), "float32"))

    preprocessing = Preprocessing(
        features=unchanged(_FEATURES), attributes=unchanged(_WIDTH), typical=unchanged(_WIDTH).shift
    )
    params = {"projection": jnp.asarray(projection)}
    fitted = Fitted(method=get_method("nov"), params=params, preprocessing=preprocessing)
    candidates = Candidates.of(queries)
    compiling = timed_warm(lambda: search(fitted, gallery[:20_000], candidates, _TOP))[2]
    (indices, _), seconds = timed(lambda: search(fitted, gallery, candidates, _TOP))
    return indices, seconds, compiling


def _faiss(gallery: np.ndarray, projection: np.ndarray, queries: np.ndarray, built: bool) -> _Timed:
    import faiss

    index = faiss.IndexFlatIP(_WIDTH)

    def build() -> None:
        embedded = gallery @ projection
        faiss.normalize_L2(embedded)
        index.add(embedded)

    _, building = timed(build)
    (_, indices), seconds = timed(lambda: index.search(queries, _TOP))
    return indices, seconds + (0 if built else building), None
