"""A query as two plain lists: the attributes that are wanted, and those that are not."""

from collections.abc import Mapping, Sequence

import numpy as np

from zsl_jax.data.legend import Legend
from zsl_jax.errors import InputError
from zsl_jax.retrieval.descriptions import Query
from zsl_jax.search.queries.reading import QueryReader
from zsl_jax.search.queries.terms import Compound


def parse_query(
    text: str, attribute_names: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Query:
    """Matches a query's phrases with attribute names, written exactly or as people say them.

    A negation holds up to the next comma, "but", "with" or "and". "without", "except" and their
    like carry over "and". A choice such as "red or blue" fits in neither list, so it is ignored.

    Args:
        text: a list of attributes, of at most 5,000 characters.
        attribute_names: [k] the names to match.
        aliases: as for `tokenise`.

    Returns:
        The attributes that are wanted and negated, and what was ignored.

    Raises:
        InputError: if the query is too long, names no attribute, both wants and negates one, or
            has a negation that cannot be honoured.

    Examples:
        >>> parse_query("red crown, no spots", ["has_crown_color::red", "spotted"])
        Query(present=(0,), negated=(1,), ignored=())
    """
    learnt = np.ones(len(attribute_names), bool)
    reading = QueryReader(attribute_names, Legend(), learnt, aliases=aliases)(text)
    wanted: dict[int, bool] = {}
    ignored = [*reading.respelt, *reading.ignored]
    for clause, said in zip(reading.clauses, reading.phrases, strict=True):
        if isinstance(clause, Compound):
            ignored.append(f"Ignored {said!r}, since a list of attributes cannot hold a choice.")
        elif clause.negated or len(clause.among) == 1:
            wanted.update(dict.fromkeys(clause.among, not clause.negated))
        else:
            ignored.append(f"Ignored {said!r}. Say which of them is meant.")
    if not wanted:
        raise InputError(" ".join(["The query names no single attribute.", *ignored]))
    present = tuple(index for index in wanted if wanted[index])
    negated = tuple(index for index in wanted if not wanted[index])
    return Query(present, negated, tuple(ignored))
