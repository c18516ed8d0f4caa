"""What `adapt` gains, and whether it does harm, on the inboxes of the field benchmark."""

import collections
from collections.abc import Iterator

import numpy as np

from experiments.studies.stream import Stream
from zsl_jax import Model, selective

_SMALL, _LONGEST_TAIL = 300, 40


def inboxes(stream: Stream, seed: int) -> Iterator[tuple[str, Stream, Stream]]:
    """A name, the samples to adapt to, and those to answer."""
    random, (_, classes) = (
        np.random.default_rng(seed),
        np.unique(stream.labels, return_inverse=True),
    )
    yield "whole", stream, stream
    small = stream.select(random.permutation(len(classes))[:_SMALL])
    yield f"{_SMALL} samples", small, small
    ranks = random.permutation(classes.max() + 1) / (classes.max() + 1)
    tail = stream.select(random.random(len(classes)) < 2.5 / (1 + _LONGEST_TAIL * ranks[classes]))
    yield "long tail", tail, tail
    # Later samples, among which half of the described classes appear for the first time.
    described = np.unique(classes[stream.kinds == "described"])
    is_early = random.random(len(classes)) < 0.6
    is_absent = np.isin(classes, random.permutation(described)[::2])
    yield "later samples", stream.select(is_early & ~is_absent), stream.select(~is_early)


def measure(model: Model, stream: Stream) -> dict[str, float]:
    """Shares of the stream are weighted as `fit` assumes."""
    found, is_stranger = stream.predict(model), stream.kinds == "stranger"
    right, weights = stream.outcomes(found)[1], stream.weights()
    trained, described = (stream.accuracy(found, kind) for kind in ("trained", "described"))
    members = collections.defaultdict(list)
    for group, label in zip(found.group or (), stream.labels, strict=False):
        members[group].append(label)
    members.pop("", None)
    leaders = [collections.Counter(own).most_common(1)[0] for own in members.values()]
    strangers = set(stream.labels[is_stranger])
    return {
        "useful": np.mean((found.accepted & right)[stream.kinds == "described"]),
        "coverage": weights @ found.accepted,
        "errors": weights @ (found.accepted & ~right),
        "harmonic": 2 * trained * described / (trained + described or 1),
        "auroc": selective.auroc(found.unfamiliar, is_stranger),
        "grouped": sum(n for label, n in leaders if label in strangers) / is_stranger.sum(),
    }


def study(model: Model, stream: Stream, seed: int) -> dict[str, list[dict[str, float]]]:
    """By inbox, the figures before and after. One that lacks some kind of sample is left out."""
    return {
        name: [measure(each, later) for each in (model, early.adapt(model))]
        for name, early, later in inboxes(stream, seed)
        if len(set(later.kinds)) == 3
    }


def summary(splits: list[dict[str, list[dict[str, float]]]]) -> Iterator[dict[str, str]]:
    """A row for each inbox. Risk is pooled over the splits, and the others are means."""
    for name in dict.fromkeys(name for split in splits for name in split):
        pairs = [split[name] for split in splits if name in split]
        of = {
            key: np.mean([[side[key] for side in pair] for pair in pairs], 0) for key in pairs[0][0]
        }
        yield {
            "Inbox": name,
            "Useful": "{:.0%} → {:.0%}".format(*of["useful"]),
            "Risk": "{:.1%} → {:.1%}".format(*of["errors"] / np.maximum(of["coverage"], 1e-12)),
            "Coverage": "{:.0%} → {:.0%}".format(*of["coverage"]),
            "Harmonic mean": "{:.1%} → {:.1%}".format(*of["harmonic"]),
            "Stranger AUROC": "{:.2f} → {:.2f}".format(*of["auroc"]),
            "Grouped": f"{of['grouped'][1]:.0%}",
        }
