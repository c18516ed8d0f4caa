"""The Semantic Shift Benchmark's task: trained classes and strangers, with nothing described."""

import json
from pathlib import Path

import numpy as np
from scipy import optimize, special

from experiments.harness.splits import with_unseen
from experiments.harness.tables import Table
from experiments.studies.open_world import Fit
from experiments.studies.stream import Stream
from zsl_jax import Dataset, InputError, selective
from zsl_jax.data.rows import unit_rows

_PENALTIES = 1e-7, 1e-6, 1e-5, 1e-4, 1e-3


def read_split(path: Path, data: Dataset) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The known classes as a mask, and the strangers' names by difficulty."""
    names = np.array(data.class_names, object)
    try:
        split = json.loads(path.read_bytes())
        unknown = {level: names[numbers] for level, numbers in split["unknown"].items()}
        return np.isin(names, names[split["known"]]), unknown
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f'{path}: must be JSON with class numbers from 0, as {{"known": [...], "unknown": '
            f'{{"Easy": [...]}}}} ({error}).'
        ) from error


def compare(fit: Fit, data: Dataset, path: Path, risk: float) -> Table:
    """The open world beside the two usual baselines, on the same features."""
    known, unknown = read_split(path, data)
    strangers = np.flatnonzero(~known)
    stream = Stream.of(with_unseen(data, strangers), strangers)
    training, names = stream.known, np.array(stream.known.class_names, object)
    samples, stored = unit_rows(stream.features), unit_rows(np.asarray(training.features))
    found = fit(training, "open", risk).predict(stream.features)
    assert found.unfamiliar is not None
    logits, cosines = _probe(stored, training.labels, samples), samples @ stored.T
    answers = {
        "open world": (np.array(found.predicted, object), -found.unfamiliar),
        "maximum logit": (names[logits.argmax(axis=1)], logits.max(axis=1)),
        "nearest neighbour": (names[training.labels[cosines.argmax(axis=1)]], cosines.max(axis=1)),
    }
    rows, own = [], stream.kinds == "trained"
    levels = [own | np.isin(stream.labels, names) for names in unknown.values()]
    for name, (predicted, familiar) in answers.items():
        told = [selective.auroc(familiar[among], own[among]) for among in levels]
        rows.append((name, selective.per_class_accuracy(stream.labels[own], predicted[own]), *told))
    return Table(
        {"model": "", "per-class accuracy": ".1%"} | {f"AUROC {n}": ".3f" for n in unknown}, rows
    )


def _probe(features: np.ndarray, labels: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """The logits of a linear softmax, whose penalty does best on a fifth of the training rows."""
    held, targets = np.arange(len(labels)) % 5 == 0, np.eye(labels.max() + 1)[labels]
    features, samples = (
        np.pad(x, ((0, 0), (0, 1)), constant_values=1) for x in (features, samples)
    )

    def held_out_loss(penalty: float) -> float:
        logits = features[held] @ _train(features[~held], targets[~held], penalty)
        return -np.sum(targets[held] * special.log_softmax(logits, axis=1))

    return samples @ _train(features, targets, min(_PENALTIES, key=held_out_loss))


def _train(features: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    shape = features.shape[1], targets.shape[1]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = special.log_softmax(features @ flat.reshape(shape), axis=1)
        slope = features.T @ (np.exp(logs) - targets) / len(features)
        value = penalty * flat @ flat / 2 - np.sum(targets * logs) / len(features)
        return value, slope.ravel() + penalty * flat

    start = np.zeros(shape).ravel()
    return optimize.minimize(loss, start, method="L-BFGS-B", jac=True).x.reshape(shape)
