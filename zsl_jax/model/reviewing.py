"""What a model shows of its answers on the review page."""

import collections
import functools
import hashlib
import itertools
from typing import Any

import numpy as np

from zsl_jax.data.names import NONE, in_words
from zsl_jax.data.samples import Samples
from zsl_jax.io.label_files import NO_LABEL, NOTHING
from zsl_jax.io.labels import Given, other_names
from zsl_jax.io.marks import boxes_of, marks_of
from zsl_jax.io.photos.boxes import NO_ANIMAL
from zsl_jax.io.review_file import COLUMNS, Row
from zsl_jax.model import explaining
from zsl_jax.model.asking import Agenda, agenda
from zsl_jax.model.reading_plots import ReadingPlots
from zsl_jax.model.state import State
from zsl_jax.report.predictions import Predictions
from zsl_jax.report.review import Review
from zsl_jax.world.verdict import Verdict

MOST_SHOWN = 50_000  # samples
_MOST_DRAWN, _MOST_IN_A_GROUP = 2000, 200  # cards
_LEAST_OPTIONS, _MOST_OPTIONS = 3, 6  # on a card
_in_words = functools.lru_cache(maxsize=1 << 14)(explaining.in_words)


def review(model: State, samples: Samples, found: Predictions, verdict: Verdict) -> Review:
    """The page's content before any label is given."""
    plan = agenda(model, samples, verdict.probabilities)
    return page_content(model, samples, found, verdict, plan, Given.nothing(len(samples)))


def page_content(
    model: State, samples: Samples, found: Predictions, verdict: Verdict, plan: Agenda, given: Given
) -> Review:
    """A card for each event, in the order in which to ask about them, and the labels so far."""
    members = _shown_members(plan)
    rows = [row for own in members.values() for row in own]
    frame_at, card_at = ({row: at for at, row in enumerate(each)} for each in (rows, members))
    plots, outcomes = ReadingPlots(model, samples), found.outcomes
    options = _options(verdict.select(np.array([*members])), [found.shortlist[r] for r in members])
    cards = [
        {
            "title": found.ids[row],
            "frames": [frame_at[each] for each in own],
            "lead": own.index(row),
            "learnt": bool(plan.learnt[row]),
            "predicted": found.predicted[row] or NONE,
            "outcome": outcomes[row],
            "reason": found.reason[row],
            "options": own_options,
            "why": _why(model, found, row),
            "plot": plots.of_card(own),
        }
        for (row, own), own_options in zip(members.items(), options, strict=True)
    ]
    draws = dict(zip(plan.drawn.order.tolist(), plan.drawn.draws.tolist(), strict=True))
    drawn = itertools.takewhile(card_at.__contains__, plan.random[: _drawn(plan)].tolist())
    random = [(card_at[row], str(draws[plan.drawn.events[row]])) for row in drawn]
    data = _vocabulary(model, given) | {
        "frames": _frames(samples, found, plan, rows),
        "cards": cards,
        "groups": _groups(found, verdict, members, card_at, plots),
        "random": random,
        "batchSize": min(plan.batch, len(random)),
        "columns": COLUMNS,
        "rows": _file_rows(model, samples, given, frame_at),
    }
    pictures, animals = samples.listed("pictures"), samples.listed("animals")
    boxes = [animals[row] and animals[row].box for row in rows]
    return Review(data, [pictures[row] for row in rows], boxes)


def _drawn(plan: Agenda) -> int:
    """How many cards the page may put into the random batch."""
    return max(plan.batch, _MOST_DRAWN)


def _shown_members(plan: Agenda) -> dict[int, list[int]]:
    """Each card's rows. A page that cannot hold all has the random batch, and the first others."""
    cards, sizes = plan.drawn.cards, np.bincount(plan.drawn.cards)
    drawn = plan.random[: _drawn(plan)]
    first, batch, reserve = plan.teaching[:100], drawn[: plan.batch], drawn[plan.batch :]
    wanted = np.array([*dict.fromkeys(np.concatenate([first, batch, reserve, plan.teaching]))])
    shown = wanted[sizes[wanted].cumsum() - sizes[wanted] < MOST_SHOWN]
    members: dict[int, list[int]] = {
        card: [] for card in plan.teaching[np.isin(plan.teaching, shown)].tolist()
    }
    for row in np.flatnonzero(np.isin(cards, shown)).tolist():
        members[cards[row]].append(row)
    return members


def _frames(
    samples: Samples, found: Predictions, plan: Agenda, rows: list[int]
) -> list[dict[str, Any]]:
    """Each sample, without the fields that say nothing."""
    marks, boxes, faults = marks_of(samples), boxes_of(samples), samples.has_fault()
    lacks_animal, leaders = samples.has_fault(*NO_ANIMAL, "blank"), plan.drawn.cards.tolist()

    def frame(row: int) -> dict[str, Any]:
        is_apart = found.accepted[row] and found.predicted[row] != found.predicted[leaders[row]]
        fields = {
            "id": found.ids[row],
            "mark": marks[row],
            "box": boxes[row],
            "given": found.labels[row],
            "fault": faults[row] and found.reason[row],
            "isEmpty": bool(lacks_animal[row]),
            "ownAnswer": is_apart and found.predicted[row],
        }
        return {name: value for name, value in fields.items() if value}

    return [frame(row) for row in rows]


def _why(model: State, found: Predictions, row: int) -> str:
    deciding = "; ".join(map(_in_words, found.deciding_attributes[row]))
    if not deciding or model.windows:  # A window's changes compare no two classes.
        return deciding
    return f"{found.predicted[row]} rather than {found.runner_up[row]}: {deciding}"


def _options(verdict: Verdict, shortlists: list[Any]) -> list[list[tuple[int, float]]]:
    """Each row's likeliest answers. A thing of another kind gets its nearest classes too."""
    ranking = np.argsort(-verdict.scores, axis=1, kind="stable")[:, :_MOST_OPTIONS]
    places = np.column_stack([ranking, np.full(len(ranking), verdict.scores.shape[1])])
    chances = np.take_along_axis(verdict.probabilities, places, axis=1).astype(float)
    order = np.argsort(-chances, axis=1, kind="stable")
    lengths = np.clip([*map(len, shortlists)], _LEAST_OPTIONS, _MOST_OPTIONS)
    lengths = np.minimum(lengths, ranking.shape[1] + (chances[:, -1] > 0))
    places, chances = (np.take_along_axis(each, order, axis=1) for each in (places, chances))
    triples = zip(places.tolist(), chances.round(3).tolist(), lengths, strict=True)
    return [list(zip(own, shares, strict=True))[:length] for own, shares, length in triples]


def _groups(
    found: Predictions,
    verdict: Verdict,
    members: dict[int, list[int]],
    card_at: dict[int, int],
    plots: ReadingPlots,
) -> list[dict[str, Any]]:
    """The groups of strangers, the largest first. Each holds few enough cards to look them over."""
    by_name = collections.defaultdict(list)
    for row in sorted(members):
        if found.group and found.group[row]:
            by_name[found.group[row]].append(row)
    groups = []
    for name, rows in sorted(by_name.items(), key=lambda pair: -len(pair[1])):
        rows = rows[:_MOST_IN_A_GROUP]
        mean = verdict.select(np.array(rows)).pool(np.zeros(len(rows), int)).select(np.array([0]))
        groups.append(
            {
                "title": name,
                "about": found.groups[name],
                "cards": [card_at[row] for row in rows],
                "options": _options(mean, [found.shortlist[rows[0]]])[0],
                "plot": plots.of_group([members[row] for row in rows]),
            }
        )
    return groups


def _vocabulary(model: State, given: Given) -> dict[str, Any]:
    """The classes, and the other words that a user may type."""
    known = model.all_classes.class_names
    unclear = {*given.cells("class")[given.unsure]}
    return {
        "task": hashlib.sha256(ascii(model.table.class_names).encode()).hexdigest()[:16],
        "teachable": model.judge.learns,
        "classes": (*model.candidates.class_names, NONE),
        "known": known,
        "otherNames": [*other_names(model.all_classes).items()]
        + [(in_words(name), name) for name in known if in_words(name) != name],
        "nothing": sorted(NOTHING),
        "unsure": sorted(NO_LABEL | unclear),
    }


def _file_rows(
    model: State, samples: Samples, given: Given, frame_at: dict[int, int]
) -> list[tuple[int | None, Row]]:
    """Every row of the labels file, with its sample's place on the page if it has one."""
    marks, boxes = (marks_of(samples), boxes_of(samples)) if given.rows else ([], [])
    rows: list[tuple[int | None, Row]] = []
    for at, row in given.rows.items():
        row = row | {"id": samples.ids[at], "mark": marks[at], "box": row["box"] or boxes[at]}
        if row["class"] == NONE and not row["among"]:
            row["among"] = str(len(model.candidates.class_names))
        rows.append((frame_at.get(at), row))
    return rows + [(None, row) for row in given.strays]
