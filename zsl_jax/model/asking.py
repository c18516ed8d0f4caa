"""Which samples the review page asks about first, and which it keeps for a certificate."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zsl_jax.data.names import photo_id
from zsl_jax.data.rows import batches
from zsl_jax.data.samples import Samples
from zsl_jax.model.state import State

_USUAL_BATCH = 200
_MOST_COMPARED, _MOST_CHOSEN = 2000, 100


class Agenda(NamedTuple):
    """What to label. The first two have an entry for each sample.

    Attributes:
        marks: the same for a sample whatever its name and the model, so that labels can follow it.
        learnt: whether the model was fitted on it or taught it.
        teaching: all rows, those whose labels teach most first.
        random: the rows that are not learnt, in an order that depends on their marks alone.
        batch: how many of those make the usual random batch, which comes late in `teaching`.
    """

    marks: list[str]
    learnt: np.ndarray
    teaching: np.ndarray
    random: np.ndarray
    batch: int


def agenda(model: State, samples: Samples, probabilities: np.ndarray) -> Agenda:
    """Plans what to ask. Where labels teach nothing, the most doubtful samples come first."""
    marks, features = _marks(samples), model.scaling(samples.features)
    shuffled, learnt = (
        np.argsort(marks, kind="stable"),
        model.judge.has_learnt(features, model.spacing),
    )
    if (need := model.judge.needs(probabilities, model.candidates.class_names)) is None:
        order = np.argsort(probabilities[:, :-1].max(axis=1), kind="stable")
        return Agenda(marks, learnt, order, shuffled, min(_USUAL_BATCH, len(marks)))
    random = shuffled[~learnt[shuffled]]
    batch, compared = min(_USUAL_BATCH, len(marks) // 2, len(random)), random[:_MOST_COMPARED]
    points = model.judge.points(
        features[np.append(compared, np.flatnonzero(learnt)[:_MOST_COMPARED])]
    )
    chosen = compared[_covering(points.astype(np.float32), need[compared], batch)]
    rest = np.setdiff1d(random[batch:], chosen)
    rest = rest[np.argsort(-need[rest], kind="stable")]
    teaching = np.concatenate([chosen, rest, random[:batch], np.flatnonzero(learnt)])
    return Agenda(marks, learnt, teaching, random, batch)


def ask(model: State, samples: Samples) -> np.ndarray:
    """The rows whose labels could teach it, in the order of the review page."""
    plan = agenda(model, samples, model.verdict(samples).probabilities)
    return plan.teaching[~(plan.learnt | samples.has_fault())[plan.teaching]]


def _covering(points: np.ndarray, need: np.ndarray, reserved: int) -> list[int]:
    """Picks rows. Each is the most like the needy rows that no earlier one is like.

    The first `reserved` rows count as needy, but are not chosen. The points after those that have
    a `need` are labelled already.
    """
    is_free = (np.arange(len(need)) >= reserved) & (need > 0)
    if not is_free.any():
        return []
    likeness, labelled = np.split(np.maximum(points @ points[: len(need)].T, 0) ** 2, [len(need)])
    chosen, covered, need = [], labelled.max(axis=0, initial=0), need.astype(np.float32)
    for _ in range(min(_MOST_CHOSEN, is_free.sum())):
        gains = np.maximum(likeness - covered, 0) @ need
        chosen.append(row := int(np.where(is_free, gains, -1).argmax()))
        is_free[row], covered = False, np.maximum(covered, likeness[row])
    return chosen


def _marks(samples: Samples) -> list[str]:
    """Digests of each photo's file, since its features vary by machine, or else of the values."""
    rows = (row for _, block in batches(samples.features) for row in block.astype(np.float32))
    marks = []
    for name, picture, row in zip(samples.ids, samples.listed("pictures"), rows, strict=True):
        contents = row.tobytes()
        if isinstance(picture, str | Path) and Path(picture).is_file():
            animal = name.removeprefix(photo_id(name))
            contents = Path(picture).read_bytes() + animal.encode()
        marks.append(hashlib.sha256(contents).hexdigest()[:16])
    return marks
