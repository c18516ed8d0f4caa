"""A query's logic, checked by its truth table."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from zsl_jax import InputError
from zsl_jax.data.legend import Column, Legend
from zsl_jax.search.queries.reading import QueryReader
from zsl_jax.search.queries.terms import Term

PLAIN = Legend(tuple(map(Column, ("wings", "fur", "claws", "gills"))))
TYPED = Legend((Column("coat", "categories", ("grey", "tan")), Column("fur"), Column("gills")))
MEASURED = Legend(
    (Column("age", "measurement"), Column("girth", "measurement", unit="mm"), Column("fur"))
)
ROWS = np.array(list(itertools.product((False, True), repeat=4)))
WINGS, FUR, CLAWS, GILLS = ROWS.T


def read(query, legend=PLAIN):
    names = legend.attribute_names
    return QueryReader(names, legend, np.ones(len(names), bool))(query)


def truth(part, rows=ROWS):
    if not isinstance(part, Term):
        return {"and": np.all, "or": np.any}[part.link]([truth(p, rows) for p in part.parts], 0)
    values, (low, high) = rows[:, part.among], part.bounds
    holds = values > 0 if part.kind == "attributes" else (low <= values) & (values <= high)
    return holds.any(axis=1) != part.negated


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("wings or (fur and claws)", WINGS | (FUR & CLAWS)),
        ("(wings and fur) or (claws and not gills)", (WINGS & FUR) | (CLAWS & ~GILLS)),
        ("[wings, fur] or gills", (WINGS & FUR) | GILLS),
        ("wings and fur or claws", WINGS & (FUR | CLAWS)),
        ("not (wings and fur)", ~(WINGS & FUR)),
        ("NOT(wings OR fur) AND gills", ~(WINGS | FUR) & GILLS),
        ("not (wings and fur) or gills", ~(WINGS & FUR) | GILLS),
        ("not both wings and fur, gills", ~(WINGS & FUR) & GILLS),
        ("not wings or not fur", ~WINGS | ~FUR),
        ("no wings or no fur", ~WINGS | ~FUR),
        ("not wings or (fur and claws)", ~WINGS | (FUR & CLAWS)),
        ("!wings | fur", ~WINGS | FUR),
        ("!(wings && fur) || gills", ~(WINGS & FUR) | GILLS),
        ("neither wings, fur nor claws", ~(WINGS | FUR | CLAWS)),
        ("neither wings, fur, nor claws, gills", ~(WINGS | FUR | CLAWS) & GILLS),
        ("neither wings nor fur nor claws", ~(WINGS | FUR | CLAWS)),
        ("neither (wings and fur) nor claws", ~(WINGS & FUR) & ~CLAWS),
        ("no wings, fur or claws", ~(WINGS | FUR | CLAWS)),
        ("gills without wings, fur, or claws", GILLS & ~(WINGS | FUR | CLAWS)),
        ("none of wings, fur and claws", ~(WINGS | FUR | CLAWS)),
        ("either wings, fur or claws", WINGS | FUR | CLAWS),
        ("wings, fur, or claws", WINGS | FUR | CLAWS),
        ("any of (wings, fur), gills", (WINGS | FUR) & GILLS),
        ("wings or not fur or claws", WINGS | ~FUR | CLAWS),
        ("wings or no fur or claws", WINGS | ~(FUR | CLAWS)),
        ("wings (or fur)", WINGS | FUR),
        ("not all of wings, fur and claws", ~(WINGS & FUR & CLAWS)),
        ("wings/fur", WINGS | FUR),
        ("wings / fur / claws, gills", (WINGS | FUR | CLAWS) & GILLS),
        ("wings and/or fur", WINGS | FUR),
        ("wings but not (fur or claws)", WINGS & ~(FUR | CLAWS)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_query_means_what_it_says(query, expected):
    reading = read(query)
    assert (truth(reading.tree) == expected).all() and not reading.ignored


TREES = st.recursive(
    st.integers(0, 3),
    lambda trees: (
        st.tuples(st.just("not"), trees)
        | st.tuples(st.sampled_from(["and", "or", "nor"]), trees, trees)
    ),
    max_leaves=8,
)


def written(tree, names):
    """A tree in words, with every bracket, and its truth table."""
    if isinstance(tree, int):
        return names[tree], ROWS[:, tree]
    link, *parts = tree
    texts, tables = zip(*(written(part, names) for part in parts), strict=True)
    if link == "not":
        return f"(not {texts[0]})", ~tables[0]
    table = np.all(tables, 0) if link == "and" else np.any(tables, 0) != (link == "nor")
    return f"({'neither ' * (link == 'nor')}{f' {link} '.join(texts)})", table


@settings(max_examples=150)
@given(TREES, st.sampled_from([PLAIN, TYPED]))
def test_a_tree_that_is_printed_and_read_again_keeps_its_truth_table(tree, legend):
    text, expected = written(tree, legend.attribute_names)
    try:
        reading = read(text, legend)
    except InputError as error:
        assert "both asks for and negates" in str(error) and not expected.any()
        return
    assert (truth(reading.tree) == expected).all()
    assert (truth(read(", ".join(reading.phrases), legend).tree) == expected).all()


SIZES = np.array([[4, 2, 0], [5, 3, 0], [6, 4, 0]])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("younger than 5", [1, 0, 0]),
        ("age younger than 5", [1, 0, 0]),
        ("no older than 5", [1, 1, 0]),
        ("age 5 or older", [0, 1, 1]),
        ("age at most 5", [1, 1, 0]),
        ("age not over 5", [1, 1, 0]),
        ("age greater than or equal to 5", [0, 1, 1]),
        ("older than 4 and younger than 6", [0, 1, 0]),
        ("older than 4 but thinner than 4 mm", [0, 1, 0]),
        ("age > 5", [0, 0, 1]),
        ("thinner than 3 mm", [1, 0, 0]),
        ("thicker than 0.3 cm", [0, 0, 1]),
        ("between 3 and 4 mm", [0, 1, 1]),
    ],
)
def test_a_comparison_points_the_right_way_and_is_printed_as_it_is_read(query, expected):
    reading = read(query, MEASURED)
    assert truth(reading.tree, SIZES).tolist() == expected
    assert truth(read(", ".join(reading.phrases), MEASURED).tree, SIZES).tolist() == expected


@pytest.mark.parametrize("query", ["age milder than 5", "heavier than 5", "over 5", "under 2 kg"])
def test_a_comparison_that_cannot_be_made_is_refused(query):
    with pytest.raises(InputError, match="cannot be made"):
        read(f"fur, {query}", MEASURED)
