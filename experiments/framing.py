"""Measures how well embedded camera-trap frames are told apart, with nothing fitted.

python -m experiments.framing EVENTS.csv DATA...

EVENTS.csv has the columns `id` and `camera`. Each DATA is a folder that `zsl-jax embed` made, say
with another --frame or with --boxes. "A,B" puts two backbones' features side by side.
"""

import csv
import functools
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from experiments.harness.tables import Table
from zsl_jax import Dataset, InputError, load
from zsl_jax.data import joined
from zsl_jax.data.names import photo_id
from zsl_jax.data.rows import unit_rows
from zsl_jax.words.encoders import tower_of
from zsl_jax.words.grounding import directions


def nearest_mean_accuracy(features: np.ndarray, labels: np.ndarray, cameras: np.ndarray) -> float:
    """The share of frames nearest by cosine to their class's mean over the other cameras.

    A camera's frames share a background, which would give their class away.
    """
    features, right = unit_rows(features), 0
    for camera in np.unique(cameras):
        own = cameras == camera
        classes = np.unique(labels[~own])
        means = np.array([features[~own & (labels == each)].mean(0) for each in classes])
        right += (classes[(features[own] @ unit_rows(means).T).argmax(1)] == labels[own]).sum()
    return right / len(labels)


def names_accuracy(data: Dataset) -> float | None:
    """The share of frames nearest to their class's name, or None without a text tower."""
    if not tower_of(data.backbone):
        return None
    prompts = [f"a photo of a {name}." for name in data.class_names]
    names = directions(data.backbone, data.features.shape[1], prompts)
    return float(np.mean((np.asarray(data.features) @ names.T).argmax(1) == data.labels))


def measure(camera_of: Mapping[str, str], folders: Sequence[str]) -> Table:
    """A row for each folder, or pair of folders."""
    rows = []
    for name in folders:
        data = functools.reduce(joined, map(load, name.split(",")))
        if lost := [each for each in map(photo_id, data.ids) if each not in camera_of]:
            raise InputError(f"{name}: no camera is given for {lost[0]}.")
        cameras = np.array([camera_of[photo_id(each)] for each in data.ids])
        by_means = nearest_mean_accuracy(np.asarray(data.features), data.labels, cameras)
        rows.append((name, by_means, names_accuracy(data)))
    return Table({"data": "s", "nearest class mean": ".1%", "names alone": ".1%"}, rows)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with Path(sys.argv[1]).open(encoding="utf-8-sig", newline="") as file:
        print(measure({row["id"]: row["camera"] for row in csv.DictReader(file)}, sys.argv[2:]))
