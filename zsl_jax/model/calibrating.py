"""Certifying a model on labelled samples."""

import dataclasses
from typing import NamedTuple

import numpy as np

from zsl_jax.data.events import Spacing, event_numbers, first_of_event
from zsl_jax.data.names import NONE, NOT_FOUND, some
from zsl_jax.data.rows import Matrix, Rows
from zsl_jax.data.runs import Runs
from zsl_jax.data.samples import Samples, column
from zsl_jax.errors import InputError, warn
from zsl_jax.io.labels import Given, Labels, missed_animals, read_given
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.model.random_batch import RandomBatch, Test, was_taught
from zsl_jax.model.state import M, State
from zsl_jax.model.summary import FOR_ITS_INBOX, caveat
from zsl_jax.model.windowing import Windowed
from zsl_jax.report.calibration import Calibration, by_class
from zsl_jax.selective.certificate import Certificate, certify
from zsl_jax.selective.shortlists import shortlist_cutoff
from zsl_jax.world.closed_world import unusual_doubts
from zsl_jax.world.labelled_batch import LabelledBatch
from zsl_jax.world.scope import Answered, BatchProfile, profile_of
from zsl_jax.world.verdict import Verdict

_BY_CHANCE = 0.01  # So many independent samples may be taken for copies.


class Aims(NamedTuple):
    """What a calibration is to promise."""

    risk: float
    delta: float  # the chance of a false certificate
    coverage: float  # how often a shortlist holds the truth


def calibrate(
    model: M, samples: Samples, given: Labels | None, overrides: Overrides, aims: Aims
) -> M:
    """The model with a certificate, and with what the samples show of each class."""
    said = read_given(samples, given, model.all_classes.class_names, overrides)
    said = said.among(len(model.candidates.class_names), samples)
    warn(*missed_animals(samples, said.labels))
    test = _fair_labels(model, samples, said, aims.risk)
    sure, notes = certified(model, samples, test, aims, are_sources_labels=given is None)
    warn(*notes)
    return sure


def certified(
    model: M, samples: Samples, test: Test, aims: Aims, are_sources_labels: bool = False
) -> tuple[M, list[str]]:
    """The model with a certificate from these labels, and what that takes for granted."""
    names, labels = model.candidates.class_names, test.labels.tolist()
    features = model.scaling(samples.features)
    batch = LabelledBatch(
        samples=samples,
        features=features,
        labels=labels,
        are_users_labels=not are_sources_labels,
        candidates=names,
        classifier=model.classifier,
        table=model.table,
        spacing=_spacing(model, features, labels),
    )
    usable, left_out = _usable(model, batch, test)
    batch, found = batch.select(usable), model.verdict(samples).select(usable)
    whole, whole_verdict = batch, found
    counted = _one_for_each_event(batch, found)
    if repeats := len(usable) - len(counted):
        cause = f"{repeats:,} samples that are near-copies of another, or of the same event"
        left_out += (f"Left out {cause}, since each event counts once.",)
    batch, found = batch.select(counted), found.select(counted)

    truth, predicted = batch.truth, found.scores.argmax(axis=1)
    absent = tuple(names[row] for row in np.setdiff1d(np.arange(len(names)), truth))
    notes = [*left_out, *([caveat(absent)] if absent else [])]
    notes += [*model.judge.calibration_doubts(batch), *unusual_doubts(found.unusual, len(samples))]
    certificate = _certify(found, predicted == truth, aims.risk, aims.delta)
    if whole_verdict.pool_sizes.max() > 1 or repeats > _BY_CHANCE * len(usable):
        certificate = dataclasses.replace(certificate, unit="events")
    scope = _scope(model, whole, whole_verdict, certificate)
    if scope and scope.is_of_inbox:
        notes.append(FOR_ITS_INBOX)
    accepted = certificate.accepts(found.confidence) & found.eligible
    groups = by_class(batch.labels, names, model.kinds, predicted, accepted)
    cutoff, hard = _cutoffs(found, truth, names, aims.coverage)
    calibration = Calibration(groups, left_out, aims.coverage, cutoff, hard)
    sure = dataclasses.replace(
        model, certificate=certificate, calibration=calibration, scope=scope, uncovered=absent
    )
    return sure, notes


def _fair_labels(model: State, samples: Samples, given: Given, risk: float) -> Test:
    """The labels that may back a certificate: the random ones, if the table tells them apart."""
    if not any(given.cells("chosen")):
        return Test(given.labels, np.zeros(len(samples), bool), given.left_out)
    if any(given.cells("draw")):
        drawn = RandomBatch.of(model, samples, given)
        test = drawn.test(samples, given, was_taught(model, samples), risk)
    else:
        labels = np.where(given.cells("chosen") == "random", given.labels, "")
        test = Test(labels, np.zeros(len(samples), bool), ())
    sentences = [*given.left_out, *test.notes]
    if by_doubt := np.sum((given.labels != test.labels) & (given.cells("chosen") == "doubt")):
        sentences.append(
            f"Left out {by_doubt:,} labels that were chosen by doubt, and so are no random sample."
        )
    if not any(test.labels):
        mend = "No others remain: label the review page's random batch, from its first card."
        raise InputError(" ".join([*sentences, mend]))
    return test._replace(notes=tuple(sentences))


def _spacing(model: State, features: Matrix, labels: list[str]) -> Spacing:
    """The model's spacing, or that of these samples if it had no training samples."""
    rows = np.flatnonzero(column(labels) != "")
    if model.spacing.mean or not rows.size:
        return model.spacing
    classes = np.unique(np.array(labels)[rows], return_inverse=True)[1]
    return Spacing.of(Rows(features, rows), classes)


def _usable(model: State, batch: LabelledBatch, test: Test) -> tuple[np.ndarray, tuple[str, ...]]:
    """The rows that count, and one more sentence on each sort of labelled sample that does not."""
    usable, left_out, causes = batch.labelled, test.notes, model.judge.unusable(batch)
    if batch.samples.events is not None:
        events = first_of_event(batch.samples.events, len(usable))
        is_taught = was_taught(model, batch.samples)
        is_used = np.isin(events, events[is_taught]) & ~np.any([*causes.values()], axis=0)
        causes["of events from which an update has learnt."] = is_used
    for cause, rows in causes.items():
        usable = usable & ~rows
        if count := np.sum(batch.labelled & rows):
            left_out += (f"Left out {count:,} labelled samples {cause}",)
    if not usable.any():
        wanted = f"labelled test samples of classes such as {some(batch.candidates, 3)}"
        cause = f"Calibration needs {wanted}, and there are none."
        mend = "Label other samples." if left_out else "A labels file can give them (--labels)."
        raise InputError(" ".join([cause, *left_out, mend]))
    # Without a label, no answer is right.
    return np.flatnonzero(usable | test.gaps), left_out


def _one_for_each_event(batch: LabelledBatch, found: Verdict) -> np.ndarray:
    """The rows by which the events count: each one's surest error, or else its first answer."""
    events = event_numbers(batch.features, batch.labels, _named_events(batch), batch.spacing)
    is_wrong = found.scores.argmax(axis=1) != batch.truth
    order = np.lexsort((found.confidence == 0, -found.confidence * is_wrong))
    return np.sort(order[np.unique(events[order], return_index=True)[1]])


def _named_events(batch: LabelledBatch) -> np.ndarray | None:
    """The samples' own. A log that names none has an event for each stretch of one class."""
    samples = batch.samples
    if isinstance(samples, Windowed) and samples.guessed_events:
        return Runs.of(samples, column(batch.labels)).numbers.astype(str)
    if samples.times is None:
        return samples.events
    return Runs.of(samples, column(batch.labels)).names(samples)


def _scope(
    model: State, batch: LabelledBatch, found: Verdict, certificate: Certificate
) -> BatchProfile | None:
    answered = Answered(
        features=batch.features,
        events=batch.samples.listed("events", ""),
        is_sound=~batch.samples.has_fault(),
        best=np.where(found.confidence > 0, found.scores.argmax(axis=1), NOT_FOUND),
        accepted=certificate.accepts(found.confidence) & found.eligible,
        pool_sizes=found.pool_sizes,
    )
    return profile_of(answered, model.spacing, model.judge.inbox) if certificate.certified else None


def _cutoffs(
    found: Verdict, truth: np.ndarray, names: tuple[str, ...], coverage: float
) -> tuple[float, dict[str, float]]:
    """The least probability to shortlist, and the lower ones of classes that it would fail."""
    # NOT_FOUND picks the last column, which is none of these.
    of_truth = found.probabilities[np.arange(len(truth)), truth]
    if not (cutoff := shortlist_cutoff(of_truth, coverage)):
        warn(f"On these samples, only shortlists of every class reach {coverage:g}.")
    own = {(*names, NONE)[row]: _own_cutoff(of_truth[truth == row], coverage) for row in set(truth)}
    return cutoff, {name: value for name, value in sorted(own.items()) if value < cutoff}


def _own_cutoff(of_truth: np.ndarray, coverage: float) -> float:
    """One class's cutoff. Where its samples are too few to promise, it lists all of them."""
    of_truth = of_truth[of_truth > 0]  # No list short of all classes holds the others.
    return (shortlist_cutoff(of_truth, coverage) or float(of_truth.min())) if of_truth.size else 1.0


def _certify(found: Verdict, right: np.ndarray, risk: float, delta: float) -> Certificate:
    """Samples that no threshold accepts rank last, as errors, which can only make it stricter."""
    eligible = found.eligible
    certificate = certify(np.where(eligible, found.confidence, -1), right & eligible, risk, delta)
    if certificate.threshold != -1:
        return certificate
    return dataclasses.replace(
        certificate,
        threshold=found.confidence[eligible].min().item(),
        accepted=int(eligible.sum()),
        errors=int(np.sum(eligible & ~right)),
    )
