"""The field benchmark: the default model on few classes, whole frames and sensors."""

import collections
import functools
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

import zsl_jax
from experiments.harness import seeds
from experiments.harness.splits import deal_classes
from experiments.studies import adapting, bursts, cold_start, long_tail, sensors, stages
from experiments.studies.stream import Stream
from zsl_jax import Dataset, Model
from zsl_jax.data.runs import Runs
from zsl_jax.io.training_data import read_data
from zsl_jax.selective import per_class_accuracy

_TAUGHT = 6  # described classes, each of which gets one label in turn

Table = list[dict[str, Any]]


class Domain(NamedTuple):
    """A dataset's folder, how many of its classes play each part, and the rows of an event.

    One with more strangers than a third of its classes is judged as it comes, and not weighted.
    """

    folder: str
    trained: int
    described: int
    strangers: int
    splits: int
    event_rows: int = 1
    cold_classes: int = 0  # how many classes a cold start lists; 0 for no cold start


DOMAINS = {
    "many-birds": Domain("cub-dinov2", 150, 25, 25, splits=3),
    "few-birds": Domain("cub-dinov2", 20, 6, 4, splits=12, cold_classes=30),
    "mammals": Domain(
        "mammals", 19, 6, 4, splits=12, cold_classes=29
    ),  # photos, for the default backbone
    "mammals-dinov2": Domain("mammals-dinov2", 19, 6, 4, splits=12, cold_classes=29),
    "mammals-siglip": Domain("mammals-siglip", 19, 6, 4, splits=12),
    "pollen": Domain("pollen", 26, 8, 6, splits=8, cold_classes=40),
    "mahjong": Domain("mahjong", 22, 7, 5, splits=8, cold_classes=34),
    "awa-handcrafted": Domain("awa-handcrafted", 35, 9, 6, splits=4),
    "plant": Domain("tennessee-eastman", 9, 3, 3, splits=8, event_rows=40),
    "strange-birds": Domain("cub-dinov2", 90, 20, 90, splits=3),
    "strange-mammals": Domain("mammals-dinov2", 13, 4, 12, splits=8),
    "strange-mahjong": Domain("mahjong", 16, 4, 14, splits=8),
}


def split(data: Dataset, domain: Domain, seed: int) -> Stream:
    """Deals the classes into the domain's parts."""
    if domain.event_rows > 1:
        data = _as_readings(data, domain.event_rows)
    dealt, strangers = deal_classes(
        data,
        trained=domain.trained,
        described=domain.described,
        strangers=domain.strangers,
        event_rows=domain.event_rows,
        seed=seed,
    )
    return Stream.of(dealt, strangers)


def _as_readings(data: Dataset, event_rows: int) -> Dataset:
    """The data as a table of sensors, in which each class's rows are one time series."""
    blocks = Runs.of(data, data.labels).places // event_rows
    return data.replace(
        feature_names=[f"sensor {number + 1}" for number in range(data.features.shape[1])],
        events=[
            f"{name}/{block}" for name, block in zip(data.listed("classes"), blocks, strict=True)
        ],
    )


def forecast_and_harm(model: Model, stream: Stream) -> tuple[bool, float]:
    """Whether the forecast's interval holds, and what `harm` finds."""
    found, forecast = stream.predict(model), model.forecast
    holds = forecast and forecast.low <= stream.accuracy(found, "described") <= forecast.high
    return bool(holds), harm(model, stream, np.array(found.predicted, object))


def harm(model: Model, stream: Stream, before: np.ndarray) -> float:
    """The most that one correct label of a described class costs the other classes' accuracy."""
    losses = []
    for name in np.unique(stream.labels[stream.kinds == "described"])[:_TAUGHT]:
        first = np.flatnonzero(stream.labels == name)[:1]
        taught = stream.select(stream.with_their_events(first)).teach(model)
        others = (stream.labels != name) & (stream.kinds != "stranger")
        after = np.array(stream.select(others).predict(taught).predicted, object)
        labels = stream.labels[others]
        losses.append(
            per_class_accuracy(labels, before[others]) - per_class_accuracy(labels, after)
        )
    return max(losses)


def _forecast_summary(splits: list[tuple[bool, float]]) -> Table:
    holds, harms = zip(*splits, strict=True)
    return [{"Forecast holds": f"{sum(holds)} of {len(holds)}", "Harm": f"{100 * max(harms):.1f}"}]


# Each one's title, and how its splits become rows.
STUDIES: dict[str, tuple[str, Callable[[list[Any]], Iterable[dict[str, Any]]]]] = {
    "stages": ("From fitting to 20 labels", stages.summary),
    "sensors": ("Trained faults, and new ones", lambda splits: [sensors.summary(splits)]),
    "cold": ("From a cold start", stages.summary),
    "forecast": ("The forecast, and the harm of one label", _forecast_summary),
    "inboxes": ("Adapting to other inboxes", adapting.summary),
    "bursts": ("Events guessed from a clock", lambda splits: [bursts.summary(splits)]),
    "tail": (
        "From an even training set to a long tail",
        lambda splits: [long_tail.summary(splits)],
    ),
}


def run(
    folder: Path, domains: dict[str, Domain], first_seed: int, studies: Collection[str] = STUDIES
) -> dict[str, Table]:
    """The tables by their titles, each with rows for every domain that it applies to."""
    tables: dict[str, Table] = collections.defaultdict(list)
    for name, domain in domains.items():
        data = read_data(folder / domain.folder)
        assert isinstance(data, Dataset)
        split_seeds = seeds.consecutive(first_seed, domain.splits)
        with warnings.catch_warnings(action="ignore", category=zsl_jax.ZslWarning):
            for title, rows in _study(data, domain, split_seeds, studies).items():
                tables[title] += [{"Domain": name, **row} for row in rows]
    return tables


def _study(
    data: Dataset, domain: Domain, split_seeds: Sequence[int], studies: Collection[str]
) -> dict[str, Table]:
    is_usual = 3 * domain.strangers < domain.trained + domain.described + domain.strangers
    are_independent = domain.event_rows == 1
    found: dict[str, list[Any]] = collections.defaultdict(list)
    for seed in tqdm(split_seeds, domain.folder, unit="split"):
        stream = split(data, domain, seed)
        model = functools.cache(functools.partial(zsl_jax.fit, stream.known, progress=False))
        if "stages" in studies:
            found["stages"].append(stages.study(model(), stream, weighted=is_usual))
        if "sensors" in studies and not are_independent:
            found["sensors"].append(sensors.study(model(), stream))
        if "cold" in studies and domain.cold_classes:
            found["cold"].append(cold_start.study(data, domain.cold_classes, seed))
        if "forecast" in studies and is_usual:
            found["forecast"].append(forecast_and_harm(model(), stream))
        if "inboxes" in studies and is_usual and are_independent:
            found["inboxes"].append(adapting.study(model(), stream, seed))
        if "bursts" in studies and is_usual and are_independent:
            found["bursts"].append(bursts.study(model(), stream, seed))
        if "tail" in studies and is_usual and are_independent:
            found["tail"].append(long_tail.study(stream, seed))
    return {STUDIES[name][0]: list(STUDIES[name][1](splits)) for name, splits in found.items()}
