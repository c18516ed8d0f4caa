"""What a model of sensors names of its trained faults, and whether it groups the new ones."""

import collections

import numpy as np

from experiments.studies import adapting
from experiments.studies.stream import Stream
from zsl_jax import Model


def study(model: Model, stream: Stream) -> dict[str, float]:
    """One split's figures. Shares of the stream are weighted as `fit` assumes."""
    found, weights = stream.predict(model), stream.weights()
    right, is_trained = stream.outcomes(found)[1], stream.kinds == "trained"
    return {
        "window": model.windows.length if model.windows else 1,
        "coverage": weights @ found.accepted,
        "errors": weights @ (found.accepted & ~right),
        "Trained: accuracy": right[is_trained].mean(),
        "Named": (found.accepted & right)[is_trained].mean(),
        "New: refused": 1 - found.accepted[stream.kinds == "stranger"].mean(),
        "Grouped": adapting.measure(stream.adapt(model), stream)["grouped"],
    }


def summary(splits: list[dict[str, float]]) -> dict[str, str]:
    """Risk is pooled over the splits, and the others are means."""
    of = {key: np.array([each[key] for each in splits]) for key in splits[0]}
    lengths = sorted(collections.Counter(of.pop("window").tolist()).items())
    errors, accepted = of.pop("errors").sum(), of.pop("coverage").sum()
    return {
        "Window": ", ".join(f"{length} in {count}" for length, count in lengths),
        "Risk": f"{errors / accepted:.1%}" if accepted else "",
        **{name: f"{own.mean():.0%}" for name, own in of.items()},
    }
