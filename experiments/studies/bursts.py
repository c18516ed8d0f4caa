"""What events that are guessed from a clock do to the answers, on the field benchmark's streams."""

from collections.abc import Sequence

import numpy as np

from experiments.studies.stream import Stream
from zsl_jax import Dataset, Model

_FRAMES = 5
_INTRUDERS = {"no events": None, "true bursts": 0.0, "a tenth of others": 0.1}


def runs(labels: np.ndarray, intruders: float, seed: int) -> np.ndarray:
    """Each sample's event: a run of one class, but that a share of the samples swap places."""
    random, classes = np.random.default_rng(seed), np.unique(labels, return_inverse=True)[1]
    events = np.empty(len(labels), int)
    for label in range(classes.max() + 1):
        rows = random.permutation(np.flatnonzero(classes == label))
        events[rows] = rows[np.arange(len(rows)) // _FRAMES * _FRAMES]
    moved = np.flatnonzero(random.random(len(labels)) < intruders)
    events[moved] = events[random.permutation(moved)]
    return events


def study(model: Model, stream: Stream, seed: int) -> dict[str, tuple[float, float]]:
    """By kind of event, the weighted shares of the stream that are accepted, and wrongly so."""
    known, weights, figures = stream.known, stream.weights(), {}
    for name, intruders in _INTRUDERS.items():
        inbox = Dataset(
            stream.features,
            np.full(len(weights), -1),
            known.attributes,
            known.seen,
            class_names=known.class_names,
            backbone=known.backbone,
            events=None if intruders is None else runs(stream.labels, intruders, seed),
            guessed_events=True,
        )
        found = model.predict(inbox)
        wrong = found.accepted & ~stream.outcomes(found)[1]
        figures[name] = weights @ found.accepted, weights @ wrong
    return figures


def summary(splits: Sequence[dict[str, tuple[float, float]]]) -> dict[str, str]:
    """For each kind of event, the share that is accepted and right, and in brackets the risk."""
    row = {}
    for name in _INTRUDERS:
        accepted, wrong = np.mean([each[name] for each in splits], axis=0)
        row[name.capitalize()] = f"{accepted - wrong:.0%} ({wrong / max(accepted, 1e-12):.1%})"
    return row
