"""Taking a lesson back, so that nothing of it stays in the model."""

import dataclasses

import numpy as np

from zsl_jax.data.events import SAME, nearest
from zsl_jax.data.samples import column
from zsl_jax.model.adapting import describe_inbox
from zsl_jax.model.sensor_ranges import SensorRanges
from zsl_jax.model.state import M, State
from zsl_jax.model.updating import with_judge
from zsl_jax.world.ledger import Ledger


def forget(model: M, what: str | int) -> M:
    """The model without a lesson of this number, or without all that it was taught of a class."""
    judge = model.judge.learner().forget(what)
    after = with_judge(model, judge)
    # A class whose samples were all given other labels comes back if that lesson goes.
    made = [
        name
        for name in model.made_classes
        if name in judge.ledger.labels or judge.sample_counts([name])[0]
    ]
    gone = [name for name in model.made_classes if name not in made]
    after = dataclasses.replace(
        after,
        made_classes=tuple(made),
        sources=model.sources and model.sources.without(gone),
        ranges=model.ranges and _still_taught(model, model.ranges, judge.ledger),
    )
    # What it says of its inbox may name a class that is gone.
    return describe_inbox(after) if gone and judge.inbox else after


def _still_taught(model: State, ranges: SensorRanges, ledger: Ledger) -> SensorRanges:
    """The ranges, with only those taught readings that some lesson still has."""
    if not ranges.taught:
        return ranges
    readings = np.asarray(model.scaling(ranges.taught_features), np.float32)
    limit, labels = SAME * model.spacing.limit(len(ledger.labels)), column(ledger.labels)
    kept = np.zeros(len(readings), bool)
    for name in set(ranges.taught):
        own = column(ranges.taught) == name
        kept[own] = nearest(readings[own], ledger.features[labels == name], limit) >= 0
    return ranges.select(kept)
