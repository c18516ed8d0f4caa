"""Why each sample got its answer, in the user's own words."""

import re

import numpy as np

from zsl_jax.compiling import unoptimised
from zsl_jax.data.rows import Matrix
from zsl_jax.data.samples import Samples, column
from zsl_jax.model.changes import changes
from zsl_jax.model.state import State
from zsl_jax.model.windowing import each_window_once
from zsl_jax.search.queries.phrases import phrase

_ATTRIBUTES = 3
_BRIEF = 4000  # Explaining so many samples takes no longer than optimising the code for it.


def explanations(model: State, samples: Samples, pairs: np.ndarray) -> tuple[tuple[str, ...], ...]:
    """Why each sample has its answer: by its window's changes if it has one, or by attributes."""
    features, places = each_window_once(samples)
    if model.windows is None:
        return deciding_attributes(model, model.scaling(features), pairs)
    return tuple(column(changes(model.windows, model.feature_names, np.asarray(features)))[places])


def deciding_attributes(
    model: State, features: Matrix, pairs: np.ndarray
) -> tuple[tuple[str, ...], ...]:
    """What favours each prediction over its runner-up, given as [n, 2] candidates' rows."""
    names, legend = model.candidates.attribute_names, model.candidates.legend
    if not names:
        return ((),) * len(features)
    sources = legend.spelled_out(names).sources
    top = _ATTRIBUTES * (1 + legend.is_typed)
    with unoptimised(len(features) <= _BRIEF):
        why = model.classifier.explain(features, np.maximum(pairs, 0), top)
    why.attributes[pairs[:, 0] == pairs[:, 1]] = -1

    def said(attributes: list[int], present: list[bool]) -> tuple[str, ...]:
        """A column speaks once, and rather of what the prediction has than of what it lacks."""
        by_column: dict[str, tuple[int, bool]] = {}
        for index, more in zip(attributes, present, strict=True):
            if index >= 0 and more > by_column.setdefault(sources[index].name, (index, more))[1]:
                by_column[sources[index].name] = index, more
        chosen = list(by_column.values())[:_ATTRIBUTES]
        return tuple(phrase(names[index], sources[index], more) for index, more in chosen)

    return tuple(map(said, why.attributes.tolist(), why.present.tolist()))


def in_words(said: str) -> str:
    """A deciding attribute without the marks of a header that was written for programs.

    >>> [in_words(each) for each in ("more has_primary_color::red", "less long_neck")]
    ['primary color: more red', 'less long neck']
    """
    said = re.sub(r"\bhas_", "", said).replace("_", " ")
    return re.sub(r"^(more|less) (.+?)::", r"\2: \1 ", said)
