"""Faults that show in no sensor. Every such fault, and normal operation too, looks the same."""

import itertools
import re

import numpy as np

from zsl_jax.core.windows import LEAST_CHANGE, mean_features
from zsl_jax.data.names import NONE, folded, some
from zsl_jax.world.examples import Examples
from zsl_jax.world.verdict import Verdict

_NORMAL = re.compile(
    r"(normal|nominal|healthy|ok|good|baseline|no fault|fault ?free)"
    r"( (operation|operating|state|condition|run))*|(fault|idv|class)? ?0+"
)


def quiet_classes(examples: Examples) -> list[str]:
    """The classes whose mean window is a usual one.

    There are none if some class is normal operation, since that then competes for such windows.
    """
    sampled = (examples.counts > 0) & (np.array(examples.names, object) != NONE)
    names = list(itertools.compress(examples.names, sampled))
    if any(_NORMAL.fullmatch(re.sub(r"[\W_]+", " ", folded(name)).strip()) for name in names):
        return []
    symptoms = np.abs(mean_features(examples.sums[sampled])).max(axis=1)
    return list(itertools.compress(names, symptoms < LEAST_CHANGE))


def doubted(found: Verdict, is_quiet: np.ndarray) -> Verdict:
    """Gives half of each quiet class's probability to none of these, so it is never accepted."""
    if not is_quiet.any():
        return found
    probabilities = found.probabilities.copy()
    probabilities[:, :-1][:, is_quiet] /= 2
    probabilities[:, -1] += probabilities[:, :-1][:, is_quiet].sum(axis=1)
    best = found.scores.argmax(axis=1)
    return Verdict(found.scores, probabilities, probabilities[np.arange(len(best)), best])


def in_words(names: list[str]) -> str:
    """The line of a model's summary."""
    return (
        f"Quiet       {some(names)}: no sensor shows it, so normal operation would look the same, "
        "and it is never accepted. If a class is normal operation, call it 'normal'."
    )
