"""Comparisons in a query, such as "under 15 cm" and "mass between 10 and 20 g"."""

import math
import re
from collections.abc import Sequence

from zsl_jax.data.legend import Legend
from zsl_jax.data.names import some
from zsl_jax.data.tables.measurements import parse, unit_factor
from zsl_jax.words.queries.everyday_words import GENERAL
from zsl_jax.words.queries.lexicon import any_of, stem
from zsl_jax.words.queries.phrases import comparatives
from zsl_jax.words.queries.terms import Term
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
_BOTH_ENDS = re.compile(
    rf"(?:over|above|more than)\s*({_NUMBER})\s*([^\W\d]*)\s+(?:and|but)\s+"
    rf"(?:under|below|less than)\s*({_NUMBER})\s*\2\b",
    re.IGNORECASE,
)
_SPELT = {
    name + ending: unit
    for unit, names in {
        "mm": "millimetre millimeter",
        "cm": "centimetre centimeter",
        "m": "metre meter",
        "km": "kilometre kilometer",
        "in": "inch inche",
        "ft": "foot feet",
        "mg": "milligram",
        "g": "gram",
        "kg": "kilogram kilo kg",
        "oz": "ounce",
        "lb": "pound lb",
    }.items()
    for name in names.split()
    for ending in ("", "s")
}
_BRACKETS = re.compile(r"\(([^()]*)\)")


def without_links(text: str) -> str:
    """The query with "between 1 to 2", and plain numbers, so that nothing splits a comparison."""
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
    text = re.sub(r"(?<=\d),(?=\d)", ".", re.sub(r"(?<![\w.])\.(?=\d)", "0.", text))
    text = _BOTH_ENDS.sub(r"between \1 to \3 \2", text)
    return _BETWEEN.sub(r"\1to", text)


def comparison(text: str, names: Sequence[str], legend: Legend) -> tuple[Term | str, str] | None:
    """A phrase's comparison, or why it cannot be made; and the rest of the phrase."""
    if not (found := _COMPARISON.search(text)):
        return None
    sources, number = legend.spelled_out(names).sources, float(found["number"])
    low = -math.inf if found["below"] else float(found["low"] or number)
    high = math.inf if found["above"] else number
    low, high = sorted((low, high))
    unit = _SPELT.get(found["unit"].lower(), found["unit"])
    rest = f"{text[: found.start()]} {text[found.end() :]}"
    units = {
        i: _unit(names[i], each.unit)
        for i, each in enumerate(sources)
        if each.kind == "measurement"
    }
    if unit and not any(unit_factor(unit, other) > 0 for other in ("m", "g", *units.values())):
        if not any(stem(unit.lower()) in _stems(names[index]) for index in units):
            return f"The unit {unit!r} is none of the table's.", rest
        unit, rest = "", f"{rest} {unit}"
    said = set(map(stem, split_words(f"{rest} {found[0]}")))
    measured = {index: unit_factor(unit or own, own) for index, own in units.items()}
    suiting = [index for index, factor in measured.items() if factor > 0]
    if len(chosen := _likeliest(suiting, names, said)) == 1:
        (index,) = chosen
        bounds = low * measured[index], high * measured[index]
        own = _stems(names[index])
        rest = " ".join(word for word in split_words(rest) if stem(word) not in own)
        worded = f"{names[index]}: {_in_words(*bounds)} {units[index]}".strip()
        return Term("measurement", worded, (index,), bounds), rest
    if not suiting and (ranges := _ranges_within(names, low, high, unit)):
        return any_of(ranges), rest
    if unit and not chosen and "" in units.values():
        return (
            "No measurement has a unit that suits it. Give the number alone, as in the table.",
            rest,
        )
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


def _unit(name: str, of_cells: str) -> str:
    """That of a column's cells, or else of its name, as in "mass (g)"."""
    return of_cells or next((u for u in _BRACKETS.findall(name) if u in _SPELT.values()), "")


def _stems(name: str) -> set[str]:
    return set(map(stem, [*_hints(name), *tokenise(name)]))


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
