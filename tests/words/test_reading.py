"""Queries as people type them."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, strategies as st

from zsl_jax import InputError
from zsl_jax.data.legend import Column, Legend
from zsl_jax.search.queries import meaning
from zsl_jax.search.queries.reading import QueryReader

COLOURS = "black", "red", "white", "yellow"
LEGEND = Legend(
    (
        *(
            Column(part, "categories", COLOURS)
            for part in ("main colour", "wing", "breast", "crown")
        ),
        Column("bill", "categories", ("hooked", "thin")),
        Column("back pattern", "categories", ("striped", "plain")),
        Column("length", "measurement", unit="cm"),
        Column("tail length", "measurement", unit="mm"),
        Column("mass", "measurement", unit="g"),
        Column("crest"),
    )
)
NAMES = LEGEND.attribute_names
CLASSES = "Yellow Warbler", "Black and white Warbler", "Herring Gull"


def read(query, tower=False, nearest=lambda *_: {}, names=NAMES, legend=LEGEND):
    learnt = np.array([name != "crest" for name in names])
    return QueryReader(names, legend, learnt, CLASSES, "bird", lambda: tower, nearest)(query)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("a red bird", "main colour: red"),
        ("hooked beaks", "bill: hooked"),
        ("yelow chest", "breast: yellow"),
        ("stripes on the back", "back pattern: striped"),
        ("black and white wings", "wing: black; wing: white"),
        ("red crown and breast", "crown: red; breast: red"),
        ("red or yellow crown, thin bill", "crown: red or crown: yellow; bill: thin"),
        ("black bird with a red head", "main colour: black; crown: red"),
        ("without red or black wings", "not wing: red; not wing: black"),
        ("no black and white wings", "not wing: black or not wing: white"),
        ("thin bill or no red crown", "bill: thin or not crown: red"),
        ("yellow warbler", "Yellow Warbler"),
        ("black and white warbler", "Black and white Warbler"),
        ("red warblers", "main colour: red; any of (Yellow Warbler, Black and white Warbler)"),
        ("white but not a gull", "main colour: white; not Herring Gull"),
        ("under 15 cm", "length: under 15 cm"),
        ("red bird longer than 0.2 m", "length: over 20 cm; main colour: red"),
        ("tail over 4 cm", "tail length: over 40 mm"),
        ("between 10 and 20 grams", "mass: from 10 to 20 g"),
        ("no more than 1 kg", "not mass: over 1000 g"),
        ("stripeless back", "not back pattern: striped"),
        ("unstriped red bird", "not back pattern: striped; main colour: red"),
        ("red crown w/o black wings", "crown: red; not wing: black"),
        ("red crown wihtout black wings", "crown: red; not wing: black"),
        ("free of stripes", "not back pattern: striped"),
        ("the crown isn't red", "not crown: red"),
        ("crown: not red or white", "not crown: red; not crown: white"),
        ("black bird with wings that are not black", "main colour: black; not wing: black"),
        ("yellow breast not white", "breast: yellow; not breast: white"),
        ("red crown not black wings", "crown: red; not wing: black"),
        ("no red, black or yellow wings", "not wing: red; not wing: black; not wing: yellow"),
        ("thin, red or black wings", "bill: thin; wing: red or wing: black"),
        ("not black and white", "not main colour: black or not main colour: white"),
        ("over 2 lbs", "mass: over 907.185 g"),
        ("mass over 1,000 g, under .5 m", "mass: over 1000 g; length: under 50 cm"),
        ("tail over 1 cm and under 2 cm", "tail length: over 10 and under 20 mm"),
        ("between 20 and 10 g", "mass: from 10 to 20 g"),
        ("not thin bill or not red crown", "not bill: thin or not crown: red"),
        ("tail thinner than 3 mm", "tail length: under 3 mm"),
        ("between 1 cm and 2 cm", "length: from 1 to 2 cm"),
        ("(red or black) wings", "wing: red or wing: black"),
        ("wings (red or black)", "wing: red or wing: black"),
        ("a bird (red or black)", "main colour: red or main colour: black"),
        ("red/black wings", "wing: red or wing: black"),
        ("no red/black wings", "not wing: red; not wing: black"),
        (
            "no hooked bill, red or black",
            "not bill: hooked; main colour: red or main colour: black",
        ),
        (
            "no stripes, red or black",
            "not back pattern: striped; main colour: red or main colour: black",
        ),
        ("(red crown, thin bill) or a gull", "(crown: red and bill: thin) or Herring Gull"),
        ("not (under 2 g or red)", "not mass: under 2 g; not main colour: red"),
        (
            "no thin bill, red crown, or black wings",
            "not bill: thin; not crown: red; not wing: black",
        ),
        ("20 g or more", "mass: at least 20 g"),
        ("20 g or less, red", "mass: at most 20 g; main colour: red"),
        ("mass 20+", "mass: at least 20 g"),
        ("mass <= 20", "mass: at most 20 g"),
        ("tail from 1-2 cm", "tail length: from 10 to 20 mm"),
        ("under 2 g or over 9 g", "mass: under 2 g or mass: over 9 g"),
        ("lighter than 5", "mass: under 5 g"),
        ("heavy, short tail", "mass: heavier; tail length: shorter"),
    ],
)
def test_readings(query, expected):
    reading = read(query)
    assert "; ".join(reading.phrases) == expected and not reading.ignored


@pytest.mark.parametrize("phrase", ["in flight", "yellow beak", "crest"])
def test_what_no_attribute_covers_goes_to_the_tower_or_is_reported(phrase):
    assert read(f"red wing, {phrase}", tower=True).phrases[1] == f"{phrase!r} (by the text tower)"
    assert read(f"not {phrase}", tower=True).terms[0].negated
    reading = read(f"red wing, {phrase}")
    assert reading.phrases == ("wing: red",) and phrase.split()[-1] in reading.ignored[0]
    with pytest.raises(InputError, match="cannot be honoured"):
        read(f"red wing, not {phrase}")


def test_a_negating_affix_spares_names_and_the_noun():
    names = "valve", "pump", "wireless"
    reading = read("wireless, valveless pump", names=names, legend=Legend())
    assert reading.phrases == ("wireless", "not valve", "pump")


def test_an_unknown_unit_is_not_taken_for_the_columns():
    with pytest.raises(InputError, match="unit 'stone'"):
        read("mass over 2 stone")
    legend = Legend((Column("mass (g)", "measurement"),))
    assert read("over 1 kg", names=["mass (g)"], legend=legend).phrases == (
        "mass (g): over 1000 g",
    )


def test_a_range_in_two_units_is_not_read_in_one():
    with pytest.raises(InputError, match="Ignored 'between 500 g'"):
        read("between 500 g and 2 kg")


def test_letters_and_ranges_in_names():
    names = "letter a", "letter e", "bold", "size::small_(5_-_9_in)", "size::big (9 - 16 in)"
    assert read("bold e", names=names, legend=Legend()).phrases == ("bold", "letter e")
    assert read("under 20 cm", names=names, legend=Legend()).phrases == (names[3],)


def test_an_encoder_matches_words_by_meaning_and_says_so(monkeypatch):
    def encode(_, words):
        return np.array([[word in ("red", "ruby"), word == "granite"] for word in words], float)

    monkeypatch.setattr(meaning, "find_spec", lambda _: True)
    monkeypatch.setattr(meaning.encoders, "encode", encode)
    reading = read("ruby crown, granite wing", nearest=meaning.nearest_words)
    assert reading.phrases == ("crown: red",) and reading.respelt == ("Read 'ruby' as 'red'.",)
    assert "granite" in reading.ignored[0]


WORDS = [
    *("red", "black", "wing", "crown", "bill", "hooked", "warbler", "bird", "flight"),
    *("and", "or", "with", ",", "under", "15", "cm", "a"),
]


@given(
    st.lists(st.sampled_from(WORDS), max_size=4),
    st.lists(st.sampled_from(WORDS), max_size=4),
    st.booleans(),
)
def test_a_negation_is_honoured_or_refused(before, after, tower):
    with contextlib.suppress(InputError):
        assert any(term.negated for term in read(" ".join([*before, "not", *after]), tower).terms)
