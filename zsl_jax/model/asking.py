"""Which samples the review page asks about first."""

from typing import NamedTuple

import numpy as np

from zsl_jax.data.samples import Samples
from zsl_jax.io.labels import Given
from zsl_jax.model.random_batch import RandomBatch, was_taught
from zsl_jax.model.state import State

_MOST_COMPARED, _MOST_CHOSEN = 2000, 100


class Agenda(NamedTuple):
    """What to label. A card goes by the row that leads it.

    Attributes:
        drawn: each row's card and event, and the events' draws.
        learnt: [n] whether the model was fitted on each sample or taught it.
        teaching: all cards, those whose labels teach most first. The random batch comes late.
        random: the cards that may test the model, in the order of their draws.
        batch: how many of those make the random batch.
    """

    drawn: RandomBatch
    learnt: np.ndarray
    teaching: np.ndarray
    random: np.ndarray
    batch: int


def agenda(
    model: State, samples: Samples, probabilities: np.ndarray, drawn: RandomBatch | None = None
) -> Agenda:
    """Plans what to ask. Where labels teach nothing, the most doubtful samples come first."""
    drawn = drawn or RandomBatch.of(model, samples, Given.nothing(len(samples)))
    random, batch = drawn.cards_of(samples), drawn.cards_of(samples, drawn.size)
    learnt = drawn.fitted | was_taught(model, samples)
    cards, is_faulty = np.unique(drawn.cards), samples.has_fault()
    if (need := model.judge.needs(probabilities, model.candidates.class_names)) is None:
        order = np.lexsort((probabilities[cards, :-1].max(axis=1), is_faulty[cards]))
        return Agenda(drawn, learnt, cards[order], random, len(batch))
    fresh = random[~np.isin(random, drawn.cards[learnt])]
    # Where an event has many windows, a few of each serve better than all of a few events.
    step = max(1, len(fresh) // max(len(drawn.order), _MOST_COMPARED))
    compared = fresh[::step][:_MOST_COMPARED]
    chosen, is_free = compared[:0], ~np.isin(compared, batch) & (need[compared] > 0)
    if is_free.any():
        known = np.unique(drawn.cards[learnt])[:_MOST_COMPARED]
        points = model.judge.points(model.scaling(samples.features)[np.append(compared, known)])
        chosen = compared[_covering(points.astype(np.float32), need[compared], is_free)]
    rest = np.setdiff1d(fresh, np.append(chosen, batch))
    rest = rest[np.argsort(-need[rest], kind="stable")]
    idle = np.setdiff1d(cards, fresh)  # They have a fault, or have been learnt from.
    idle = idle[np.argsort(~is_faulty[idle], kind="stable")]
    teaching = np.concatenate([chosen, rest, batch[np.isin(batch, fresh)], idle])
    return Agenda(drawn, learnt, teaching, random, len(batch))


def ask(model: State, samples: Samples) -> np.ndarray:
    """The rows whose labels could teach it: one of each card in the page's order, then the rest."""
    plan = agenda(model, samples, model.verdict(samples).probabilities)
    rows = np.append(plan.teaching, np.setdiff1d(np.arange(len(samples)), plan.teaching))
    return rows[~(plan.learnt | samples.has_fault())[rows]]


def _covering(points: np.ndarray, need: np.ndarray, is_free: np.ndarray) -> list[int]:
    """Picks free rows. Each is the most like the needy rows that no earlier one is like.

    The points after those that have a `need` are labelled already.
    """
    is_free = is_free.copy()
    likeness, labelled = np.split(np.maximum(points @ points[: len(need)].T, 0) ** 2, [len(need)])
    chosen, covered, need = [], labelled.max(axis=0, initial=0), need.astype(np.float32)
    for _ in range(min(_MOST_CHOSEN, is_free.sum())):
        gains = np.maximum(likeness - covered, 0) @ need
        chosen.append(row := int(np.where(is_free, gains, -1).argmax()))
        is_free[row], covered = False, np.maximum(covered, likeness[row])
    return chosen
