"""Comparisons in a query, such as "under 15 cm" and "mass between 10 and 20 g"."""

import itertools
import math
import re
from collections.abc import Sequence

from zsl_jax.data.legend import Legend
from zsl_jax.data.names import some
from zsl_jax.errors import InputError
from zsl_jax.files import naming
from zsl_jax.io.tables.measurements import parse, unit_factor, unit_of
from zsl_jax.search.queries.everyday_words import GENERAL
from zsl_jax.search.queries.lexicon import stem
from zsl_jax.search.queries.phrases import LESS, MORE, OPPOSITES, comparatives
from zsl_jax.search.queries.terms import Term, any_of
from zsl_jax.words.tokens import split_words, tokenise

_NUMBER = r"-?\d+(?:\.\d+)?"
_UNIT = r"(?!(?:or|and|to)\b)[^\s\d(),;]*"
_BELOW = rf"under|below|at most|up to|(?:{LESS}) than|<=?|≤"
_ABOVE = rf"over|above|at least|(?:{MORE}) than|>=?|≥"
_INCLUSIVE = re.compile(r"at |up |between |from |.=|[≤≥]", re.IGNORECASE)
_COMPARISON = re.compile(
    rf"(?:(?:between|from|{_ABOVE}) ?(?P<low>{_NUMBER}) to|(?P<below>{_BELOW})|(?P<above>{_ABOVE})"
    rf"|\w+ than)\s*(?P<number>{_NUMBER})\s*(?P<unit>{_UNIT})",
    re.IGNORECASE,
)
# Both ends have one unit, which the first need not name.
_BOTH_ENDS = re.compile(
    rf"((between|from)|{_ABOVE})\s*({_NUMBER})\s*([^\W\d]+?)??\s*(?:and|but|to|[-–])\s*"
    rf"(?(2)|({_BELOW})\s*)(?={_NUMBER}\s*(?(4)\4\b))",
    re.IGNORECASE,
)
_OR_MORE = re.compile(
    rf"(?<![\w.])({_NUMBER} ?{_UNIT}?) ?"
    rf"(?:\+|(?:or|and) (?:({LESS}|under|below)|{MORE}|over|above|up)\b(?! *(?:than|[\d-])))",
    re.IGNORECASE,
)
_BRACKETS = re.compile(r"\(([^()]*)\)")
_HAIR = 1e-9  # By which a bound takes in, or leaves out, a value that equals it.


def without_links(text: str) -> str:
    """The query with "between 1 to 2", and plain numbers, so that nothing splits a comparison."""
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
    text = re.sub(r"(?<=\d),(?=\d)", ".", re.sub(r"(?<![\w.])\.(?=\d)", "0.", text))
    text = _OR_MORE.sub(lambda found: f"at {'most' if found[2] else 'least'} {found[1]}", text)
    text = re.sub(rf"(?:({LESS})|{MORE}) than or equal to", lambda m: "<=" if m[1] else ">=", text)
    return _BOTH_ENDS.sub(_as_range, text)


def _as_range(found: re.Match[str]) -> str:
    """Unless its ends are of two measurements, as "older" and "thinner" are."""
    first, last = found[1].lower(), (found[5] or found[1]).lower()
    pair = first.removesuffix(" than"), last.removesuffix(" than")
    is_one = "than" not in first or "than" not in last or pair in OPPOSITES
    return f"{first} {found[3]} to " if is_one else found[0]


def comparison(text: str, names: Sequence[str], legend: Legend) -> tuple[list[Term], str]:
    """A phrase's comparison, if it has one, and the rest of it. Raises if it cannot be made."""
    if not (found := _COMPARISON.search(text)):
        return [], text
    with naming(f"The comparison {text!r} cannot be made"):
        if not (found["below"] or found["above"] or found["low"]):
            raise InputError("Say 'over' or 'under'.")
        return _compared(found, names, legend)


def _compared(found: re.Match[str], names: Sequence[str], legend: Legend) -> tuple[list[Term], str]:
    low = -math.inf if found["below"] else float(found["low"] or found["number"])
    high = math.inf if found["above"] else float(found["number"])
    (low, high), unit, text = sorted((low, high)), found["unit"], found.string
    rest = f"{text[: found.start()]} {text[found.end() :]}"
    units = {
        i: unit_of(each) for i, each in enumerate(legend.sources) if each.kind == "measurement"
    }
    if unit and not any(unit_factor(unit, other) > 0 for other in ("m", "g", "d", *units.values())):
        if not any(stem(unit.lower()) in _stems(names[index]) for index in units):
            raise InputError(f"The unit {unit!r} is none of the table's.")
        unit = ""  # As in "over 4 legs", it names the measurement.
    factors = {index: unit_factor(unit or own, own) for index, own in units.items()}
    said = set(map(stem, split_words(text)))
    evidence = {i: _evidence(names[i], said) for i, factor in factors.items() if factor > 0}
    if not unit and "than" in found[0].lower():  # Then "heavier" is not said of an age.
        evidence = {index: own for index, own in evidence.items() if any(own[:2])}
    if not evidence:
        if ranges := _ranges_within(names, low, high, unit):
            return [any_of(ranges)], rest
        mend = " Name it, and give the number alone." if "" in units.values() else ""
        raise InputError(f"No measurement of the table suits it.{mend}")
    index, *others = chosen = [i for i in evidence if evidence[i] == max(evidence.values())]
    if others:
        raise InputError(f"Say which of {some(names[i] for i in chosen)} it is of.")
    low, high, inclusive = low * factors[index], high * factors[index], _INCLUSIVE.match(found[0])
    worded = f"{names[index]}: {_in_words(low, high, bool(inclusive))} {units[index]}".strip()
    hair = _HAIR * (min(abs(low), abs(high)) or 1) * (1 if inclusive else -1)
    rest = " ".join(word for word in split_words(rest) if stem(word) not in _stems(names[index]))
    return [Term("measurement", worded, (index,), (low - hair, high + hair))], rest


def _evidence(name: str, said: set[str]) -> tuple[int, bool, bool, int]:
    """Whether a phrase names a measurement, or else hints at it, or it is of the whole thing."""
    words = tokenise(name)
    own = set(map(stem, words))
    named, hinted = len(said & own), bool(said & _stems(name) - own)
    return named, hinted, GENERAL.issuperset(words), -len(words) * bool(named)


def _stems(name: str) -> set[str]:
    """Of a measurement's name, and of words such as "longer" for a length."""
    return set(map(stem, itertools.chain(split_words(name), tokenise(name), *comparatives(name))))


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


def _in_words(low: float, high: float, inclusive: bool) -> str:
    if math.isinf(low):
        return f"{'at most' if inclusive else 'under'} {high:g}"
    if math.isinf(high):
        return f"{'at least' if inclusive else 'over'} {low:g}"
    return f"from {low:g} to {high:g}" if inclusive else f"over {low:g} and under {high:g}"
