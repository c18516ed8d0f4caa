"""What the review page shows of some predictions."""

import collections
import dataclasses
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax.data.rows import batches
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike
from zsl_jax.model import example_photos
from zsl_jax.model.answering import class_scores
from zsl_jax.model.predictions import Origin, Predictions, origin_of
from zsl_jax.model.spreading import spread_confidence
from zsl_jax.report import pages
from zsl_jax.report.thumbnails import thumbnails
from zsl_jax.world.examples import NONE

MAX_SAMPLES = 50_000
_PIXELS = 4e8  # Thumbnails shrink as they grow in number, to keep the file small.
_SMALLEST, _LARGEST, _EXAMPLE_SIDE = 128, 480, 200
_LISTED, _MOST_LISTED, _LEADING, _READINGS = 3, 6, 2, 5

Option = tuple[int, float]  # A class's place among the candidates and (none), and its probability


def review_page(found: Predictions, examples: PathLike | None) -> str:
    """The page. Its script gets a card for each sample, the most doubtful first."""
    if len(found) > MAX_SAMPLES:
        raise InputError(
            f"{len(found):,} samples is past the review page's limit of {MAX_SAMPLES:,}. "
            "Predict them in parts."
        )
    if (origin := origin_of(found)) is None:
        raise InputError("A copy of predictions has no samples to show. Use those of `predict`.")
    model, samples = origin
    classes, options, outcomes = (
        (*found.candidates, NONE),
        _options(found, origin),
        found.outcomes(),
    )
    side = int(np.clip(np.sqrt(_PIXELS / len(found)), _SMALLEST, _LARGEST))
    pictures = [None] * len(found) if samples.pictures is None else samples.pictures
    columns: dict[str, Any] = {
        "id": found.ids,
        "predicted": [name or NONE for name in found.predicted],
        "outcome": outcomes,
        "reason": found.reason or outcomes,
        "options": options,
        "rival": found.runner_up,
        "why": found.deciding_attributes,
        "given": found.labels,
        "picture": thumbnails(pictures, side),
        "readings": _readings(origin),
    }
    order = np.argsort(found.confidence, kind="stable")
    cards = [{key: values[row] for key, values in columns.items()} for row in order]
    leading = {classes[place] for own in options for place, _ in own[: _LEADING + 1]}
    # The same predictions get the same key, under which the browser keeps their labels.
    answers = found.ids, found.predicted, found.confidence.round(4).tolist(), classes
    key = hashlib.sha256(json.dumps(answers).encode()).hexdigest()[:16]
    data = {
        "key": key,
        "classes": classes,
        "cards": cards,
        "examples": _examples(found, origin, leading, examples),
        "random": np.random.default_rng(int(key, 16)).permutation(len(found)).tolist(),
    }
    return pages.render(
        "review.html",
        data=data,
        things="samples" if samples.pictures is None else "photos",
        is_open=model.open_world is not None,
        basis=found.basis,
        by_class=found.by_class(),
        by_outcome=collections.Counter(outcomes).most_common(),
    )


def _options(found: Predictions, origin: Origin) -> list[list[Option]]:
    """Each sample's shortlist, and the next likeliest answers where that is short."""
    model, samples = origin
    if (world := model.open_world) is None or found.probabilities is None:
        probabilities = spread_confidence(class_scores(model, samples.features), found.confidence)
        order = probabilities
    else:
        # What looks like another kind of thing may not be, so its nearest classes follow "none".
        lenient = dataclasses.replace(world, least_resemblance=-np.inf)
        nearest = lenient.judge(model.fitted, model.signatures(model.candidates))(samples.features)
        order = (probabilities := found.probabilities) + nearest
    lengths = np.clip(
        [len(each) for each in found.shortlist or [()] * len(found)], _LISTED, _MOST_LISTED
    )
    options = []
    for row, keys, length in zip(probabilities, order, lengths, strict=True):
        places = np.argsort(-keys, kind="stable")[:length].tolist()
        options.append([(place, round(float(row[place]), 3)) for place in places if keys[place]])
    return options


def _examples(
    found: Predictions, origin: Origin, wanted: set[str], folder: PathLike | None
) -> list[list[Any]]:
    """For each candidate, some thumbnails, each with the id of the sample that it shows, if any."""
    model, samples = origin
    kept: dict[str, Sequence[Any]] = {
        name: [path for path in paths if Path(path).is_file()]
        for name, paths in model.example_photos.items()
    }
    if folder is not None:
        kept |= example_photos.in_folder(folder, found.candidates)
    pictures = () if samples.pictures is None else samples.pictures
    ids = {_place(picture): id_ for picture, id_ in zip(pictures, found.ids, strict=False)}
    pairs = [(name, each) for name in sorted(wanted) for each in kept.get(name, ())]
    made, examples = (
        thumbnails([each for _, each in pairs], _EXAMPLE_SIDE),
        collections.defaultdict(list),
    )
    for (name, picture), thumbnail in zip(pairs, made, strict=True):
        if thumbnail:
            examples[name].append([thumbnail, ids.get(_place(picture))])
    return [examples[name] for name in found.candidates]


def _place(picture: Any) -> Path | None:
    return Path(picture).absolute() if isinstance(picture, str | Path) else None


def _readings(origin: Origin) -> list[list[tuple[str, str, float]]]:
    """Each sample's most unusual named features: name, value and distance from the usual."""
    (model, samples), names = origin, origin.model.feature_names
    if names is None or samples.measured is None or samples.pictures is not None:
        return [[]] * len(samples.ids)
    centre, factor = model.scaling.centre, model.scaling.factor
    if model.scaling.kind in ("none", "balanced"):  # They keep nothing of the training samples.
        first = np.asarray(samples.measured[:1000], np.float64)
        centre, factor = first.mean(axis=0), 1 / np.maximum(first.std(axis=0), 1e-12)
    readings = []
    for _, block in batches(samples.measured):
        for values, gaps in zip(block, (block - centre) * factor, strict=True):
            columns = np.argsort(-np.abs(gaps), kind="stable")[:_READINGS]
            readings.append([(names[c], f"{values[c]:.5g}", round(gaps[c], 1)) for c in columns])
    return readings
