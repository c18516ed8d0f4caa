"""Teaching a model with a few labelled samples."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from zsl_jax.data.class_sets import blank_rows, merged, without
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.events import SAME, first_of_event, nearest
from zsl_jax.data.names import NONE, NOT_FOUND, folded, positions, some
from zsl_jax.data.rows import Rows, unit_rows
from zsl_jax.data.samples import Samples, column
from zsl_jax.errors import InputError, warn
from zsl_jax.io.labels import missed_animals, near_misses, refuse_near_misses
from zsl_jax.io.photos.boxes import NO_ANIMAL
from zsl_jax.model.inputs import explained_by_label
from zsl_jax.model.state import M, State
from zsl_jax.model.thresholds import settled
from zsl_jax.model.windowing import each_window_once
from zsl_jax.world.judge import Judge, Lesson
from zsl_jax.world.outcomes import DESCRIBED
from zsl_jax.world.verdict import Verdict

_SURE = 0.5
_MOST_COMPARED = 2000
_LEAST_CONTRADICTED, _LEAST_CLASSES = 5, 3


def update(model: M, samples: Samples, labels: list[str], new: Sequence[str]) -> M:
    """The model with one more lesson, or itself if the samples hold nothing new."""
    candidates = _with_new_classes(model.candidates, new, labels)
    if not (rows := _teaching_rows(model, samples, labels)).size:
        return model
    given = _resolve([labels[row] for row in rows], candidates.class_names)
    lesson, truth = samples.select(rows), positions(given, model.candidates.class_names)
    features = np.asarray(model.scaling(lesson.features), np.float32)
    found = model.classifier.verdict(features)
    surprised = found.scores.argmax(axis=1) != truth
    judge = model.judge.learner().teach(
        Lesson(
            features, given, list(lesson.ids), surprised, first_of_event(lesson.events, len(lesson))
        ),
        model.spacing,
    )
    if judge is model.judge:
        return model
    _check_fit(model, samples, rows, truth, found)

    ranges, sources = model.ranges and model.ranges.learning(lesson, given), model.sources
    if sources and judge.reads_new_names:
        sources = sources.including(candidates, model.backbone, model.subject)
    made = (*model.made_classes, *without(candidates, model.all_classes).class_names)
    changed = dataclasses.replace(
        model,
        candidates=candidates,
        made_classes=tuple(dict.fromkeys(made)),
        ranges=ranges,
        sources=sources,
    )
    return with_judge(changed, judge)


def with_judge(model: M, judge: Judge) -> M:
    """The model with this judge. A class made from samples is a candidate while it has some."""
    made = column(model.made_classes)
    had, has = (each.sample_counts(model.made_classes) > 0 for each in (model.judge, judge))
    regained = without(blank_rows(made[has & ~had].tolist(), model.candidates), model.candidates)
    candidates = without(
        merged(model.candidates, regained), blank_rows(made[~has].tolist(), model.candidates)
    )
    return settled(dataclasses.replace(model, judge=judge, candidates=candidates))


def without_samples(model: M, samples: Samples) -> M:
    """The model as it would be had no lesson held these samples."""
    judge = model.judge.learner()
    if not judge.ledger.labels:
        return model
    features = np.asarray(model.scaling(each_window_once(samples)[0]))
    limit = SAME * model.spacing.limit(len(judge.ledger.labels))
    if (stays := nearest(judge.ledger.features, features, limit) < 0).all():
        return model
    return with_judge(model, dataclasses.replace(judge, ledger=judge.ledger.select(stays)))


def teach_nothing(model: State, samples: Samples, labels: list[str]) -> np.ndarray:
    """Which samples have a fault that leaves nothing to learn from their label."""
    return samples.has_fault() & ~explained_by_label(model, samples, labels)


def _teaching_rows(model: State, samples: Samples, labels: list[str]) -> np.ndarray:
    """The labelled samples, less those that teach nothing, which are reported."""
    if not (labelled := column(labels) != "").any():
        raise InputError("No sample has a label. Give a labels file with id and class (--labels).")
    warn(*missed_animals(samples, column(labels)))
    useless = labelled & teach_nothing(model, samples, labels)
    if (spoilt := useless & ~samples.has_fault(*NO_ANIMAL)).any():
        ids = some(itertools.compress(samples.ids, spoilt))
        cause = f"Blank samples and broken or missing readings teach nothing: {ids}."
        if spoilt[labelled].all():
            raise InputError(cause)
        warn(f"{cause} They are left out.")
    return np.flatnonzero(labelled & ~useless)


def _with_new_classes(candidates: ClassTable, new: Sequence[str], labels: list[str]) -> ClassTable:
    """The candidates, and a blank row for each new class that they lack."""
    new = list({folded(name): name.strip() for name in new}.values())
    labelled = {*map(folded, labels)} - {"", NONE}
    if unlabelled := [name for name in new if folded(name) not in labelled]:
        raise InputError(
            f"A new class is made from samples, but none is labelled {some(unlabelled)}."
        )
    return merged(candidates, without(blank_rows(new, candidates), candidates))


def _resolve(labels: list[str], names: Sequence[str]) -> list[str]:
    """Each label as its class is spelt. One that is no class is refused."""
    known = (*names, NONE)
    rows = positions(labels, known)
    refuse_near_misses(near_misses(labels, names))
    if unknown := [label for label, row in zip(labels, rows, strict=True) if row == NOT_FOUND]:
        raise InputError(
            f"The labels {some(dict.fromkeys(unknown))} are not among the model's classes. Write "
            f"{NONE} for a stranger, or make a class from its samples with --new=NAME."
        )
    return [known[row] for row in rows]


def _check_fit(
    model: State,
    samples: Samples,
    rows: np.ndarray,
    truth: np.ndarray,
    found: Verdict,
) -> None:
    """Refuses labels that are mostly far from the answers that have earned trust.

    True corrections are near: a model that errs still ranks the true class high. That holds only
    for a class that it can recognise.
    """
    if (limit := model.certificate or model.estimate) is None:
        return
    scores, features = found.scores, model.scaling(samples.features)
    is_known = model.judge.sample_counts(model.candidates.class_names) > 0
    if not model.outcomes or model.outcomes.mean(model.outcomes.correct, DESCRIBED) > _SURE:
        is_known[:] = True
    is_sure = limit.accepts(found.confidence) & (found.confidence > _SURE)
    is_sure &= (truth != NOT_FOUND) & is_known[truth]
    ranks = np.sum(scores > scores[np.arange(len(truth)), truth][:, None], axis=1)
    far = is_sure & (ranks >= max(2, scores.shape[1] / 5))
    is_wholesale = far.sum() >= max(_LEAST_CONTRADICTED, is_sure.sum() / 2)
    if not is_wholesale or len(set(truth[far])) < _LEAST_CLASSES:
        return
    unit = unit_rows(np.asarray(features[rows[far][:_MOST_COMPARED]]))
    neighbours = np.argmax(unit @ unit.T - 3 * np.eye(len(unit)), axis=1)
    if np.mean(truth[far][neighbours] == truth[far][: len(unit)]) > 0.5:
        return  # Like samples have like labels, so it is the model that errs.
    cause = "Are they the labels of other samples, or were the rows sorted since?"
    for shift, side in ((-1, "after"), (1, "before")):
        others = Rows(features, np.clip(rows + shift, 0, len(samples) - 1))
        if np.mean(model.classifier.verdict(others).scores.argmax(axis=1) == truth) > 0.5:
            cause = (
                f"Their ids are shifted by one: each names the row {side} its sample. Without a "
                "column id, rows count from 0."
            )
    raise InputError(
        f"The labels do not fit these samples: {far.sum():,} of the {is_sure.sum():,} of which the "
        f"model is sure have a label that it finds most unlikely. {cause}"
    )
