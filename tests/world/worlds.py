"""A stream and an open world that the tests share."""

import functools
import warnings

from experiments.studies.stream import Stream
from tests.synthetic import make_dataset
from zsl_jax import fit

DATA = make_dataset(seen=30, unseen=12, per_class=40, features=32, attributes=14, noise=1.0)
DATA = DATA.replace(class_names=[f"species {number}" for number in range(41)] + ["=okapi"])
STREAM = Stream.of(DATA)
GRID = dict.fromkeys(("shrinkage", "error_weight", "kernel_decay", "kernel_ridge"), 0.3)
GRID |= {"attribute_power": 0.5}


@functools.cache
def open_model():
    with warnings.catch_warnings(action="ignore"):
        return fit(STREAM.known, strangers=0.3, risk=0.2, grid=GRID, progress=False)


def samples_of(name, count=None):
    return STREAM.features[STREAM.labels == name][:count]
