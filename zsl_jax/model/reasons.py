"""Why each sample got its answer, in the user's own words."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from zsl_jax.data.rows import Matrix, batches
from zsl_jax.model.families import families
from zsl_jax.model.inputs import Samples
from zsl_jax.model.state import State
from zsl_jax.words.queries.phrases import phrase
from zsl_jax.world.examples import NONE
from zsl_jax.world.judge import Verdict, best_family

_ATTRIBUTES, _READINGS = 3, 5


def refusals(
    found: Verdict, pairs: Iterable[tuple[str, str]], accepted: np.ndarray, threshold: float | None
) -> tuple[str, ...]:
    """Unfamiliar if none of these takes more from the best class than its named rivals do."""
    none = found.probabilities[:, -1]
    if threshold is None:
        return tuple(np.where(found.eligible, "no threshold", "unfamiliar").tolist())
    is_torn = (1 - none - found.confidence > none) | (none == 0)
    return tuple(
        "" if sure else f"torn between {best} and {rival}" if torn else "unfamiliar"
        for sure, torn, (best, rival) in zip(accepted, is_torn, pairs, strict=True)
    )


def shortlists(
    probabilities: np.ndarray, candidates: Sequence[str], cutoffs: np.ndarray
) -> tuple[tuple[str, ...], ...]:
    """The best answer is always listed, which only adds to the coverage."""
    names = (*candidates, NONE)
    listed = probabilities >= cutoffs
    listed[np.arange(len(listed)), probabilities.argmax(axis=1)] = True
    return tuple(
        tuple(names[column] for column in sorted(np.flatnonzero(own), key=lambda at: -row[at]))
        for row, own in zip(probabilities, listed, strict=True)
    )


def broader(
    model: State, probabilities: np.ndarray, accepted: np.ndarray
) -> tuple[str, ...] | None:
    """The family of an accepted class, or of a refused sample where that keeps to the aim."""
    if model.broader is None:
        return None
    own = families(model.candidates, model.broader.column)
    best, share = best_family(probabilities, own)
    is_sure = share >= (np.inf if model.broader.threshold is None else model.broader.threshold)
    of_answers = own[probabilities[:, :-1].argmax(axis=1)]
    return tuple(np.select([accepted, is_sure], [of_answers, best], "").tolist())


def deciding_attributes(
    model: State, features: Matrix, pairs: np.ndarray
) -> tuple[tuple[str, ...], ...]:
    """For each sample's [n, 2] prediction and runner-up, which are rows of the candidates."""
    names, legend = model.candidates.attribute_names, model.candidates.legend
    if not names:
        return ((),) * len(features)
    sources = legend.spelled_out(names).sources
    why = model.panel.explain(features, np.maximum(pairs, 0), _ATTRIBUTES * (1 + legend.is_typed))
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


def unusual_readings(model: State, samples: Samples) -> list[list[tuple[str, str, float]]]:
    """Each sample's most unusual named features: name, value and distance from the usual."""
    if (names := model.feature_names) is None or samples.pictures[0] is not None:
        return [[]] * len(samples.ids)
    centre, factor = model.scaling.centre, model.scaling.factor
    if model.scaling.kind in ("none", "balanced"):  # They keep nothing of the training samples.
        first = np.asarray(samples.measured[:1000], np.float64)
        centre, factor = first.mean(axis=0), 1 / np.maximum(first.std(axis=0), 1e-12)
    readings = []
    for _, block in batches(samples.measured):
        for values, gaps in zip(block, (block - centre) * factor, strict=True):
            columns = np.argsort(-np.abs(gaps), kind="stable")[:_READINGS]
            readings.append([(names[c], f"{values[c]:.5g}", round(gaps[c], 1)) for c in columns])
    return readings
