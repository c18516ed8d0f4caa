"""What a few huge classes cost the rare ones, on the field benchmark's splits."""

from collections.abc import Sequence

import numpy as np

import zsl_jax
from experiments.studies.stream import Stream
from zsl_jax import Dataset
from zsl_jax.selective import per_class_accuracy

_LEAST, RATIO = 10, 100


def class_sizes(count: int, smallest: int) -> np.ndarray:
    """Falling as the square of the rank, from `RATIO` times the smallest size."""
    return (smallest * np.maximum(RATIO / np.arange(1, count + 1) ** 2, 1)).astype(int)


def resized(known: Dataset, sizes: dict[int, int], seed: int) -> Dataset:
    """A training set with so many samples of each class. A smaller one is part of a larger one.

    Where a class has too few, the rest are made up: its mean, plus a random mix of the gaps
    between all classes' samples and their means. So they are new, and vary as real ones do.
    """
    features = np.asarray(known.features, np.float32)
    means = {label: features[known.labels == label].mean(axis=0) for label in sizes}
    gaps = features - np.array([means[label] for label in known.labels.tolist()])
    parts = []
    for label, size in sizes.items():
        random = np.random.default_rng([seed, label])
        real = features[random.permutation(np.flatnonzero(known.labels == label))[:size]]
        drawn = random.integers(len(gaps), size=(size - len(real), 4))
        parts += [real, means[label] + gaps[drawn].sum(axis=1) / 2]
    return Dataset(
        np.concatenate(parts),
        np.repeat(list(sizes), list(sizes.values())),
        known.attributes,
        known.seen,
        class_names=known.class_names,
        attribute_names=known.attribute_names,
        backbone=known.backbone,
        legend=known.legend,
    )


def study(stream: Stream, seed: int) -> dict[str, dict[str, float]]:
    """The figures of an even training set, and of the same with a long tail."""
    trained = np.random.default_rng(seed).permutation(np.unique(stream.known.labels))
    # Weak features need more samples to tell any class, so a large dataset gives more.
    smallest = max(_LEAST, len(stream.known) // len(trained) // 8)
    tail = dict(zip(trained.tolist(), class_sizes(len(trained), smallest).tolist(), strict=True))
    rare = [stream.known.class_names[label] for label, size in tail.items() if size == smallest]
    is_rare, weights, figures = np.isin(stream.labels, rare), stream.weights(), {}
    for name, sizes in {"even": dict.fromkeys(tail, smallest), "tail": tail}.items():
        model = zsl_jax.fit(resized(stream.known, sizes, seed), progress=False)
        found = model.predict(stream.features)
        predicted, right = np.array(found.predicted, object), stream.outcomes(found)[1]
        figures[name] = {
            "rare": per_class_accuracy(stream.labels[is_rare], predicted[is_rare]),
            "described": stream.accuracy(found, "described"),
            "coverage": weights @ found.accepted,
            "errors": weights @ (found.accepted & ~right),
        }
    return figures


def summary(splits: Sequence[dict[str, dict[str, float]]]) -> dict[str, str]:
    """Each figure of the even set, and then of the long tail. Risk is pooled over the splits."""

    def means(figure: str) -> np.ndarray:
        return np.mean([[each["even"][figure], each["tail"][figure]] for each in splits], axis=0)

    return {
        "Rare classes": "{:.1%} → {:.1%}".format(*means("rare")),
        "Described classes": "{:.1%} → {:.1%}".format(*means("described")),
        "Risk": "{:.1%} → {:.1%}".format(*means("errors") / np.maximum(means("coverage"), 1e-12)),
        "Coverage": "{:.0%} → {:.0%}".format(*means("coverage")),
    }
