"""The field benchmark: the default model on few classes, whole frames and sensors."""

import collections
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

import zsl_jax
from experiments.harness import seeds
from experiments.harness.splits import deal_classes
from experiments.studies import adapting, bursts, long_tail
from experiments.studies.stream import Stream
from zsl_jax import Dataset, Model
from zsl_jax.io.training_data import read_data
from zsl_jax.selective import per_class_accuracy

_AIM, _OVER = 0.1, 0.15
_TAUGHT = 6  # described classes, each of which gets one label in turn

Table = list[dict[str, Any]]


class Domain(NamedTuple):
    """A dataset's folder, how many of its classes play each part, and the rows of an event."""

    folder: str
    trained: int
    described: int
    strangers: int
    splits: int
    event_rows: int = 1


DOMAINS = {
    "many-birds": Domain("cub-dinov2", 150, 25, 25, splits=3),
    "few-birds": Domain("cub-dinov2", 20, 6, 4, splits=12),
    "mammals": Domain("mammals", 19, 6, 4, splits=12),  # photos, for the default backbone
    "mammals-dinov2": Domain("mammals-dinov2", 19, 6, 4, splits=12),
    "mammals-siglip": Domain("mammals-siglip", 19, 6, 4, splits=12),
    "pollen": Domain("pollen", 26, 8, 6, splits=8),
    "mahjong": Domain("mahjong", 22, 7, 5, splits=8),
    "awa-handcrafted": Domain("awa-handcrafted", 35, 9, 6, splits=4),
    "plant": Domain("tennessee-eastman", 9, 3, 3, splits=8, event_rows=40),
}


def split(data: Dataset, domain: Domain, seed: int) -> Stream:
    """Deals the classes into the domain's parts."""
    dealt, strangers = deal_classes(
        data,
        trained=domain.trained,
        described=domain.described,
        strangers=domain.strangers,
        event_rows=domain.event_rows,
        seed=seed,
    )
    return Stream.of(dealt, strangers)


def measure(model: Model, stream: Stream) -> dict[str, float]:
    """One split's figures. Shares of the stream are weighted as `fit` assumes."""
    found = model.predict(stream.features)
    confidence, right = stream.outcomes(found)
    weight = stream.weights()
    order = np.argsort(-confidence, kind="stable")
    taken, wrong = weight[order].cumsum(), (weight * ~right)[order].cumsum()
    accuracy, forecast = stream.accuracy(found, "described"), model.forecast
    return {
        "coverage": weight @ found.accepted,
        "errors": weight @ (found.accepted & ~right),
        "hindsight": taken[wrong <= _AIM * taken].max(initial=0),
        "described": accuracy,
        "useful": np.mean((found.accepted & right)[stream.kinds == "described"]),
        "harm": harm(model, stream, np.array(found.predicted, object)),
        "holds": bool(forecast and forecast.low <= accuracy <= forecast.high),
    }


def harm(model: Model, stream: Stream, before: np.ndarray) -> float:
    """The most that one correct label of a described class costs the other classes' accuracy."""
    losses = []
    for name in np.unique(stream.labels[stream.kinds == "described"])[:_TAUGHT]:
        taught = model.update(stream.features[stream.labels == name][:1], [name])
        others = (stream.labels != name) & (stream.kinds != "stranger")
        after = np.array(taught.predict(stream.features[others]).predicted, object)
        labels = stream.labels[others]
        losses.append(
            per_class_accuracy(labels, before[others]) - per_class_accuracy(labels, after)
        )
    return max(losses)


def summary(splits: Sequence[dict[str, float]]) -> dict[str, str]:
    """Risk is pooled over the splits, harm is the worst, and the others are means."""
    of = {name: np.array([each[name] for each in splits]) for name in splits[0]}
    accepted = of["coverage"].sum()
    return {
        "Useful": f"{of['useful'].mean():.0%}",
        "Risk": f"{of['errors'].sum() / accepted:.1%}" if accepted else "",
        "Over": f"{np.sum(of['errors'] > _OVER * of['coverage'])} of {len(splits)}",
        "Coverage": f"{of['coverage'].mean():.0%}",
        "Hindsight": f"{of['hindsight'].mean():.0%}",
        "Described accuracy": f"{of['described'].mean():.0%}",
        "Harm": f"{100 * of['harm'].max():.1f}",
        "Forecast holds": f"{of['holds'].sum()} of {len(splits)}",
    }


def run(folder: Path, domains: dict[str, Domain], first_seed: int) -> dict[str, Table]:
    """The tables by their titles, each with rows for every domain that it applies to."""
    tables: dict[str, Table] = collections.defaultdict(list)
    for name, domain in domains.items():
        data = read_data(folder / domain.folder)
        assert isinstance(data, Dataset)
        with warnings.catch_warnings(action="ignore", category=zsl_jax.ZslWarning):
            for title, rows in _study(name, data, domain, first_seed).items():
                tables[title] += [{"Domain": name, **row} for row in rows]
    return tables


def _study(name: str, data: Dataset, domain: Domain, first_seed: int) -> dict[str, Table]:
    fitted, adapted, pooled, tailed = [], [], [], []
    for seed in tqdm(seeds.consecutive(first_seed, domain.splits), name, unit="split"):
        stream = split(data, domain, seed)
        model = zsl_jax.fit(stream.known, progress=False)
        fitted.append(measure(model, stream))
        adapted.append(adapting.study(model, stream, seed))
        if domain.event_rows == 1:  # Both take the samples to be independent.
            pooled.append(bursts.study(model, stream, seed))
            tailed.append(long_tail.study(stream, seed))
    return {
        "After fitting": [summary(fitted)],
        "After adapting": list(adapting.summary(adapted)),
        "Events guessed from a clock": [bursts.summary(pooled)] if pooled else [],
        "From an even training set to a long tail": [long_tail.summary(tailed)] if tailed else [],
    }
