"""From a model, a gallery and a query to hits."""

import contextlib
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.legend import source_of
from zsl_jax.data.names import in_words, some
from zsl_jax.data.rows import Matrix, Rows
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike
from zsl_jax.methods.grounded import Grounded
from zsl_jax.model import indexing
from zsl_jax.model.inputs import read_for, searchable
from zsl_jax.model.matches import Matches
from zsl_jax.model.state import State
from zsl_jax.model.windowing import in_windows
from zsl_jax.report.hits import Hits
from zsl_jax.retrieval import top_k
from zsl_jax.retrieval.descriptions import Query, query_candidates
from zsl_jax.search.index import Index, is_index
from zsl_jax.search.queries import meaning
from zsl_jax.search.queries.reading import QueryReader
from zsl_jax.search.queries.terms import Reading, Term
from zsl_jax.words import encoders

# The others compare whole signatures, and so rank badly by a few attributes.
_MADE_FOR_RETRIEVAL = "liad", "nov", "cca", "likelihood", "grounded"


class _Item(NamedTuple):
    id: str
    true_class: str
    picture: Any
    is_stale: bool = False


class _Gallery(NamedTuple):
    features: Matrix
    describe: Callable[[np.ndarray], list[_Item]]
    log_odds: Callable[[np.ndarray], np.ndarray] | None = None  # of some attributes, if stored
    notes: tuple[str, ...] = ()


def search(model: State, source: Any, query: str, top: int, boxes: PathLike | None) -> Hits:
    """Finds the best samples. The query is read first, since the gallery may take long."""
    if top < 1:
        raise InputError(f"top must be at least 1, not {top}.")
    reading, gallery = _reader(model)(query), _gallery(model, source, boxes)
    log_odds = gallery.log_odds or functools.partial(model.searcher.log_odds, gallery.features)
    logs = Matches(model, gallery.features, log_odds).log_probabilities(reading)
    traits = [term for term in reading.terms if term.kind in ("attributes", "measurement")]
    present, negated = (
        tuple(index for term in traits if term.negated == side for index in term.among)
        for side in (False, True)
    )
    rank = functools.partial(_by_probability, logs)
    if _suits_own_method(model, reading):
        rank = functools.partial(_by_own_method, model, gallery, Query(present, negated, ()))

    items, count = list[_Item](), 0
    while sum(not item.is_stale for item in items) < top and count < len(logs):
        rows, scores = rank(count := min(top + 4 * count, len(logs)))
        items = gallery.describe(rows)
    kept = np.flatnonzero([not item.is_stale for item in items])[:top]
    notes = reading.respelt + gallery.notes
    if stale := [item.id for item in items if item.is_stale]:
        cause = f"Left out {some(stale, 3)}, changed or deleted since they were indexed."
        notes += (f"{cause} Run `zsl-jax index` again.",)
    names = model.table.attribute_names
    return Hits(
        query=query,
        present=tuple(names[index] for index in present),
        negated=tuple(names[index] for index in negated),
        ignored=reading.ignored,
        rows=rows[kept],
        ids=tuple(items[place].id for place in kept),
        scores=scores[kept],
        classes=tuple(items[place].true_class for place in kept),
        pictures=tuple(items[place].picture for place in kept),
        phrases=reading.phrases,
        probabilities=np.exp(logs[rows[kept]]),
        notes=notes,
    )


def _reader(model: State) -> QueryReader:
    @functools.cache
    def has_tower() -> bool:
        with contextlib.suppress(InputError):  # Without its extra or its files, it is not there.
            return encoders.tower_of(model.backbone) is not None
        return False

    return QueryReader(
        model.table.attribute_names,
        model.table.legend,
        model.searcher.learnt,
        _class_words(model.all_classes),
        model.subject,
        has_tower,
        meaning.nearest_words,
    )


def _class_words(table: ClassTable) -> list[str]:
    """Each class's name as it is said: that of its `name` column, or else its own."""
    texts = [table.legend.texts.get(name, {}) for name in table.class_names]
    given = [
        next((t for column, t in own.items() if source_of(column) == "names"), "") for own in texts
    ]
    return [text or in_words(name) for text, name in zip(given, table.class_names, strict=True)]


def _suits_own_method(model: State, reading: Reading) -> bool:
    """Whether the query only lists attributes, and the model's method can rank by those."""
    terms = [each for each in reading.clauses if isinstance(each, Term)]
    is_plain = all(term.kind == "attributes" and len(term.among) == 1 for term in terms)
    is_list = is_plain and len(terms) == len(reading.clauses)
    return is_list and getattr(model.method, "name", "") in _MADE_FOR_RETRIEVAL


def _by_probability(logs: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
    rows = np.flatnonzero(logs >= np.partition(logs, -top)[-top])
    rows = rows[np.argsort(-logs[rows], kind="stable")[:top]]
    return rows, np.exp(logs[rows])


def _by_own_method(
    model: State, gallery: _Gallery, query: Query, top: int
) -> tuple[np.ndarray, np.ndarray]:
    seen = model.table.attributes[model.table.seen]
    if isinstance(model.method, Grounded):  # It has read no values.
        seen = np.eye(1, seen.shape[1])
    wanted = query_candidates([query], seen)
    text = (0, 0), (0, len(model.fitted.preprocessing.typical) - seen.shape[1])
    wanted = wanted.replace(
        attributes=np.pad(wanted.attributes, text), known=np.pad(wanted.known, text)
    )
    fitted = model.fitted.replace(method=model.method)
    (rows,), (scores,) = top_k.search(fitted, gallery.features, wanted, top)
    return rows, scores


def _gallery(model: State, source: Any, boxes: PathLike | None) -> _Gallery:
    if isinstance(source, Index) or is_index(source):
        if boxes is not None:
            raise InputError("An index holds its features already. Give --boxes to `index`.")
        return _of_index(indexing.checked(model, Index(getattr(source, "path", source))))
    found = searchable(in_windows(model.windows, read_for(model, source, boxes)))
    classes, pictures = found.listed("classes", ""), found.listed("pictures")
    return _Gallery(
        model.scaling(found.features),
        lambda rows: [_Item(found.ids[at], classes[at], pictures[at]) for at in rows],
    )


def _of_index(index: Index) -> _Gallery:
    kept, places = index.rows(), list(filter(None, index.galleries()))
    if not kept.size:
        raise InputError(
            f"{index.path}: the index is empty or unfinished, so there is nothing to search."
        )
    columns = slice(len(kept)) if kept[-1] < len(kept) else kept  # A slice copies nothing.

    def describe(rows: np.ndarray) -> list[_Item]:
        items = []
        for item, galleries in index.items(kept[rows]):
            # Of several that hold it, that which has its picture.
            gallery = max(galleries, key=lambda own: (item.picture or "").startswith(own))
            id_ = item.id
            if gallery and len(places) > 1:  # Ids repeat from one gallery to the next.
                folder = Path(gallery).relative_to(os.path.commonpath(places))
                id_ = (folder if gallery == item.picture else folder / id_).as_posix()
            items.append(
                _Item(id_, item.true_class, item.picture, indexing.is_stale(item, gallery))
            )
        return items

    def log_odds(attributes: np.ndarray) -> np.ndarray:
        return index.log_odds(attributes)[:, columns].T

    notes = _unfinished(index)
    warn(*notes)
    return _Gallery(
        Rows(index.features(), kept), describe, log_odds if index.attributes else None, notes
    )


def _unfinished(index: Index) -> tuple[str, ...]:
    if not (wanted := index.unfinished()):
        return ()
    return (
        f"The index is incomplete: indexing {wanted:,} items was interrupted or is still going on, "
        f"and only {len(index):,} were searched. Run the same `zsl-jax index` again to finish it.",
    )
