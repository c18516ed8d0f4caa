"""Why each sample got its answer, in the user's own words."""

import re
from collections.abc import Sequence

import numpy as np

from zsl_jax.compiling import hastily
from zsl_jax.data.names import NOT_FOUND
from zsl_jax.data.rows import Matrix, batches
from zsl_jax.model.families import families
from zsl_jax.model.samples import Samples
from zsl_jax.model.state import State
from zsl_jax.search.queries.phrases import phrase
from zsl_jax.world.examples import NONE
from zsl_jax.world.judge import Verdict, best_family

_ATTRIBUTES, _READINGS = 3, 5
_BRIEF = 4000  # Explaining so many samples takes no longer than optimising the code for it.
# All that is kept of a sample's probabilities. Its pair is the best class and the runner-up.
ANSWER = np.dtype(
    [
        *(("pair", int, 2), ("confidence", float), ("unfamiliar", float), ("accepted", bool)),
        *(("reason", object), ("shortlist", object), ("broader", object)),
    ]
)


def answers(model: State, found: Verdict) -> np.ndarray:
    """An `ANSWER` for each sample."""
    names, threshold = model.candidates.class_names, model.threshold
    least = np.float64(np.inf if threshold is None else threshold)
    accepted, best = found.eligible & (found.confidence >= least), found.scores.argmax(axis=1)
    rival = np.where(np.arange(len(names)) == best[:, None], -np.inf, found.scores).argmax(axis=1)
    pairs = np.where(found.confidence > 0, (best, rival), NOT_FOUND).T
    reasons = _refusals(found, names, pairs, accepted, threshold)
    lists = shortlists(found.probabilities, names, model.cutoffs)
    numbers = pairs, found.confidence, found.probabilities[:, -1], accepted
    rows = zip(
        *numbers, reasons, lists, _broader(model, found.probabilities, accepted), strict=True
    )
    return np.array(list(rows), ANSWER)


def _refusals(
    found: Verdict,
    names: Sequence[str],
    pairs: np.ndarray,
    accepted: np.ndarray,
    threshold: float | None,
) -> list[str]:
    """Unfamiliar if none of these takes more from the best class than its named rivals do."""
    none = found.probabilities[:, -1]
    if threshold is None:
        return np.where(found.eligible, "no threshold", "unfamiliar").tolist()
    is_torn = (1 - none - found.confidence > none) | (none == 0)
    return [
        "" if sure else f"torn between {names[best]} and {names[rival]}" if torn else "unfamiliar"
        for sure, torn, (best, rival) in zip(accepted, is_torn, pairs, strict=True)
    ]


def shortlists(
    probabilities: np.ndarray, candidates: Sequence[str], cutoffs: np.ndarray
) -> tuple[tuple[str, ...], ...]:
    """The best answer is always listed, which only adds to the coverage."""
    names = (*candidates, NONE)
    listed = probabilities >= cutoffs
    listed[np.arange(len(listed)), probabilities.argmax(axis=1)] = True
    lists: list[list[str]] = [[] for _ in listed]
    rows, columns = listed.nonzero()
    for at in np.argsort(-probabilities[listed], kind="stable"):
        lists[rows[at]].append(names[columns[at]])
    return tuple(map(tuple, lists))


def _broader(model: State, probabilities: np.ndarray, accepted: np.ndarray) -> list[str]:
    """The family of an accepted class, or of a refused sample where that keeps to the aim."""
    if model.broader is None:
        return [""] * len(accepted)
    own = families(model.candidates, model.broader.column)
    best, share = best_family(probabilities, own)
    is_sure = share >= (np.inf if model.broader.threshold is None else model.broader.threshold)
    of_answers = own[probabilities[:, :-1].argmax(axis=1)]
    return np.select([accepted, is_sure], [of_answers, best], "").tolist()


def deciding_attributes(
    model: State, features: Matrix, pairs: np.ndarray
) -> tuple[tuple[str, ...], ...]:
    """For each sample's [n, 2] prediction and runner-up, which are rows of the candidates."""
    names, legend = model.candidates.attribute_names, model.candidates.legend
    if not names:
        return ((),) * len(features)
    sources = legend.spelled_out(names).sources
    top = _ATTRIBUTES * (1 + legend.is_typed)
    with hastily(len(features) <= _BRIEF):
        why = model.panel.explain(features, np.maximum(pairs, 0), top)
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
