"""Exact top-k search of a gallery of any size, a chunk at a time."""

import functools
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zsl_jax.compiling import jit
from zsl_jax.core.candidates import Candidates
from zsl_jax.core.fitted import Fitted
from zsl_jax.core.method import trainer
from zsl_jax.core.wrappers.wrapper import scores_by_embeddings
from zsl_jax.errors import InputError
from zsl_jax.sizes import round_up
from zsl_jax.threads import num_threads, run_all

_CHUNK_VALUES = 1 << 22  # of a chunk's scores, and of its features
_MOST_QUERIES = 1024
_MOST_BLOCK = 16
_MOST_CHUNKS = 64  # of a stretch, which an interrupt waits for
MAX_GALLERY = 2**31 - _CHUNK_VALUES

_Items = tuple[np.ndarray, np.ndarray]  # indices and scores, a row a query


class _Blocks(NamedTuple):
    """Each query's best blocks of consecutive items, best first.

    The top k items lie in the k blocks with the highest peaks, so only peaks need sorting.
    """

    numbers: Array  # [queries, top]
    peaks: Array  # [queries, top]
    scores: Array  # [queries, top, block]


def search(
    fitted: Fitted, gallery: Any, queries: Candidates, top: int = 20
) -> tuple[np.ndarray, np.ndarray]:
    """Finds each query's best items in a gallery, exactly.

    Memory does not grow with the gallery. Of tied items the earlier comes first.

    Args:
        fitted: any method that scores each sample by itself.
        gallery: [items, d] raw features, which may be memory-mapped.
        queries: raw candidates with [q, k] attributes, such as those of `query_candidates`.
        top: how many items to return.

    Returns:
        The gallery's rows and their scores, both [q, min(top, items)] and best first.
    """
    causes = {
        "The gallery is empty: there is nothing to search.": not len(gallery),
        f"The gallery is past the limit of {MAX_GALLERY:,} items.": len(gallery) > MAX_GALLERY,
        f"top must be at least 1, not {top}.": top < 1,
        "A transductive method cannot search. Use the method that it wraps.": (
            fitted.method.transductive
        ),
    }
    for cause, applies in causes.items():
        if applies:
            raise InputError(cause)
    fitted.check(gallery, queries)
    fitted, top = jax.device_put(fitted), min(top, len(gallery))
    found = [
        _scan(fitted, gallery, jax.tree.map(lambda x, i=i: x[i : i + _MOST_QUERIES], queries), top)
        for i in range(0, len(queries.valid), _MOST_QUERIES)
    ]
    indices, scores = map(np.concatenate, zip(*found, strict=True))
    return indices, scores


def _scan(fitted: Fitted, gallery: Any, queries: Candidates, top: int) -> _Items:
    count, dtype = len(queries.valid), fitted.preprocessing.typical.dtype
    # Small galleries are padded to a power of two, so that few shapes are compiled.
    padded = 1 << (len(gallery) - 1).bit_length()
    size = min(padded, _CHUNK_VALUES // max(count, gallery.shape[1], 256))
    block = int(np.clip(size // (8 * top), 1, _MOST_BLOCK))
    size = round_up(size, block)
    embedded = _embed(fitted, queries)

    def best_of(starts: range) -> _Items:
        # Placeholders are numbered past every real block, so they lose even a tie at −inf.
        numbers = np.full((count, top), math.ceil(len(gallery) / block), np.int32)
        scores = np.full((count, top, block), -np.inf, dtype)
        best = _Blocks(*jax.device_put((numbers, scores[..., 0], scores)))
        for start in starts:
            chunk, filled = _read(gallery, start, size, dtype), min(size, len(gallery) - start)
            # Waiting for the last chunk keeps unread ones from piling up in memory.
            best = _absorb(jax.block_until_ready(best), fitted, embedded, chunk, start, filled)
        numbers, _, scores = jax.device_get(best)
        indices = numbers[..., None].astype(np.int64) * block + np.arange(block)
        return _leading(top, (indices.reshape(count, -1), scores.reshape(count, -1)))

    # Selecting uses one core, so stretches of the gallery are searched side by side.
    starts = range(0, len(gallery), size)
    length = min(_MOST_CHUNKS, math.ceil(len(starts) / num_threads()))
    stretches = [starts[first : first + length] for first in range(0, len(starts), length)]
    found = run_all(best_of, stretches)
    indices, scores = functools.reduce(functools.partial(_leading, top), found)
    valid = np.asarray(queries.valid)[:, None]
    return np.where(valid, indices, np.arange(top)), np.where(valid, scores, -np.inf)


def _read(gallery: Any, start: int, size: int, dtype: np.dtype) -> np.ndarray:
    chunk = np.asarray(gallery[start : start + size], dtype)
    if not (finite := np.isfinite(chunk)).all():
        raise InputError(
            f"The gallery's row {start + np.argwhere(~finite)[0, 0]} holds NaN or infinity. "
            "Mend or drop that item."
        )
    if len(chunk) == size:
        return chunk
    # Copies of the last item leave its block's peak as it is.
    return np.pad(chunk, ((0, size - len(chunk)), (0, 0)), "edge")


def _leading(top: int, *parts: _Items) -> _Items:
    indices, scores = map(np.hstack, zip(*parts, strict=True))
    order = np.lexsort((indices, -scores))[:, :top]
    return np.take_along_axis(indices, order, 1), np.take_along_axis(scores, order, 1)


@jit
def _embed(fitted: Fitted, queries: Candidates) -> Array | Candidates:
    """The queries' embeddings, unless the method scores in a way of its own."""
    method, prepared = fitted.method, fitted.preprocessing.candidates(queries)
    plain = scores_by_embeddings(method) and not trainer(method)
    return method.embed_candidates(fitted.params, prepared) if plain else prepared


@jit(donate_argnums=0)
def _absorb(
    best: _Blocks,
    fitted: Fitted,
    queries: Array | Candidates,
    chunk: Array,
    start: int,
    filled: int,
) -> _Blocks:
    method, features = fitted.method, fitted.preprocessing.samples(chunk)
    if isinstance(queries, Candidates):
        scores = method.score(fitted.params, features, queries)
    else:
        scores = method.compare(method.embed_samples(fitted.params, features), queries)
    count, top, block = best.scores.shape
    real = (jnp.arange(len(chunk)) < filled).reshape(-1, block)
    scores = scores.reshape(-1, block, count)
    peaks = jnp.where(real[:, :1], scores.max(axis=1), -jnp.inf)
    peaks, places = jax.lax.top_k(jnp.concatenate([best.peaks, peaks.T], axis=1), top)
    is_new, query = places >= top, jnp.arange(count)[:, None]
    old, new = jnp.minimum(places, top - 1), jnp.maximum(places - top, 0)
    new_scores = jnp.where(real[new], scores[new, :, query], -jnp.inf)
    return _Blocks(
        jnp.where(is_new, start // block + new, best.numbers[query, old]).astype(jnp.int32),
        peaks,
        jnp.where(is_new[..., None], new_scores, best.scores[query, old]),
    )
