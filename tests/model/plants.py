"""A plant whose faults make sensors noisy, and models of its rows and of its windows."""

import functools

import numpy as np
import pandas as pd

from zsl_jax import Dataset, fit

SENSORS = "reactor pressure", "heat", "flow", "level", "torque", "current", "gas"
UNITS, LEVELS = np.array([10, 1, 1e-3, 5, 2, 0.1, 0]), np.array([2700, 75, 0.3, 90, 40, 5, 0])
# Each fault makes one or two sensors four times as noisy. The last two have no readings.
NOISY = (0,), (1,), (2,), (3,), (4,), (0, 1), (2, 3), (1, 4), (0, 3), (2, 4)
NAMES = [f"fault {number + 1}" for number in range(len(NOISY))]
SIGNATURES = np.array([np.isin(range(5), own) for own in NOISY], float)
TRAINED, LENGTH = 8, 20


def run(noisy, random, rows=LENGTH):
    return LEVELS + UNITS * random.normal(size=(rows, 7)) * np.where(np.isin(range(7), noisy), 4, 1)


def plant(runs=10, rows=LENGTH, noisy=NOISY, names=NAMES):
    random, labels = np.random.default_rng(0), np.repeat(range(TRAINED), runs)
    return Dataset(
        np.vstack([run(noisy[label], random, rows) for label in labels]),
        np.repeat(labels, rows),
        SIGNATURES,
        np.arange(len(NOISY)) < TRAINED,
        class_names=names,
        feature_names=SENSORS,
        events=np.repeat(range(len(labels)), rows),
    )


def today(faults, rows=LENGTH, seed=1):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(np.vstack([run(each, random, rows) for each in faults]), columns=SENSORS)
    return frame.assign(event=np.repeat(range(len(faults)), rows))


@functools.cache
def window_model():
    return fit(plant(), progress=False)


@functools.cache
def row_model():
    """One fault strays very far on one sensor."""
    data = plant()
    strays = np.outer(data.labels == 0, np.eye(7)[0]) * 5e4
    return fit(data.replace(features=data.features + strays), window=1, progress=False)
