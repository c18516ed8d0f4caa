"""Data and models that the tests of the model and of the command share."""

import functools
import warnings

from tests.synthetic import make_dataset
from zsl_jax import Model, fit
from zsl_jax.data import ClassTable
from zsl_jax.data.class_sets import unseen_rows
from zsl_jax.model import Expectation
from zsl_jax.search.searcher import Searcher
from zsl_jax.selective import estimate_threshold
from zsl_jax.world.closed_world import ClosedWorld

AWKWARD = "=1+1", "<b>x</b>", "a_b $5 & 50%"
ATTRIBUTES = (
    *("red crown", "black wing", "long bill", "@tail", "<i>crest</i>"),
    *("spots", "stripes", "horns", "claws", "fur"),
)
BACKBONE = "some/model#v1-0123456789abcdef"
DATA = make_dataset().replace(
    class_names=[*(f"seen {n}" for n in range(15)), *AWKWARD, "okapi", "quagga"],
    attribute_names=ATTRIBUTES,
    backbone=BACKBONE,
)


fit_closed = functools.partial(fit, world="closed", progress=False)


def answers(found):
    """All that some predictions say."""
    return found.columns() | {"probabilities": found.probabilities, "basis": found.basis}


@functools.cache
def closed_model():
    with warnings.catch_warnings(action="ignore"):
        return fit_closed(DATA)


def around(fitted, data):
    """A model of an untuned fit, with made-up findings."""
    table = ClassTable.of(data)
    return Model(
        fitted=fitted,
        judge=ClosedWorld(),
        searcher=Searcher.untrained(data.features.shape[1], len(data.attribute_names)),
        table=table,
        candidates=unseen_rows(table),
        backbone=data.backbone,
        expectation=Expectation((0.5, 0.7), 3.0, 0.2),
        estimate=estimate_threshold([0.5], [True], 0.1),
    )
