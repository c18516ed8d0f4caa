"""A typed table's attributes in its own words, for explanations and for queries."""

from zsl_jax.data.legend import Column
from zsl_jax.words.tokens import split_words

_GENERAL = ("higher", "lower"), ("larger", "smaller"), ("more", "less"), ("greater", "fewer")
# Words for much and for little, with the measurements that they may be said of.
_COMPARATIVES = {
    ("longer", "shorter"): "length duration lifespan",
    ("wider", "narrower"): "width wingspan breadth",
    ("taller", "shorter"): "height",
    ("deeper", "shallower"): "depth",
    ("thicker", "thinner"): "thickness diameter girth",
    ("heavier", "lighter"): "mass weight",
    ("larger", "smaller"): "size area",
    ("bigger", "smaller"): "size area length",
    ("older", "younger"): "age",
    ("faster", "slower"): "speed",
    ("warmer", "colder"): "temperature temp",
    ("hotter", "cooler"): "temperature temp",
}
OPPOSITES = (*_COMPARATIVES, *_GENERAL)
MORE, LESS = ("|".join(side) for side in zip(*OPPOSITES, strict=True))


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
    own = [pair for pair, nouns in _COMPARATIVES.items() if {*nouns.split()} & {*split_words(name)}]
    return [*own, *_GENERAL]
