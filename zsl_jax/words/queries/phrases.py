"""A typed table's attributes in its own words, for explanations and for queries."""

from zsl_jax.data.legend import Column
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


def comparatives(name: str) -> list[tuple[str, str]]:
    """Pairs of words for much and for little of a measurement, the most fitting first."""
    own = [_COMPARATIVES[word] for word in split_words(name) if word in _COMPARATIVES]
    return [*own, *_GENERAL]
