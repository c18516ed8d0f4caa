"""A review's labels: finding them, teaching with some, and testing with the others."""

import collections
import dataclasses
import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy

from zsl_jax.data.names import NONE, NOT_FOUND, folded, photo_id, positions, quoted, some
from zsl_jax.data.samples import Samples, column
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.label_files import open_labels
from zsl_jax.io.labels import (
    Given,
    Labels,
    given_in,
    near_misses,
    other_names,
    read_given,
    refuse_near_misses,
)
from zsl_jax.io.marks import boxes_of, marks_of
from zsl_jax.io.review_file import LABELS, is_saved_by_page, later_downloads, saved_rows, time_of
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.model import updating
from zsl_jax.model.calibrating import Aims, certified
from zsl_jax.model.random_batch import RandomBatch, Test
from zsl_jax.model.state import M, State
from zsl_jax.model.windowing import labels_to_teach
from zsl_jax.selective.certificate import Certificate, certify, estimate_threshold

_DELTA, _SHORTLIST_COVERAGE = 0.05, 0.9


class Trial(NamedTuple):
    """What the random batch has shown.

    Attributes:
        reachable: the share of it that a threshold could accept, were it large enough.
    """

    certificate: Certificate
    reachable: float


def labels_so_far(
    model: State, samples: Samples, labels: Labels | None, folder: Path | None, overrides: Overrides
) -> tuple[Given, list[Path]]:
    """The labels, and the files that they are from."""
    classes, own = model.all_classes.class_names, folder and folder / LABELS
    named = expanded(labels).resolve() if isinstance(labels, str | os.PathLike) else None
    if labels is not None and own and own.exists() and own.resolve() != named:
        warn(f"{own} is not read, since other labels were given.")
    if labels is not None and not isinstance(labels, str | os.PathLike):
        return _respelt(model, read_given(samples, labels, classes, overrides, others=True)), []
    files = _label_files(labels, folder, samples)
    if not files:
        overrides.check_used()
        return Given.nothing(len(samples)), []
    each = [read_given(samples, file, classes, overrides, others=True) for file in files]
    given = (
        each[0]
        if len(each) == 1
        else _merged(dict(zip(files, each, strict=True)), samples, classes)
    )
    return _respelt(model, given), files


def new_classes(model: State, given: Given) -> list[str]:
    """The names that are no class yet, on the samples that may teach."""
    names = [*dict.fromkeys(given.labels[given.cells("chosen") != "random"])]
    is_new = positions(names, (*model.all_classes.class_names, NONE, "")) == NOT_FOUND
    new = {folded(name): name for name in itertools.compress(names, is_new)}
    return list(new.values()) if model.judge.learns else []


def taught(model: M, samples: Samples, given: Given, is_held: np.ndarray) -> M:
    """The model that has learnt from all labels but those held back, and from none of these."""
    labels, new = np.where(is_held, "", given.labels), new_classes(model, given)
    labels = _among(labels, (*model.candidates.class_names, *new))
    if any(labels):
        try:
            labels = column(labels_to_teach(samples, labels.tolist()))
        except InputError as error:  # It must not end the round, whose page can mend it.
            warn(str(error))
            labels[:] = ""
    labels[updating.teach_nothing(model, samples, labels.tolist())] = ""
    if any(labels) and not model.windows:
        labels[_contradict_a_copy(samples, labels)] = ""
    if any(labels):
        new = [name for name in new if folded(name) in {*map(folded, labels)}]
        model = updating.update(model, samples, labels.tolist(), new)
    return updating.without_samples(model, samples.select(is_held)) if is_held.any() else model


def tested(
    model: M, samples: Samples, drawn: RandomBatch, test: Test, risk: float
) -> tuple[M, Trial | None]:
    """The model with a certificate if the labels give one, and what they have shown.

    Without one it keeps its estimated threshold, unless the labels refute that.
    """
    names, gaps = model.candidates.class_names, test.gaps
    labels = _among(test.labels, names)
    if model.fitted.method.transductive or not any(labels):
        return model, None
    answered = np.flatnonzero((labels != "") | gaps)
    firsts = answered[np.unique(drawn.events[answered], return_index=True)[1]]
    rows = np.flatnonzero(drawn.whole((labels != "") | gaps))
    batch = samples.select(rows)
    found = model.verdict(batch).select(rows.searchsorted(firsts))
    confidence = np.where(found.eligible, found.confidence, 0)
    is_right = found.eligible & (
        found.scores.argmax(axis=1) == positions(labels[firsts].tolist(), names)
    )

    if np.isin(
        labels, ("", NONE)
    ).all():  # Every answer is wrong, so there is nothing to calibrate.
        sure = dataclasses.replace(
            model.without_certificate(), certificate=certify(confidence, is_right, risk, _DELTA)
        )
    else:
        # A closed world's certificate would leave strangers out, but the inbox has them.
        is_error = (labels == NONE) & (model.world == "closed")
        test = Test(np.where(is_error, "", labels)[rows], (gaps | is_error)[rows], ())
        sure, _ = certified(model, batch, test, Aims(risk, _DELTA, _SHORTLIST_COVERAGE))
    assert sure.certificate is not None
    trial = Trial(sure.certificate, estimate_threshold(confidence, is_right, risk).coverage)

    accepted = found.eligible & ~gaps[firsts] & (confidence >= (model.threshold or np.inf))
    errors = np.sum(accepted & ~is_right)
    is_refuted = errors and scipy.special.bdtrc(errors - 1, accepted.sum(), risk) < _DELTA
    if is_refuted and not sure.certificate.certified:
        mend = "until it has learnt more" if model.judge.learns else "here. Fit an open world"
        warn(
            f"Of the {accepted.sum():,} answers in the random batch that the model was sure of, "
            f"{errors:,} are wrong. So it accepts nothing {mend}."
        )
    return sure if sure.certificate.certified or is_refuted else model, trial


def _label_files(labels: PathLike | None, folder: Path | None, samples: Samples) -> list[Path]:
    """The one that is named, or the folder's; and later downloads of it. The newest is last."""
    own = folder and folder / LABELS
    if (path := own if labels is None else expanded(labels)) is None:
        return []
    if labels is not None and not path.exists():
        raise InputError(f"{labels}: there is no such file.")
    files = [file for file in later_downloads(path) if _is_about(file, samples)]
    if unread := sorted(file.name for file in {*later_downloads(path)} - {*files}):
        warn(f"Not read, since no review page of these samples saved them: {some(unread)}.")
    return sorted([*files, path] if path.exists() else files, key=lambda file: file.stat().st_mtime)


def _merged(files: dict[Path, Given], samples: Samples, classes: Sequence[str]) -> Given:
    """The newest row of each sample. It says where that overrules a row which may be as new."""
    in_page = {at for given in files.values() for at, row in given.rows.items() if row["by"]}
    rows = []
    for file, given in files.items():
        changed = time_of(file)  # A row that was typed in has this, though it may be much older.
        for at, row in given.rows.items():
            rows.append(row | {"time": ""} if at in in_page and row["time"] == changed else row)
        rows += given.strays
    merged = given_in(rows, samples, classes)
    for file, given in files.items():
        overruled = [
            samples.ids[at]
            for at, row in given.rows.items()
            if given.labels[at] != merged.labels[at] and row["time"] >= merged.rows[at]["time"]
        ]
        if overruled:
            warn(
                f"{file.name} disagrees with another labels file on {some(overruled)}, and the "
                "other counts. Label them again in the page to settle it."
            )
    return merged


def _is_about(file: Path, samples: Samples) -> bool:
    """Whether a review page saved the file, with a row for some of these samples."""
    sheet = open_labels(file, Overrides(None))
    marks = {row["mark"] for row in saved_rows(sheet)} if is_saved_by_page(sheet) else set()
    return not marks.isdisjoint(marks_of(samples))


def _respelt(model: State, given: Given) -> Given:
    """With each class under its own name. A near miss is a slip, unless the page made it."""
    names = {folded(other): name for other, name in other_names(model.all_classes).items()}
    known = model.all_classes.class_names
    renamed = {
        at: names[folded(label)]
        for at, label in enumerate(given.labels)
        if folded(label) in names and label not in known
    }
    labels = column(renamed.get(at, label) for at, label in enumerate(given.labels))
    rows = given.rows | {at: given.rows[at] | {"class": name} for at, name in renamed.items()}
    refuse_near_misses(near_misses(labels[given.cells("by") == ""], known))
    for label, name in near_misses(labels, known).items():
        warn(
            f"The label {quoted(label)} counts as another class than {quoted(name)}. Is it a slip?"
        )
    return given._replace(labels=labels, rows=rows)


def _among(labels: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """The labels, with NONE for any that is none of these names."""
    return np.where(positions(labels.tolist(), (*names, "")) == NOT_FOUND, NONE, labels)


def _contradict_a_copy(samples: Samples, labels: np.ndarray) -> np.ndarray:
    """The rows whose exact copy in another event has another label, as a steady reading may."""
    rows = np.flatnonzero(labels != "")
    lesson, names = samples.select(rows), collections.defaultdict(set)
    keys = list(zip(marks_of(lesson), boxes_of(lesson), map(_animal, lesson.ids), strict=True))
    for key, label in zip(keys, labels[rows], strict=True):
        names[key].add(folded(label))
    if (torn := rows[[len(names[key]) > 1 for key in keys]]).size:
        ids = some(samples.ids[row] for row in torn)
        warn(f"Equal samples with different labels teach nothing: {ids}.")
    return torn


def _animal(sample_id: str) -> str:
    """Which of a photo's animals it is, for embedded data that has forgotten its boxes."""
    return sample_id.removeprefix(photo_id(sample_id))
