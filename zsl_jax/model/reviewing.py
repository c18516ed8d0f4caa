"""What a model shows of its answers on the review page."""

import collections
from typing import Any

import numpy as np

from zsl_jax.data.names import NONE
from zsl_jax.data.samples import Samples
from zsl_jax.model import explaining
from zsl_jax.model.asking import agenda
from zsl_jax.model.state import State
from zsl_jax.report.predictions import Predictions
from zsl_jax.report.review import Review
from zsl_jax.world.verdict import Verdict

_LEAST_OPTIONS, _MOST_OPTIONS = 3, 6  # on a card


def review(model: State, samples: Samples, found: Predictions, verdict: Verdict) -> Review:
    """A card for each sample, and the order in which to ask about them."""
    plan = agenda(model, samples, verdict.probabilities)
    cards = {
        "id": found.ids,
        "mark": plan.marks,
        "learnt": plan.learnt.tolist(),
        "predicted": [name or NONE for name in found.predicted],
        "outcome": found.outcomes,
        "reason": found.reason,
        "options": [_options(found, verdict, [row]) for row in range(len(found))],
        "rival": found.runner_up,
        "why": [list(map(explaining.in_words, own)) for own in found.deciding_attributes],
        "given": found.labels,
        "picture": samples.listed("pictures"),
        "box": [each and each.box for each in samples.listed("animals")],
        "readings": explaining.unusual_readings(model, samples),
    }
    data = {
        "classes": (*found.candidates, NONE),
        "teachable": model.judge.learns,
        "groups": _group_cards(found, verdict),
        "order": plan.teaching.tolist(),
        "random": plan.random.tolist(),
        "usualBatch": plan.batch,
    }
    return Review(cards, data)


def _options(found: Predictions, verdict: Verdict, rows: list[int]) -> list[tuple[int, float]]:
    """Some samples' likeliest answers. A thing of another kind gets its nearest classes too."""
    chances, none = verdict.probabilities[rows].mean(axis=0), len(found.candidates)
    ranking = np.argsort(-verdict.scores[rows], axis=1, kind="stable")[:, :_MOST_OPTIONS]
    places = [*dict.fromkeys(ranking.ravel().tolist())] + [none] * bool(chances[-1])
    length = np.clip(len(found.shortlist[rows[0]]), _LEAST_OPTIONS, _MOST_OPTIONS)
    places = sorted(places, key=lambda place: -chances[place])[:length]
    return [(place, round(float(chances[place]), 3)) for place in places]


def _group_cards(found: Predictions, verdict: Verdict) -> list[dict[str, Any]]:
    """A card for each group of strangers, the largest first."""
    members = collections.defaultdict(list)
    for row, name in enumerate(found.group or ()):
        members[name].append(row)
    return [
        {
            "id": name,
            "about": found.groups[name],
            "members": own,
            "options": _options(found, verdict, own),
        }
        for name, own in sorted(members.items(), key=lambda pair: -len(pair[1]))
        if name
    ]
