"""Teaching an open world with a few labelled samples, and taking a lesson back."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from zsl_jax.data.class_sets import blank_rows, merged, rows_of, without
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.events import SAME, nearest
from zsl_jax.data.limits import check_limit
from zsl_jax.data.names import NOT_FOUND, folded, positions, quoted, some
from zsl_jax.data.rows import Rows, unit_rows
from zsl_jax.errors import InputError, suggestion, warn
from zsl_jax.model.labels import near_misses, refuse_near_misses
from zsl_jax.model.samples import Samples
from zsl_jax.model.state import M, State
from zsl_jax.world.examples import NONE, sample_hashes
from zsl_jax.world.ledger import Teachable
from zsl_jax.world.text_world import MOST_TAUGHT, TextWorld

_SURE = 0.5
_MOST_COMPARED = 2000
_LEAST_CONTRADICTED, _LEAST_CLASSES = 5, 3


def taught(model: M, samples: Samples, labels: list[str], new: Sequence[str]) -> M:
    """The model with one more lesson, or itself if the samples hold nothing new."""
    world, candidates = open_world(model), _with_new_classes(model.candidates, new, labels)
    if not (rows := np.flatnonzero([bool(label) for label in labels])).size:
        raise InputError("No sample has a label. Give a labels file with id and class (--labels).")
    # A class that no table has may lie out of range. For any other, the sensor is at fault.
    faults, own = np.array(samples.faults)[rows], [labels[row] for row in rows]
    is_novel = positions(own, (*model.table.class_names, NONE)) == NOT_FOUND
    vouched = is_novel & np.char.startswith(faults, "broken")
    useless, far = (faults != "") & ~vouched, rows[vouched]
    if useless.any():
        ids = some(samples.ids[row] for row in rows[useless].tolist())
        cause = f"Blank samples and broken or missing readings teach nothing: {ids}."
        if useless.all():
            raise InputError(cause)
        warn(f"{cause} They are left out.")
        rows = rows[~useless]
    given = _resolved([labels[row] for row in rows], candidates.class_names, world.examples.names)
    features = _as_first_taught(np.asarray(samples.features[rows], np.float32), model)
    distinct = _distinct(features, given, [samples.ids[row] for row in rows.tolist()])
    known = world.examples.labels_of(features)
    if not (fresh := [place for place in distinct if known[place] != given[place]]):
        return model

    truth = positions(given, model.candidates.class_names)
    found = model.panel.verdict(features)
    _check_fit(model, samples, rows, truth, found.scores, found.confidence > _SURE)
    surprised = (found.scores.argmax(axis=1) != truth)[fresh].tolist()
    ledger = world.ledger.with_lesson(features[fresh], [given[at] for at in fresh], surprised)
    ranges = model.ranges
    if ranges and far.size:
        names = [given[at] for at in rows.searchsorted(far)]
        ranges = ranges.including(names, np.asarray(samples.measured[far]))
    sources = model.sources
    if sources and isinstance(world, TextWorld):  # There a new class is known by its name too.
        check_limit("The lessons", len(ledger.labels), MOST_TAUGHT, "samples")
        sources = sources.including(candidates, model.backbone, model.subject)
    model = dataclasses.replace(model, candidates=candidates, ranges=ranges, sources=sources)
    return _with_world(model, dataclasses.replace(world, ledger=ledger))


def forgotten(model: M, what: str | int) -> M:
    """The model without a lesson of this number, or without all that it was taught of a class."""
    world = open_world(model)
    ledger, base = world.ledger, world.base
    names = list(dict.fromkeys((*ledger.labels, *base.names[base.trained :])))
    text = folded(str(what))
    row = positions(
        [text, text.removeprefix("class ")], names if isinstance(what, str) else ()
    ).max()
    is_lesson = (number := text.removeprefix("lesson ")) in map(str, ledger.numbers)
    if row != NOT_FOUND and is_lesson:
        raise InputError(
            f"{text} is a class and a lesson. Write 'class {text}' or 'lesson {text}'."
        )
    if row != NOT_FOUND:
        ledger = ledger.keeping(np.array(ledger.labels, object) != names[row])
        base = base.without(names[row])
    elif is_lesson:
        ledger = ledger.without(int(number))
    else:
        raise InputError(
            f"The model was taught no class or lesson {str(what)!r}.{suggestion(str(what), names)} "
            "`zsl-jax inspect` lists its lessons."
        )
    return _with_world(model, dataclasses.replace(world, base=base, ledger=ledger))


def open_world(model: State) -> Teachable:
    """Its judge, if that can be taught."""
    if not isinstance(model.judge, Teachable):
        raise InputError("Only an open world learns from samples. Fit without --world=closed.")
    return model.judge


def _with_world(model: M, world: Any) -> M:
    """A class made from samples alone is a candidate for just as long as it has some."""
    examples, candidates = world.examples, model.candidates
    sampled = examples.with_samples()
    regained = set(sampled) - {NONE, *open_world(model).examples.with_samples()}
    restored = without(blank_rows(sorted(regained), candidates), model.all_classes)
    candidates = merged(candidates, restored)
    was_taught = positions(candidates.class_names, model.table.class_names) == NOT_FOUND
    is_blank = np.isnan(model.signatures(candidates).attributes).all(axis=1)
    emptied = was_taught & is_blank & (positions(candidates.class_names, sampled) == NOT_FOUND)
    return dataclasses.replace(model, judge=world, candidates=rows_of(candidates, ~emptied))


def _with_new_classes(candidates: ClassTable, new: Sequence[str], labels: list[str]) -> ClassTable:
    """The candidates, and a blank row for each new class that they lack."""
    new = list({folded(name): name.strip() for name in new}.values())
    labelled = {*map(folded, labels)} - {"", NONE}
    if unlabelled := [name for name in new if folded(name) not in labelled]:
        raise InputError(
            f"A new class is made from samples, but none is labelled {some(unlabelled)}."
        )
    return merged(candidates, without(blank_rows(new, candidates), candidates))


def _resolved(labels: list[str], names: Sequence[str], sampled: Sequence[str]) -> list[str]:
    """Each label in the spelling under which its class's samples are kept."""
    known = (*names, NONE)
    rows = positions(labels, known)
    refuse_near_misses(near_misses(labels, names))
    if unknown := [label for label, row in zip(labels, rows, strict=True) if row == NOT_FOUND]:
        raise InputError(
            f"The labels {some(dict.fromkeys(unknown))} are not among the model's classes. Write "
            f"{NONE} for a stranger, or make a class from its samples with --new=NAME."
        )
    kept = positions(known, sampled)
    return [known[row] if kept[row] == NOT_FOUND else sampled[kept[row]] for row in rows]


def _as_first_taught(features: np.ndarray, model: State) -> np.ndarray:
    """A taught sample that has since been rounded or saved again gets its former features."""
    known = open_world(model).ledger.features
    rows = nearest(features, known, SAME * model.spacing.limit(len(known)))
    return np.array(
        [own if row < 0 else known[row] for own, row in zip(features, rows, strict=True)]
    )


def _distinct(features: np.ndarray, labels: list[str], ids: list[str]) -> list[int]:
    first: dict[int, int] = {}
    for row, key in enumerate(sample_hashes(features).tolist()):
        if labels[twin := first.setdefault(key, row)] != labels[row]:
            raise InputError(
                f"The samples {quoted(ids[twin])} and {quoted(ids[row])} are the same, but one is "
                f"labelled {quoted(labels[twin])} and the other {quoted(labels[row])}."
            )
    return list(first.values())


def _check_fit(
    model: State,
    samples: Samples,
    rows: np.ndarray,
    truth: np.ndarray,
    scores: np.ndarray,
    is_sure: np.ndarray,
) -> None:
    """Refuses labels that are mostly far from the answers of which the model is sure.

    True corrections are near: a model that errs still ranks the true class high.
    """
    is_sure = is_sure & (truth != NOT_FOUND)
    ranks = np.sum(scores > scores[np.arange(len(truth)), truth][:, None], axis=1)
    far = is_sure & (ranks >= max(2, scores.shape[1] / 5))
    is_wholesale = far.sum() >= max(_LEAST_CONTRADICTED, is_sure.sum() / 2)
    if not is_wholesale or len(set(truth[far])) < _LEAST_CLASSES:
        return
    unit = unit_rows(np.asarray(samples.features[rows[far][:_MOST_COMPARED]]))
    neighbours = np.argmax(unit @ unit.T - 3 * np.eye(len(unit)), axis=1)
    if np.mean(truth[far][neighbours] == truth[far][: len(unit)]) > 0.5:
        return  # Like samples have like labels, so it is the model that errs.
    cause = "Are they the labels of other samples, or were the rows sorted since?"
    for shift, side in ((-1, "after"), (1, "before")):
        others = Rows(samples.features, np.clip(rows + shift, 0, len(samples.ids) - 1))
        if np.mean(model.panel.verdict(others).scores.argmax(axis=1) == truth) > 0.5:
            cause = (
                f"Their ids are shifted by one: each names the row {side} its sample. Without a "
                "column id, rows count from 0."
            )
    raise InputError(
        f"The labels do not fit these samples: {far.sum():,} of the {is_sure.sum():,} of which the "
        f"model is sure have a label that it finds most unlikely. {cause}"
    )
