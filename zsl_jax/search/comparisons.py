"""Comparisons in a query, such as "under 15 cm" and "mass between 10 and 20 g"."""

import math
import re
from collections.abc import Sequence

from zsl_jax.data.legend import Legend
from zsl_jax.data.names import some
from zsl_jax.data.tables.measurements import parse, unit_factor
from zsl_jax.search.everyday_words import GENERAL
from zsl_jax.search.lexicon import any_of, stem
from zsl_jax.search.terms import Term
from zsl_jax.words.phrases import comparatives
from zsl_jax.words.tokens import split_words, tokenise

_NUMBER = r"-?\d+(?:\.\d+)?"
_BELOW = r"under|below|at most|up to|(?:less|fewer|smaller|shorter|lighter|lower|narrower) than|<=?"
_ABOVE = r"over|above|at least|(?:more|\w+er) than|>=?"
_COMPARISON = re.compile(
    rf"(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE})|between\s*(?P<low>{_NUMBER})\s*[^\W\d]*?\s*to)"
    rf"\s*(?P<number>{_NUMBER})\s*(?P<unit>[^\s\d]*)",
    re.IGNORECASE,
)
_BETWEEN = re.compile(rf"(between\s*{_NUMBER}\s*[^\W\d]*\s+)and\b", re.IGNORECASE)
_SPELT = {"inch": "in", "inches": "in", "feet": "ft", "grams": "g", "metres": "m", "meters": "m"}
_BRACKETS = re.compile(r"\(([^()]*)\)")


def without_links(text: str) -> str:
    """The query with "between 1 to 2", so that the "and" does not split it."""
    return _BETWEEN.sub(r"\1to", text)


def comparison(text: str, names: Sequence[str], legend: Legend) -> tuple[Term | str, str] | None:
    """A phrase's comparison, or why it cannot be made; and the rest of the phrase."""
    if not (found := _COMPARISON.search(text)):
        return None
    sources, number = legend.spelled_out(names).sources, float(found["number"])
    low = -math.inf if found["below"] else float(found["low"] or number)
    high = math.inf if found["above"] else number
    unit, rest = (
        _SPELT.get(found["unit"], found["unit"]),
        f"{text[: found.start()]} {text[found.end() :]}",
    )
    if not any(
        unit_factor(unit, other) > 0 for other in ("m", "g", *(each.unit for each in sources))
    ):
        unit, rest = "", f"{rest} {unit}"
    said = set(map(stem, split_words(f"{rest} {found[0]}")))
    measured = {
        index: unit_factor(unit or column.unit, column.unit)
        for index, column in enumerate(sources)
        if column.kind == "measurement"
    }
    suiting = [index for index, factor in measured.items() if factor > 0]
    if len(chosen := _likeliest(suiting, names, said)) == 1:
        (index,) = chosen
        bounds = low * measured[index], high * measured[index]
        own = set(map(stem, _hints(names[index]))) | set(map(stem, tokenise(names[index])))
        rest = " ".join(word for word in split_words(rest) if stem(word) not in own)
        worded = f"{names[index]}: {_in_words(*bounds)} {sources[index].unit}".strip()
        return Term("measurement", worded, (index,), bounds), rest
    if not suiting and (ranges := _ranges_within(names, low, high, unit)):
        return any_of(ranges), rest
    cause = f"Say which of {some(names[index] for index in chosen)} it is of."
    return cause if chosen else "No measurement of the table suits it.", rest


def _likeliest(indices: list[int], names: Sequence[str], said: set[str]) -> list[int]:
    """Those that the phrase names best, or else hints at, or else that are of the whole thing."""

    def evidence(index: int) -> tuple[int, bool, bool, int]:
        words = tokenise(names[index])
        named = len(said.intersection(map(stem, words)))
        hinted = not said.isdisjoint(map(stem, _hints(names[index])))
        return named, hinted, GENERAL.issuperset(words), -len(words) * bool(named)

    best = max(map(evidence, indices), default=None)
    return [index for index in indices if evidence(index) == best]


def _hints(name: str) -> list[str]:
    """Words such as "longer" for a length."""
    return [word for pair in comparatives(name) for word in pair]


def _ranges_within(names: Sequence[str], low: float, high: float, unit: str) -> list[Term]:
    """Attributes such as "small (5 - 9 in)" whose middles lie within the bounds."""
    terms = []
    for index, name in enumerate(names):
        span = next(filter(None, map(parse, _BRACKETS.findall(name.replace("_", " ")))), None)
        if span and all(re.fullmatch(_NUMBER, end) for end in span[:2]):
            middle = (float(span.low) + float(span.high)) / 2 * unit_factor(span.unit, unit)
            if low <= middle <= high:
                terms.append(Term("attributes", name, (index,)))
    return terms


def _in_words(low: float, high: float) -> str:
    if math.isinf(low) or math.isinf(high):
        return f"under {high:g}" if math.isinf(low) else f"over {low:g}"
    return f"from {low:g} to {high:g}"
