"""Exact top-20 search of a million items for 1,000 queries, against faiss's flat index."""

import resource
import sys
from collections.abc import Callable

import jax.numpy as jnp
import numpy as np

from benchmarks.measure import Measurement, isolated, timed, timed_warm
from zsl_jax import Candidates, Fitted, get_method
from zsl_jax.methods.preprocessing import Preprocessing, Scaling
from zsl_jax.retrieval import search

_ITEMS, _QUERIES, _FEATURES, _WIDTH, _TOP = 1_000_000, 1000, 128, 128, 20
_WORKLOAD = f"Top-{_TOP} search, {_QUERIES:,} queries in {_ITEMS:,} items"


def run() -> list[Measurement]:
    """Both start from raw features and rank by cosine after a projection.

    faiss's time leaves out the projection and the building of its index. Each runs in a process
    of its own, so that peak memory is its own.
    """
    results = [isolated(_measure, contender)[0] for contender in (_ours, _faiss)]
    shared = np.mean([np.isin(*pair).mean() for pair in zip(*(r[0] for r in results), strict=True)])
    return [
        Measurement(
            _WORKLOAD,
            name,
            seconds,
            f"{shared:.2%} of hits shared; peak {peak / 1e9:.2f} GB beyond the gallery",
            compiling,
            2.0 * _ITEMS * _WIDTH * (_QUERIES + _FEATURES * (compiling is not None)),
        )
        for name, (_, seconds, compiling, peak) in zip(
            ("zsl_jax", "faiss IndexFlatIP"), results, strict=True
        )
    ]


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


def _faiss(gallery: np.ndarray, projection: np.ndarray, queries: np.ndarray) -> _Timed:
    import faiss

    index = faiss.IndexFlatIP(_WIDTH)
    for chunk in np.array_split(gallery, 100):
        embedded = chunk @ projection
        faiss.normalize_L2(embedded)
        index.add(embedded)
    (_, indices), seconds = timed(lambda: index.search(queries, _TOP))
    return indices, seconds, None
