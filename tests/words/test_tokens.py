import pytest

from zsl_jax.words import tokenise


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("001.Black_footed_Albatross", "black footed albatross"),
        ("has_size::large_(16_-_32_in)", "size large"),
        ("has_upperparts_color::grey", "upper parts gray"),
        ("killer+whale", "killer whale"),
        ("Furn. Leg", "furniture leg"),
        ("sailing/ boating", "sailing boating"),
        ("Brewer’s Blackbird", "brewer blackbird"),
        ("hasLongTail", "long tail"),
        ("LATIN SMALL LETTER A WITH ACUTE", "latin small letter a acute"),
        ("Cafe\u0301 हिन्दी", "café हिन्दी"),
        ("colour", "colour"),
        ("(other)", "other"),
        ("::", ""),
    ],
)
def test_names_as_they_are_written(name, words):
    assert tokenise(name) == tuple(words.split())


def test_own_aliases_override_the_built_in_ones():
    aliases = {"Grey": "grey", "rufous": "Reddish brown"}
    assert tokenise("grey rufous", aliases) == ("grey", "reddish", "brown")
