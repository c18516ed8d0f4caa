"""From a model, a gallery and a query to hits."""

import contextlib
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from zsl_jax import retrieval
from zsl_jax.data.rows import Matrix, Rows
from zsl_jax.errors import InputError
from zsl_jax.methods.grounded import Grounded
from zsl_jax.model import indexing
from zsl_jax.model.hits import Hits
from zsl_jax.model.inputs import Reader
from zsl_jax.model.matches import Matches, all_classes, class_words
from zsl_jax.retrieval.index import Index, is_index
from zsl_jax.words import encoders
from zsl_jax.words.queries import meaning
from zsl_jax.words.queries.query import Query
from zsl_jax.words.queries.reading import QueryReader
from zsl_jax.words.queries.terms import Reading

if TYPE_CHECKING:
    from zsl_jax.model.model import Model

# These compare whole signatures, and so cannot rank by a few attributes themselves.
_CLASSIFIERS = "prototypes", "gfzsl", "spreads", "+text_alone"


class _Gallery(NamedTuple):
    features: Matrix
    log_odds: Callable[[np.ndarray], np.ndarray]  # of some attributes, for every item
    describe: Callable[[np.ndarray], list[tuple[str, str, Any]]]  # ids, classes and pictures


def search(model: "Model", read: Reader, source: Any, query: str, top: int) -> Hits:
    """The query is read first, since the gallery may take long."""
    if top < 1:
        raise InputError(f"top must be at least 1, not {top}.")
    reading = _reader(model)(query)
    gallery = _gallery(model, read, source)
    logs = Matches(model, gallery.features, gallery.log_odds).log_probabilities(reading)
    if plain := _for_own_method(model, reading):
        rows, scores = _by_own_method(model, gallery, plain, top)
    else:
        least = np.partition(logs, -min(top, len(logs)))[-min(top, len(logs))]
        rows = np.flatnonzero(logs >= least)
        rows = rows[np.argsort(-logs[rows], kind="stable")[:top]]
        scores = np.exp(logs[rows])
    names = model.table.attribute_names
    traits = [term for term in reading.terms if term.kind in ("attributes", "measurement")]
    present, negated = (
        tuple(names[index] for term in traits if term.negated == side for index in term.among)
        for side in (False, True)
    )
    ids, classes, pictures = zip(*gallery.describe(rows), strict=True)
    found = rows, ids, scores, classes, pictures, reading.phrases
    return Hits(
        query, present, negated, reading.ignored, *found, np.exp(logs[rows]), reading.respelt
    )


def _reader(model: "Model") -> QueryReader:
    assert model.searcher is not None

    @functools.cache
    def has_tower() -> bool:
        with contextlib.suppress(InputError):  # Without its extra or its files, it is not there.
            return encoders.tower_of(model.backbone) is not None
        return False

    return QueryReader(
        model.table.attribute_names,
        model.table.legend,
        model.searcher.learnt,
        class_words(all_classes(model)),
        model.subject,
        has_tower,
        meaning.nearest_words,
    )


def _for_own_method(model: "Model", reading: Reading) -> Query | None:
    """The query, if it only lists attributes and the model's method can rank by those."""
    if getattr(model.method, "name", "") in _CLASSIFIERS or any(
        len(c) > 1 for c in reading.clauses
    ):
        return None
    if not all(term.kind == "attributes" and len(term.among) == 1 for term in reading.terms):
        return None
    present, negated = (
        tuple(term.among[0] for term in reading.terms if term.negated == side)
        for side in (False, True)
    )
    return Query(present, negated, ())


def _by_own_method(
    model: "Model", gallery: _Gallery, query: Query, top: int
) -> tuple[np.ndarray, np.ndarray]:
    seen = model.table.attributes[model.table.seen]
    if isinstance(model.method, Grounded):  # It has read no values.
        seen = np.eye(1, seen.shape[1])
    wanted = retrieval.query_candidates([query], seen)
    text = (0, 0), (0, len(model.fitted.preprocessing.typical) - seen.shape[1])
    wanted = wanted.replace(
        attributes=np.pad(wanted.attributes, text), known=np.pad(wanted.known, text)
    )
    fitted = model.fitted.replace(method=model.method)
    (rows,), (scores,) = retrieval.search(fitted, gallery.features, wanted, top)
    return rows, scores


def _gallery(model: "Model", read: Reader, source: Any) -> _Gallery:
    if isinstance(source, Index) or is_index(source):
        index = indexing.checked(model, source if isinstance(source, Index) else Index(source))
        kept, features = index.rows(), index.features()
        if not kept.size:
            raise InputError(f"{index.path}: the index is empty, so there is nothing to search.")
        columns = slice(len(kept)) if kept[-1] < len(kept) else kept  # A slice copies nothing.
        return _Gallery(
            Rows(features, kept),
            lambda attributes: index.log_odds(attributes)[:, columns].T,
            lambda rows: [(i.id, i.true_class, i.picture) for i in index.items(kept[rows])],
        )
    found = read(source, training=True)
    classes = found.classes or [""] * len(found.ids)
    pictures = [None] * len(found.ids) if found.pictures is None else found.pictures
    return _Gallery(
        found.features,
        lambda attributes: model.searcher.log_odds(found.features, attributes),  # type: ignore[union-attr]
        lambda rows: [(found.ids[row], classes[row], pictures[row]) for row in rows],
    )
