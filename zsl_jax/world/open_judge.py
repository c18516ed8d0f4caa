"""What all open worlds share: they choose among all classes, and remember labelled samples."""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Self

import numpy as np
import scipy

from zsl_jax.data.auditing import alike_warnings
from zsl_jax.data.class_sets import merged, rows_of
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.events import SAME, Spacing, nearest
from zsl_jax.data.names import NONE, NOT_FOUND, folded, positions, quoted, some
from zsl_jax.data.rows import Matrix
from zsl_jax.data.samples import column
from zsl_jax.errors import InputError, suggestion
from zsl_jax.io.labels import refuse_near_misses
from zsl_jax.world.examples import Examples, sample_hashes
from zsl_jax.world.expectation import Expectation, Forecast
from zsl_jax.world.judge import Learner, Lesson
from zsl_jax.world.labelled_batch import LabelledBatch

_BY_CHANCE = 0.05


@dataclasses.dataclass(frozen=True, kw_only=True)
class OpenJudge(Learner):
    """A judge that may answer "none of these".

    Attributes:
        base: the samples of the fit.
    """

    world = "open"
    knows_its_samples = True

    base: Examples

    @functools.cached_property
    def examples(self) -> Examples:
        """Its labelled samples, with all lessons applied."""
        if not self.ledger.labels:
            return self.base
        return self.base.add(self.ledger.features, self.ledger.labels)

    def candidates(self, table: ClassTable, earlier: ClassTable | None = None) -> ClassTable:
        """All classes. A later table's are added, or replace those of the same names."""
        check_class_names(table)
        return dataclasses.replace(table, seen=None) if earlier is None else merged(earlier, table)

    def trained_names(self, table: ClassTable) -> tuple[str, ...]:
        return self.base.names[: self.base.trained]

    def sample_counts(self, names: Sequence[str]) -> np.ndarray:
        return np.append(self.examples.counts, 0)[positions(names, self.examples.names)]

    def has_learnt(self, features: Matrix, spacing: Spacing | None = None) -> np.ndarray:
        if spacing is None:
            return np.any(self.examples.knows(features), axis=0)
        is_taught = (self._entries_of(features, spacing) >= 0) | self.base.knows(features)[1]
        return is_taught | self.base.was_fitted_on(features, spacing)

    def needs(self, probabilities: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """High for a doubtful sample that may be of a class with few samples; 0 for a stranger."""
        listed = probabilities[:, :-1]
        return (1 - listed.max(axis=1)) * (listed @ (1 / (1 + self.sample_counts(names))))

    def teach(self, lesson: Lesson, spacing: Spacing) -> Self:
        """A lesson keeps the labels that it repeats, so it stands whole if an earlier one goes."""
        # A taught sample that has since been rounded or saved again gets its former features.
        features, entries = lesson.features.copy(), self._entries_of(lesson.features, spacing)
        for row in np.flatnonzero(entries >= 0):
            features[row] = self.ledger.features[entries[row]]
        spellings = positions(lesson.labels, self.examples.names)
        labels = column(
            label if row == NOT_FOUND else self.examples.names[row]
            for label, row in zip(lesson.labels, spellings, strict=True)
        )
        is_new = column(self.examples.labels_of(features)) != labels
        rows = _distinct(features, labels, lesson.ids)
        if not is_new[rows].any():
            return self
        rows = rows[is_new[rows] | (entries[rows] >= 0)]
        surprised = np.where(
            is_new, lesson.surprised, np.array([*self.ledger.surprised, False])[entries]
        )
        ledger = self.ledger.with_lesson(
            features[rows],
            labels[rows].tolist(),
            surprised[rows].tolist(),
            lesson.events[rows].tolist(),
        )
        return dataclasses.replace(self, ledger=ledger)

    def forget(self, what: str | int) -> Self:
        ledger, base, text = self.ledger, self.base, folded(str(what))
        names = list(dict.fromkeys((*ledger.labels, *base.names[base.trained :])))
        spellings = [text, text.removeprefix("class ")]
        row = positions(spellings, names if isinstance(what, str) else ()).max()
        is_lesson = (number := text.removeprefix("lesson ")) in map(str, ledger.numbers)
        if row != NOT_FOUND and is_lesson:
            raise InputError(
                f"{text} is a class and a lesson. Write 'class {text}' or 'lesson {text}'."
            )
        if is_lesson:
            return dataclasses.replace(self, ledger=ledger.without(int(number)))
        if row == NOT_FOUND:
            raise InputError(
                f"The model was taught no class or lesson {str(what)!r}."
                f"{suggestion(str(what), names)} `zsl-jax inspect` lists its lessons."
            )
        ledger = ledger.select(column(ledger.labels) != names[row])
        return dataclasses.replace(self, base=base.without(names[row]), ledger=ledger)

    def doubts(self, candidates: ClassTable, kinds: np.ndarray, has_texts: bool) -> list[str]:
        """Samples and texts tell apart classes of equal attributes."""
        return [] if has_texts else list(alike_warnings(rows_of(candidates, kinds == "described")))

    def unusable(self, batch: LabelledBatch) -> dict[str, np.ndarray]:
        refuse_near_misses(batch.near_misses())
        if batch.labelled.any() and np.all(batch.truth == NOT_FOUND):
            given, example = (
                some(dict.fromkeys(filter(None, batch.labels)), 3),
                some(batch.candidates[:1]),
            )
            raise InputError(f"None of the labels {given} is a class, such as {example}.")
        return {
            "that the model was fitted on.": self.examples.was_fitted_on(
                batch.features, batch.spacing
            ),
            "that an update has used.": self._were_taught(batch),
        }

    def calibration_doubts(self, batch: LabelledBatch) -> list[str]:
        if NOT_FOUND in batch.truth:
            return []
        return ["No sample is a stranger, so the certificate holds only for a stream with none."]

    def describe(self, kinds: np.ndarray) -> list[str]:
        counts = sorted(collections.Counter(kinds.tolist()).items(), reverse=True)
        known = ", ".join(f"{count:,} {kind}" for kind, count in counts)
        lines = [
            f"World       open: {known}; {self.strangers:.0%} of samples expected to be strangers"
        ]
        if earlier := len(self.base.hashes) - self.base.fitted:
            lines.append(f"Taught      {earlier:,} samples before lessons were recorded")
        lessons = self.ledger.lines()
        if inbox := self.inbox:
            at = sum(number < inbox.lesson for number in set(self.ledger.lessons))
            lessons[at:at] = inbox.lines()
        return [*lines, *lessons]

    def outlook(self, expectation: Expectation, forecast: Forecast | None) -> list[str]:
        # Near chance, a forecast would be of noise. After a lesson, it is of another model.
        is_current = not self.ledger.numbers and len(self.base.hashes) == self.base.fitted
        return [str(forecast)] if forecast and is_current and not expectation.is_near_chance else []

    def _entries_of(self, features: Matrix, spacing: Spacing) -> np.ndarray:
        """Each sample's entry in the ledger, or −1."""
        known = self.ledger.features
        return nearest(features, known, SAME * spacing.limit(len(known)))

    def _were_taught(self, batch: LabelledBatch) -> np.ndarray:
        """Which samples an update has used, or near-copies of them with the same label."""
        known, taught_as = self.ledger.features, (*self.ledger.labels, "")
        entries = self._entries_of(batch.features, batch.spacing)
        self._check_not_picked(batch, entries)
        copied = nearest(batch.features, known, batch.spacing.limit(len(known)))
        pairs = zip(copied, batch.labels, strict=True)
        return (entries >= 0) | [
            folded(taught_as[entry]) == folded(label) for entry, label in pairs
        ]

    def _check_not_picked(self, batch: LabelledBatch, entries: np.ndarray) -> None:
        """Refuses a batch whose errors were picked out to teach, as the rest would flatter."""
        # Of samples that are older than the ledger, nothing says how they were picked.
        unrecorded = batch.labelled & self.base.knows(batch.features)[1]
        taught, rest = batch.labelled & (entries >= 0), batch.labelled & (entries < 0)
        were_picked = unrecorded.any()
        if taught.any() and rest.any():
            used, others = np.unique(entries[taught]), batch.select(np.flatnonzero(rest))
            answers = batch.classifier.verdict(others.features).scores.argmax(axis=1)
            usual = (np.sum(answers != others.truth) + 1) / (rest.sum() + 2)
            surprises = np.sum(np.array(self.ledger.surprised)[used])
            were_picked |= scipy.special.bdtrc(surprises - 1, len(used), usual) < _BY_CHANCE
        if were_picked:
            ids = list(itertools.compress(batch.samples.ids, unrecorded | taught))
            raise InputError(
                f"An update has used {len(ids):,} of these samples: {some(ids, 3)}. They may have "
                "been picked for being wrong or doubtful, and the rest would then flatter the "
                "model. Label a fresh batch. Or, if they were picked at random, remove their "
                "labels."
            )


def check_class_names(table: ClassTable) -> None:
    """Refuses a class that an open world could not tell from none of these."""
    if NONE in map(folded, table.class_names):
        raise InputError(f"In an open world {NONE} means none of the classes. Rename that class.")


def _distinct(features: np.ndarray, labels: np.ndarray, ids: list[str]) -> np.ndarray:
    """The row of each sample's first copy. Copies with different labels are refused."""
    first: dict[int, int] = {}
    for row, key in enumerate(sample_hashes(features).tolist()):
        if labels[twin := first.setdefault(key, row)] != labels[row]:
            raise InputError(
                f"The samples {quoted(ids[twin])} and {quoted(ids[row])} are the same, but one is "
                f"labelled {quoted(labels[twin])} and the other {quoted(labels[row])}."
            )
    return np.array(list(first.values()))
