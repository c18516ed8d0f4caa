"""Studies of a deployed model on a mixed stream. Each returns a table."""

import collections
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from experiments.harness.splits import shuffle_seen
from experiments.harness.tables import Table
from experiments.studies.stream import Stream
from zsl_jax import Dataset, Model, selective
from zsl_jax.model import Predictions

# Takes the data, the world and the risk to aim at.
Fit = Callable[[Dataset, str, float], Model]


def summary(stream: Stream, found: Mapping[str, Predictions]) -> Table:
    """Accuracy by kind, how well strangers are told, and what the estimated threshold does."""
    rows, is_stranger = [], stream.kinds == "stranger"
    for name, each in found.items():
        trained, described = (stream.accuracy(each, kind) for kind in ("trained", "described"))
        harmonic = 2 * trained * described / ((trained + described) or 1)
        doubt = each.unfamiliar if each.unfamiliar.any() else -each.confidence
        told = selective.auroc(doubt, is_stranger) if is_stranger.any() else None
        area = selective.aurcc(*stream.outcomes(each))
        rows.append(
            (name, trained, described, harmonic, told, area, *stream.accepted(each).values())
        )
    columns = {"model": "", **_shares("trained", "described", "harmonic mean")}
    return Table(
        columns | {"stranger AUROC": ".3f", "AURCC": ".3f"} | _shares("coverage", "risk"), rows
    )


def certificates(model: Model, stream: Stream, risk: float, draws: int, seed: int) -> Table:
    """Calibrates on a random half of the stream, and tests on the other. Means over the draws."""
    random, rows = np.random.default_rng(seed), []
    for _ in range(draws):
        labelled, rest = map(
            stream.select, np.array_split(random.permutation(len(stream.labels)), 2)
        )
        certified = model.calibrate(labelled.features, labels=labelled.answers(), risk=risk)
        found = certified.predict(rest.features)
        assert found.shortlist is not None
        held = [
            truth in names for truth, names in zip(rest.answers(), found.shortlist, strict=True)
        ]
        coverage, wrong = rest.accepted(found).values()
        rows.append((coverage, wrong or 0, np.mean(held), np.mean([*map(len, found.shortlist)])))
    columns = {
        "over draws": "",
        **_shares("coverage", "risk", "shortlist holds"),
        "its length": ".2f",
    }
    named: dict[str, Callable] = {"mean": np.mean, "least": np.min, "most": np.max}
    return Table(
        columns, [(name, *reduce(rows, axis=0).tolist()) for name, reduce in named.items()]
    )


def updates(model: Model, stream: Stream, shots: Sequence[int], draws: int, seed: int) -> Table:
    """Teaches some samples of each described class, and tests on those that no row teaches."""
    random, found = np.random.default_rng(seed), collections.defaultdict(list)
    described = np.unique(stream.labels[stream.kinds == "described"])
    for _ in range(draws):
        pools = [random.permutation(np.flatnonzero(stream.labels == name)) for name in described]
        pools = [pool[: min(max(shots), len(pool) - 1)] for pool in pools]
        rest = stream.select(np.setdiff1d(np.arange(len(stream.labels)), np.concatenate(pools)))
        for count in (0, *shots):
            taught = stream.select(np.concatenate([pool[:count] for pool in pools]))
            updated = model.update(taught.features, taught.answers()) if count else model
            answers = updated.predict(rest.features)
            accuracies = [rest.accuracy(answers, kind) for kind in ("described", "trained")]
            coverage, wrong = rest.accepted(answers).values()
            found[count].append((*accuracies, coverage, wrong or 0))
    columns = {"samples a class": "d", **_shares("described", "trained", "coverage", "risk")}
    return Table(columns, [(count, *np.mean(rows, 0).tolist()) for count, rows in found.items()])


def update_seconds(model: Model, stream: Stream) -> float:
    """Of an update with 100 samples of all kinds."""
    some = stream.select(np.linspace(0, len(stream.labels) - 1, 100, dtype=int))
    start = time.perf_counter()
    model.update(some.features, some.answers())
    return time.perf_counter() - start


def pairs(models: Mapping[str, Model], stream: Stream) -> Table:
    """Whether the pairs that the forecast names are those that lose most samples to each other."""
    rows, described = [], stream.select(stream.kinds == "described")
    sizes = collections.Counter(described.labels)
    for name, model in models.items():
        lost: dict[frozenset[str], float] = collections.defaultdict(float)
        predicted = model.predict(described.features).predicted
        for truth, answer in zip(described.labels, predicted, strict=True):
            if answer and answer != truth:
                lost[frozenset((truth, answer))] += 1 / sizes[truth]
        worst = sorted(lost, key=lambda pair: -lost[pair])
        named = [frozenset(pair[:2]) for pair in model.forecast.pairs] if model.forecast else []
        among = [len({*named} & {*worst[:count]}) for count in (10, 20)]
        share = sum(lost.get(pair, 0) for pair in named) / (sum(lost.values()) or 1)
        rows.append((name, len(named), *among, share))
    counts = dict.fromkeys(("pairs named", "among the worst 10", "among the worst 20"), "d")
    return Table({"model": "", **counts, **_shares("their share of the errors")}, rows)


def foreign(model: Model, folder: Path) -> Table:
    """How many photos of each subfolder are accepted."""
    found = model.predict(folder)
    kinds = np.array([name.rpartition("/")[0] for name in found.ids])
    rows = [
        (kind, int(np.sum(kinds == kind)), int(found.accepted[kinds == kind].sum()))
        for kind in np.unique(kinds).tolist()
    ]
    return Table({"folder": "", "pictures": "d", "accepted": "d"}, rows)


def estimates(fit: Fit, data: Dataset, splits: int, aims: Sequence[float], seed: int) -> Table:
    """The estimated thresholds and the forecast, on random class splits of the data's own sizes."""
    found = collections.defaultdict(list)
    for split in shuffle_seen(data, splits, seed):
        mixed, plain = Stream.of(split), Stream.of(split, strangers=np.zeros(0, int))
        streams = {"open": mixed, "closed": plain.select(plain.kinds == "described")}
        for world, stream in streams.items():
            for aim in aims:
                model = fit(stream.known, world, aim)
                answers, forecast = model.predict(stream.features), model.forecast
                assert forecast is not None
                coverage, wrong = stream.accepted(answers).values()
                hindsight = selective.coverage_at_risk(*stream.outcomes(answers), aim)
                accuracy = stream.accuracy(answers, "described")
                held = forecast.low <= accuracy <= forecast.high
                accuracies = accuracy, forecast.accuracy, forecast.high - forecast.low
                found[world, aim].append((wrong or 0, coverage, hindsight, *accuracies, held))
    columns = {"world": "", "aim": ".0%", **_shares("risk", "coverage", "in hindsight")}
    columns |= _shares("per-class accuracy", "forecast", "interval's width", "interval holds")
    return Table(columns, [(*key, *np.mean(rows, axis=0).tolist()) for key, rows in found.items()])


def _shares(*headings: str) -> dict[str, str]:
    return dict.fromkeys(headings, ".1%")
