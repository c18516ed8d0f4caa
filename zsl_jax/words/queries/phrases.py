"""A typed table's attributes in its own words, for explanations and for queries."""

import dataclasses
from collections.abc import Sequence

from zsl_jax.data.legend import Column, Legend
from zsl_jax.errors import InputError
from zsl_jax.words.queries.query import Query, parse_query
from zsl_jax.words.tokens import split_words

_GENERAL = ("higher", "lower"), ("larger", "smaller"), ("more", "less")
_COMPARATIVES = {
    "length": ("longer", "shorter"),
    "duration": ("longer", "shorter"),
    "width": ("wider", "narrower"),
    "wingspan": ("wider", "narrower"),
    "height": ("taller", "shorter"),
    "depth": ("deeper", "shallower"),
    "mass": ("heavier", "lighter"),
    "weight": ("heavier", "lighter"),
    "size": ("larger", "smaller"),
    "area": ("larger", "smaller"),
}


def phrase(name: str, column: Column, more: bool) -> str:
    """That a class has more of an attribute than another, or less.

    >>> phrase("bill: hooked", Column("bill", "categories", ("hooked",)), more=False)
    'bill: not hooked'
    >>> phrase("length", Column("length", "measurement"), more=True)
    'length: longer'
    """
    if column.kind == "categories":
        return name if more else f"{column.name}: not{name[len(column.name) + 1 :]}"
    if column.kind == "measurement":
        return f"{name}: {comparatives(name)[0][not more]}"
    return f"{'more' if more else 'less'} {name}"


def read_query(text: str, names: Sequence[str], legend: Legend) -> Query:
    """As `parse_query`, but also in the phrases that explanations use."""
    meanings = {name: (index, True) for index, name in enumerate(names)}
    for index, column in enumerate(legend.sources):
        if column.kind == "categories":
            meanings.setdefault(phrase(names[index], column, more=False), (index, False))
        for high, low in comparatives(column.name) if column.kind == "measurement" else ():
            meanings.setdefault(f"{column.name}: {high}", (index, True))
            meanings.setdefault(f"{column.name}: {low}", (index, False))
    query, listed = parse_query(text, list(meanings)), list(meanings.values())
    wanted: dict[int, bool] = {}
    for place in (*query.present, *query.negated):
        index, more = listed[place]
        sign = more == (place in query.present)
        if wanted.setdefault(index, sign) != sign:
            raise InputError(f"The query both asks for and negates {names[index]!r}.")
    present = tuple(index for index, sign in wanted.items() if sign)
    negated = tuple(index for index, sign in wanted.items() if not sign)
    return dataclasses.replace(query, present=present, negated=negated)


def query_phrases(query: Query, names: Sequence[str], legend: Legend) -> tuple[str, ...]:
    """How a query was read."""
    sources, said = legend.spelled_out(names).sources, []
    for index in (*query.present, *query.negated):
        more, name = index in query.present, names[index]
        plain = name if more else f"not {name}"
        said.append(
            plain if sources[index].kind == "number" else phrase(name, sources[index], more)
        )
    return tuple(said)


def comparatives(name: str) -> list[tuple[str, str]]:
    """Pairs of words for much and for little of a measurement, the most fitting first."""
    own = [_COMPARATIVES[word] for word in split_words(name) if word in _COMPARATIVES]
    return [*own, *_GENERAL]
