"""Certifying a model on labelled samples."""

import dataclasses
import itertools
from collections.abc import Iterable

import numpy as np
import scipy

from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.events import SAME, Spacing, event_numbers, nearest
from zsl_jax.data.names import NOT_FOUND, folded, positions, some
from zsl_jax.data.rows import Rows
from zsl_jax.errors import InputError, warn
from zsl_jax.model.findings import Calibration, by_class
from zsl_jax.model.labels import Labels, for_certifying, near_misses, refuse_near_misses
from zsl_jax.model.samples import Samples
from zsl_jax.model.state import M, State
from zsl_jax.model.summary import caveat
from zsl_jax.model.updating import open_world
from zsl_jax.selective.certificate import Certificate, certify
from zsl_jax.selective.shortlists import shortlist_cutoff
from zsl_jax.world.closed_world import doubts
from zsl_jax.world.examples import NONE, sample_hashes
from zsl_jax.world.judge import Verdict
from zsl_jax.world.ledger import Inbox

_BY_CHANCE = 0.05


def calibrated(
    model: M, samples: Samples, given: Labels | None, risk: float, delta: float, coverage: float
) -> M:
    """The model with a certificate, and with what the samples show of each class."""
    names, is_open = model.candidates.class_names, model.world == "open"
    labels, by_doubt = for_certifying(samples, given, model.all_classes.class_names)
    spacing = _spacing(model, samples, labels)
    usable, left_out = _usable(model, samples, labels, spacing)
    left_out = by_doubt + left_out
    if not usable.size:
        wanted = "with labels" if is_open else f"labelled as candidates ({some(names)})"
        cause = f"Calibration needs test samples {wanted}, and there are none."
        mend = "Label other samples." if left_out else "A labels file can give them (--labels)."
        raise InputError(" ".join([cause, *left_out, mend]))
    # An event is answered as a whole, and counts once: by its surest error, if it has any.
    found, labels = model.verdict(samples), [labels[row] for row in usable]
    counted = samples.select(usable)
    events = event_numbers(counted.features, labels, counted.events, spacing)
    is_wrong = found.scores[usable].argmax(axis=1) != positions(labels, names)
    order = np.argsort(-found.confidence[usable] * is_wrong, kind="stable")
    firsts = np.sort(order[np.unique(events[order], return_index=True)[1]])
    if repeats := len(usable) - len(firsts):
        cause = f"{repeats:,} samples that are near-copies of another, or of the same event"
        left_out += (f"Left out {cause}, since each event counts once.",)
    found = found.select(usable[firsts])
    labels = [labels[row] for row in firsts]
    truth = positions(labels, names)
    absent = tuple(names[row] for row in np.setdiff1d(np.arange(len(names)), truth))
    warn(*left_out, *([caveat(absent)] if absent else []))
    if is_open and NOT_FOUND not in truth:
        warn("No sample is a stranger, so the certificate holds only for a stream with none.")
    if not is_open and given is not None and "trained" in model.kinds:
        warn("A closed world cannot recognise its training samples. Be sure that these are new.")

    if model.inbox and _are_of(model.inbox, counted):
        warn("The model has adapted to these samples, so the certificate is for their inbox alone.")
    warn(*doubts(found.unusual, len(samples.ids)))
    predicted = found.scores.argmax(axis=1)
    certificate = _certify(found, predicted == truth, risk, delta)
    accepted = certificate.accepts(found.confidence) & found.eligible
    # NOT_FOUND picks the last column, which is none of these.
    of_truth = found.probabilities[np.arange(len(truth)), truth]
    cutoff = shortlist_cutoff(of_truth, coverage)
    own = {(*names, NONE)[row]: _own_cutoff(of_truth[truth == row], coverage) for row in set(truth)}
    hard = {name: value for name, value in sorted(own.items()) if value < cutoff}
    if not cutoff:
        warn(f"On these samples, only shortlists of every class reach {coverage:g}.")
    groups = by_class(labels, names, model.kinds, predicted, accepted)
    calibration = Calibration(groups, left_out, coverage, cutoff, hard)
    return dataclasses.replace(
        model, certificate=certificate, calibration=calibration, uncovered=absent
    )


def _are_of(inbox: Inbox, samples: Samples) -> bool:
    return np.isin(sample_hashes(samples.features), sample_hashes(inbox.features)).mean() > 0.5


def _spacing(model: State, samples: Samples, labels: list[str]) -> Spacing:
    """A model that has none from training samples takes that of these."""
    rows = np.flatnonzero(np.array(labels, object) != "")
    if model.spacing.mean or not rows.size:
        return model.spacing
    classes = np.unique(np.array(labels)[rows], return_inverse=True)[1]
    return Spacing.of(Rows(samples.features, rows), classes)


def _own_cutoff(of_truth: np.ndarray, coverage: float) -> float:
    """For one class. Where its samples are too few to promise, it lists at least all of them."""
    of_truth = of_truth[of_truth > 0]  # No list short of all classes holds the others.
    return (shortlist_cutoff(of_truth, coverage) or float(of_truth.min())) if of_truth.size else 1.0


def _certify(found: Verdict, right: np.ndarray, risk: float, delta: float) -> Certificate:
    """Samples that no threshold accepts rank last, as errors, which can only make it stricter."""
    eligible = found.eligible
    certificate = certify(np.where(eligible, found.confidence, -1), right & eligible, risk, delta)
    if certificate.threshold != -1:
        return certificate
    counts = {"accepted": int(eligible.sum()), "errors": int(np.sum(eligible & ~right))}
    return dataclasses.replace(
        certificate, threshold=found.confidence[eligible].min().item(), **counts
    )


def _usable(
    model: State, samples: Samples, labels: list[str], spacing: Spacing
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The rows that count, and a sentence on each sort of labelled sample that does not."""
    names, labelled = model.candidates.class_names, np.array([bool(label) for label in labels])
    listed, misses = positions(labels, names) != NOT_FOUND, near_misses(labels, names)
    if samples.data is not None:  # A table that lists both names means two classes.
        own = set(samples.data.class_names)
        misses = {label: name for label, name in misses.items() if not {label, name} <= own}
    if model.examples:
        refuse_near_misses(misses)
        if labelled.any() and not listed.any():
            given = some(dict.fromkeys(filter(None, labels)), 3)
            raise InputError(f"None of the labels {given} is a class, such as {some(names[:1])}.")
        fitted = model.examples.was_fitted_on(samples.features, spacing)
        taught = _taught(model, samples, labels, spacing)
        causes = {"that the model was fitted on.": fitted, "that an update has used.": taught}
    else:
        if samples.data is not None:
            _check_held_out(samples.data.select(listed & (samples.data.labels >= 0)), model.table)
        causes = {_outsiders(itertools.compress(labels, labelled & ~listed), misses): ~listed}
    counts = {cause: np.sum(labelled & rows) for cause, rows in causes.items()}
    sentences = tuple(
        f"Left out {n:,} labelled samples {cause}" for cause, n in counts.items() if n
    )
    return np.flatnonzero(labelled & ~np.any([*causes.values()], axis=0)), sentences


def _taught(model: State, samples: Samples, labels: list[str], spacing: Spacing) -> np.ndarray:
    """Which samples an update has used, or near-copies of them with the same label.

    If those were picked for being wrong, the rest would flatter the model, so they are refused.
    """
    world, labelled = open_world(model), np.array(labels, object) != ""
    known, limit = world.ledger.features, spacing.limit(len(world.ledger.labels))
    entries, copied = (nearest(samples.features, known, each) for each in (SAME * limit, limit))
    taught_as = (*world.ledger.labels, "")
    is_copy = [folded(taught_as[at]) == folded(own) for at, own in zip(copied, labels, strict=True)]
    # Of samples that are older than the ledger, nothing says how they were picked.
    unrecorded = labelled & world.base.knows(samples.features)[1]
    used, rest = np.unique(entries[labelled & (entries >= 0)]), labelled & (entries < 0)
    were_picked = unrecorded.any()
    if used.size and rest.any():
        answers = model.panel.verdict(Rows(samples.features, np.flatnonzero(rest))).scores.argmax(1)
        errors = np.sum(answers != positions(labels, model.candidates.class_names)[rest])
        surprises = np.sum(np.array(world.ledger.surprised)[used])
        usual = (errors + 1) / (rest.sum() + 2)
        were_picked |= scipy.special.bdtrc(surprises - 1, len(used), usual) < _BY_CHANCE
    if were_picked:
        ids = list(itertools.compress(samples.ids, unrecorded | (labelled & ~rest)))
        raise InputError(
            f"An update has used {len(ids):,} of these samples: {some(ids, 3)}. They may have been "
            "picked for being wrong or doubtful, and the rest would then flatter the model. Label "
            "a fresh batch. Or, if they were picked at random, remove their labels."
        )
    return (entries >= 0) | is_copy


def _outsiders(labels: Iterable[str], misses: dict[str, str]) -> str:
    questions = [f"Is {label!r} meant to be {name!r}?" for label, name in misses.items()]
    cause = f"that are not of a candidate ({some(dict.fromkeys(labels))})."
    return " ".join([cause, "The certificate says nothing of such samples.", *questions[:5]])


def _check_held_out(data: Dataset, known: ClassTable) -> None:
    """Refuses samples that are test samples only because their class is now marked unseen."""
    assert known.seen is not None
    names = [data.class_names[row] for row in np.unique(data.labels) if not data.seen[row]]
    rows = positions(names, known.class_names)
    if trained := list(itertools.compress(names, (rows != NOT_FOUND) & known.seen[rows])):
        raise InputError(
            f"The data marks {some(trained)} unseen, but the model was fitted on them, so these "
            "may be its training samples. Refit, or give new samples, marked as test samples of "
            "seen classes."
        )
