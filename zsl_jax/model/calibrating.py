"""Certifying a model on labelled samples."""

import dataclasses
import itertools
from collections.abc import Iterable

import numpy as np

from zsl_jax.data.auditing import row_hashes
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import NOT_FOUND, positions, some
from zsl_jax.data.rows import Rows
from zsl_jax.data.tables.classes import ClassTable
from zsl_jax.errors import InputError, warn
from zsl_jax.model.findings import Calibration, by_class
from zsl_jax.model.inputs import Samples
from zsl_jax.model.labels import Labels, for_certifying, near_misses, refuse_near_misses
from zsl_jax.model.state import M, State
from zsl_jax.model.summary import caveat
from zsl_jax.selective.certificate import Certificate, certify
from zsl_jax.selective.shortlists import shortlist_cutoff
from zsl_jax.world.judge import Verdict


def calibrated(
    model: M, samples: Samples, given: Labels | None, risk: float, delta: float, coverage: float
) -> M:
    """The model with a certificate, and with what the samples show of each class."""
    names, is_open = model.candidates.class_names, model.world == "open"
    labels, by_doubt = for_certifying(samples, given)
    usable, left_out = _usable(model, samples, labels)
    left_out = by_doubt + left_out
    if not usable.size:
        wanted = "with labels" if is_open else f"labelled as candidates ({some(names)})"
        cause = f"Calibration needs test samples {wanted}, and there are none."
        raise InputError(" ".join([cause, *left_out, "A labels file can give them (--labels)."]))
    features, labels = Rows(samples.features, usable), [labels[row] for row in usable]
    truth = positions(labels, names)
    absent = tuple(names[row] for row in np.setdiff1d(np.arange(len(names)), truth))
    warn(*left_out, *([caveat(absent)] if absent else []))
    if copies := len(usable) - len(np.unique(row_hashes(features))):
        warn(
            f"{copies} of the {len(usable)} calibration samples repeat another's features. "
            "The certificate counts them as independent, so remove any copies."
        )
    if is_open and NOT_FOUND not in truth:
        warn("No sample is a stranger, so the certificate holds only for a stream with none.")
    if not is_open and given is not None and "trained" in model.kinds:
        warn("A closed world cannot recognise its training samples. Be sure that these are new.")

    found = model.panel.verdict(features)
    warn(*found.doubts)
    predicted = found.scores.argmax(axis=1)
    certificate = _certify(found, predicted == truth, risk, delta)
    accepted = certificate.accepts(found.confidence) & found.eligible
    # NOT_FOUND picks the last column, which is none of these.
    cutoff = shortlist_cutoff(found.probabilities[np.arange(len(truth)), truth], coverage)
    if not cutoff:
        warn(f"On these samples, only shortlists of every class reach {coverage:g}.")
    groups = by_class(labels, names, model.kinds, predicted, accepted)
    calibration = Calibration(groups, left_out, coverage, cutoff)
    return dataclasses.replace(
        model, certificate=certificate, calibration=calibration, uncovered=absent
    )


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
    model: State, samples: Samples, labels: list[str]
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
        fitted, taught = model.examples.knows(samples.features)
        _refuse_reused(list(itertools.compress(samples.ids, labelled & taught)))
        dropped, cause = labelled & fitted, "that the model was fitted on."
    else:
        if samples.data is not None:
            _check_held_out(samples.data.select(listed & (samples.data.labels >= 0)), model.table)
        dropped = labelled & ~listed
        cause = _outsiders(itertools.compress(labels, dropped), misses)
    sentences = (f"Left out {dropped.sum():,} labelled samples {cause}",) if dropped.any() else ()
    return np.flatnonzero(labelled & ~dropped), sentences


def _refuse_reused(ids: list[str]) -> None:
    if ids:
        raise InputError(
            f"An update has used {len(ids):,} of these samples: {some(ids, 3)}. If they were "
            "picked at random, remove their labels. If they were picked for being wrong or "
            "doubtful, the rest would flatter the model, so label a fresh batch."
        )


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
