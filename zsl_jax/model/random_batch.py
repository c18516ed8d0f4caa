"""The random batch: whole events, in an order that depends on their contents alone.

No model and no label has a say in that order, so its beginning is a fair sample of the inbox.
"""

import collections
import dataclasses
import hashlib
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zsl_jax.data.events import SAME, first_of_event, nearest
from zsl_jax.data.names import some
from zsl_jax.data.samples import Samples
from zsl_jax.io.labels import Given
from zsl_jax.io.marks import boxes_of, marks_of
from zsl_jax.model.state import State
from zsl_jax.model.windowing import by_window
from zsl_jax.world.ledger import Ledger

_USUAL_SIZE = 200
_DRAW_DIGITS = 9  # in base 16. A spreadsheet keeps 11 decimal ones as they are.
_LEAST_BORROWED = 20  # Fewer labels certify nothing, so those that were meant to teach do so.


class Test(NamedTuple):
    """The labels that back a certificate.

    Attributes:
        labels: [n] with "" for the samples that have no part in it, and for the gaps.
        gaps: [n] which samples were drawn but have no label to use. They count as errors.
        notes: sentences on those, and on labels that were left out.
    """

    labels: np.ndarray
    gaps: np.ndarray
    notes: tuple[str, ...]


class RandomBatch(NamedTuple):
    """An inbox's events in the order of their draws. Each goes by the row that leads it.

    Attributes:
        events: [n] each sample's event. One without an event shares it with its exact copies.
        cards: [n] what is labelled at once. That is the event, or for a model of windows a window.
        order: the events that may be drawn, which have an answer and are not of the model's fit.
        draws: their random numbers, which rise.
        size: how many of the first make the batch.
        fitted: [n] which samples the model knows from its fit.
    """

    events: np.ndarray
    cards: np.ndarray
    order: np.ndarray
    draws: np.ndarray
    size: int
    fitted: np.ndarray

    @classmethod
    def of(cls, model: State, samples: Samples, given: Given) -> "RandomBatch":
        """Draws it. An event keeps any draw that the labels file has, though its frames change."""
        marks, is_faulty = marks_of(samples), samples.has_fault()
        triples = zip(samples.listed("events", ""), marks, boxes_of(samples), strict=True)
        names = [f"event {event}" if event else f"{mark} {box}" for event, mark, box in triples]
        events = cards = _leaders(names, is_faulty)
        if model.windows:
            pairs = zip(names, samples.answered_together(), strict=True)
            cards = _leaders([f"{name} {window}" for name, window in pairs], is_faulty)
        fitted = _was_fitted_on(model, samples)
        leaders = np.setdiff1d(events[~is_faulty], events[fitted | _is_for_training(samples)])
        own_marks = collections.defaultdict(set)
        for event, mark in zip(events.tolist(), marks, strict=True):
            own_marks[event].add(mark)
        kept = {int(events[at]): int(row["draw"]) for at, row in given.rows.items() if row["draw"]}
        draws = np.array([kept.get(each) or _draw(own_marks[each]) for each in leaders.tolist()])
        order = np.argsort(draws, kind="stable")
        usual = min(_USUAL_SIZE, len(order) // 2 if model.judge.learns else len(order))
        reached = np.flatnonzero(np.isin(leaders[order], [*kept])).max(initial=-1) + 1
        return cls(events, cards, leaders[order], draws[order], max(usual, int(reached)), fitted)

    def cards_of(self, samples: Samples, count: int | None = None) -> np.ndarray:
        """The cards of so many of the first events, in their order, but for those with a fault."""
        ranks = np.full(len(samples), -1)
        ranks[self.order[:count]] = np.arange(len(self.order[:count]))
        cards = np.unique(self.cards[(ranks[self.events] >= 0) & ~samples.has_fault()])
        return cards[np.argsort(ranks[self.events[cards]], kind="stable")]

    def whole(self, rows: np.ndarray) -> np.ndarray:
        """[n] the samples of the events that have any of these."""
        return np.isin(self.events, self.events[rows])

    def test(self, samples: Samples, given: Given, is_taught: np.ndarray, risk: float) -> Test:
        """The labels of the batch as far as it is done.

        Others that are called random wait too, as nothing shows which inbox they were drawn from.

        Args:
            is_taught: [n] which samples the model has learnt from. Their events are gaps.
        """
        batch, cards = self.order[: self.size], self.cards_of(samples, self.size)
        is_random = given.cells("chosen") == "random"
        has_label = (given.labels != "") & ~samples.has_fault() & ~self.whole(is_taught)
        unlabelled = np.setdiff1d(cards, self.cards[has_label])
        # One who cannot tell has not skipped the card, but it may be an error all the same.
        is_skipped = np.isin(batch, self.events[np.setdiff1d(unlabelled, self.cards[given.unsure])])
        # A gap counts as an error, so it pays to go past it only for some 1 / risk labels.
        reach = int(np.append(0, np.where(is_skipped, -1 / risk, 1).cumsum()).argmax())
        is_meant = np.isin(batch[:reach], self.events[is_random])
        if reach < _LEAST_BORROWED and not (is_meant | is_skipped[:reach]).all():
            reach = int(is_meant.argmin())
        is_reached = np.isin(self.events, batch[:reach])
        counts = has_label & is_reached
        is_gap = is_reached & np.isin(np.arange(len(samples)), unlabelled)
        waiting = np.unique(self.cards[is_random & has_label & ~counts])
        notes = _notes(samples, is_gap, len(waiting), batch[reach:])
        return Test(np.where(counts, given.labels, ""), is_gap, tuple(notes))


def was_taught(model: State, samples: Samples) -> np.ndarray:
    """[n] which samples a lesson has held."""
    if not (model.judge.learns and (ledger := model.judge.learner().ledger).labels):
        return np.zeros(len(samples), bool)
    limit = SAME * model.spacing.limit(len(ledger.features))
    return by_window(samples, lambda own: nearest(model.scaling(own), ledger.features, limit) >= 0)


def _was_fitted_on(model: State, samples: Samples) -> np.ndarray:
    if not model.judge.learns:
        return np.zeros(len(samples), bool)
    untaught = dataclasses.replace(model.judge.learner(), ledger=Ledger())
    return by_window(samples, lambda own: untaught.has_learnt(model.scaling(own), model.spacing))


def _is_for_training(samples: Samples) -> np.ndarray:
    """[n] which samples of some data `predict` would leave out, and so no page would show."""
    if samples.train is None or samples.train.all():
        return np.zeros(len(samples), bool)
    return samples.train


def _leaders(names: list[str], is_faulty: np.ndarray) -> np.ndarray:
    """For each row, the first of its name that has no fault, or else the first."""
    sound_first = np.argsort(is_faulty, kind="stable")
    leaders = np.empty(len(names), int)
    leaders[sound_first] = sound_first[
        first_of_event((names[at] for at in sound_first), len(names))
    ]
    return leaders


def _notes(samples: Samples, is_gap: np.ndarray, waiting: int, rest: np.ndarray) -> Iterator[str]:
    if is_gap.any():
        yield (
            f"{is_gap.sum():,} cards of the random batch have no label that can test the model, so "
            f"they count as errors: {some(itertools.compress(samples.ids, is_gap))}."
        )
    if waiting and rest.size:
        yield (
            f"{waiting:,} labelled cards of the random batch wait for those before them, beginning "
            f"with {some([samples.ids[rest[0]]])}."
        )


def _draw(marks: set[str]) -> int:
    """The least of many marks is a small one, so that is hashed again."""
    digits = min(marks)[1:] if len(marks) == 1 else hashlib.sha256(min(marks).encode()).hexdigest()
    return int(digits[:_DRAW_DIGITS], 16)
