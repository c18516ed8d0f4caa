import contextlib

import pytest
from hypothesis import given, strategies as st

from zsl_jax.errors import InputError
from zsl_jax.words import Query, parse_query

NAMES = {
    "crown": "has_crown_color::red",
    "black": "has_wing_color::black",
    "red": "has_wing_color::red",
    "grey": "has_upperparts_color::grey",
    "long": "has_bill_length::longer_than_head",
    "hooked": "has_bill_shape::hooked",
    "seabird": "has_bill_shape::hooked_seabird",
    "curved": "has_bill_shape::curved_(up_or_down)",
    "pointed": "has_wing_shape::pointed-wings",
    "spotted": "has_wing_pattern::spotted",
    "horizon": "no horizon",
    "pied": "black and white",
    "bold": "bold",
    "italic": "italic",
    "e": "letter e",
    "o": "letter o",
    "acute": "acute",
    "double": "double acute",
    "plus": "type B+",
    "minus": "type B-",
}


def parse(text, **options):
    query = parse_query(text, list(NAMES.values()), **options)
    keys = list(NAMES)
    read = [keys[i] for i in query.present] + [f"-{keys[i]}" for i in query.negated]
    return " ".join(read), " ".join(query.ignored)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("red crown, black wing, not long bill", "crown black -long"),
        ("has_crown_color::red; NOT has_bill_shape::curved_(up_or_down)", "crown -curved"),
        ("A red crown and black wings.", "crown black"),
        ("red crown black wing", "crown black"),
        ("gray upperparts\nwing spots", "grey spotted"),
        ("hooked bill", "hooked"),
        ("bold italic e with double acute", "bold italic e double"),
        ("e without acute and bold", "e -acute -bold"),
        ("not bold and italic", "italic -bold"),
        ("not bold or italic but acute", "acute -bold -italic"),
        ("neither bold nor italic", "-bold -italic"),
        ("neither bold, italic nor acute", "-bold -italic -acute"),
        ("red and black wings", "red black"),
        ("bold, not red", "bold -crown -red"),
        ("dont want bold", "-bold"),
        ("doesn’t have a red crown", "-crown"),
        ("e -bold, !italic, non-acute", "e -bold -italic -acute"),
        ("e (not bold)", "e -bold"),
        ("e, sans acute", "e -acute"),
        ("not with acute", "-acute"),
        ("anything but bold", "-bold"),
        ("All but bold", "-bold"),
        ("bold rather than italic", "bold -italic"),
        ("bold instead of italic", "bold -italic"),
        ("minus bold", "-bold"),
        ("doesnt have bold", "-bold"),
        ("e \u2013bold", "e -bold"),
        ("except bold and italic", "-bold -italic"),
        ("e lacking bold and italic with acute", "e acute -bold -italic"),
        ("no horizon, black and white", "horizon pied"),
        ("not no horizon", "-horizon"),
        ("type B-, not type b+", "minus -plus"),
    ],
)
def test_queries(text, read):
    assert parse(text) == (read, "")


@pytest.mark.parametrize(
    ("text", "report"),
    [
        ("bold, red wnig", "Did you mean 'red wing'?"),
        ("bold, red", "has_crown_color::red, has_wing_color::red"),
        ("bold, italic or acute", "Ignored 'italic or acute'"),
        ("bold, not italic or not acute", "Ignored 'not italic or not acute'"),
        ("bold, not italic e", "Ignored 'not italic or not letter e'"),
        ("bold, pointed beak", "'pointed beak'"),
        ("bold, horizon", "'horizon'"),
    ],
)
def test_what_is_not_understood_is_reported(text, report):
    read, ignored = parse(text)
    assert read == "bold"
    assert report in ignored


def test_a_slip_is_mended_and_reported():
    assert parse("bold itallic") == ("bold italic", "Read 'itallic' as 'italic'.")
    assert parse("red crwn") == ("crown", "Read 'crwn' as 'crown'.")


def test_aliases():
    assert parse("hooked beak", aliases={"beak": "bill"}) == ("hooked", "")
    assert parse("hooked neb", aliases={"neb": "bill"}) == ("hooked", "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no known attribute"),
        ("eyetalic", "no known attribute.*'italic'"),
        ("bold or italic", "no single attribute.*choice"),
        ("bold, not webbed feet", "'webbed feet' cannot be honoured"),
        ("dont fancy bold", "cannot be honoured"),
        ("not (bold and italic)", "cannot hold a choice"),
        ("acute or (bold and italic)", "cannot hold a choice"),
        ("bold/italic", "cannot hold a choice"),
        ("(bold, italic", "brackets do not pair up"),
        ("bold) italic", "brackets do not pair up"),
        ("(" * 30 + "bold" + ")" * 30, "limit"),
        ("bold unless italic", "a condition"),
        ("bold xor italic", "a condition"),
        ("bold or italic but not both", "a condition"),
        ("acute, bold or webbed", "choice cannot be honoured"),
        ("red crown, not red", "both asks for and negates"),
        ("bold, not bold", "both asks for and negates"),
        ("bold: no, italic", "nothing after it"),
        ("acute absent and bold", "nothing after it"),
        ("acute-free", "nothing after it"),
        ("bold=0 italic=1", "may be a negation"),
        *((f"italic, {dash} bold", "may be a negation") for dash in "-\u2212\u2013"),
        ("bold " * 2000, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_refused_queries(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


@given(st.dictionaries(st.sampled_from(range(len(NAMES))), st.booleans(), min_size=1))
def test_exact_names_always_round_trip(wanted):
    names = list(NAMES.values())
    text = ", ".join(names[i] if has else f"not {names[i]}" for i, has in wanted.items())
    present, negated = (tuple(i for i in wanted if wanted[i] == has) for has in (True, False))
    assert parse_query(text, names) == Query(present, negated, ())


@given(st.text())
def test_any_text_is_read_or_refused(text):
    with contextlib.suppress(InputError):
        assert parse(text)[0]
