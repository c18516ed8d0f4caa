import dataclasses
import json

import numpy as np
import pytest

from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.words import AugmentedAttributes, augment, word_vectors

ATTRIBUTES = ["red wing", "black head", "black wing", "red head", "crest"]
CLASSES = ["red kite", "black headed gull"]


def unit(vector):
    return vector / np.linalg.norm(vector)


def by_the_equations(names, phrases):
    def points(name):
        vectors = word_vectors("ngrams", name.split())
        words = [unit(vectors[word].astype(float)) for word in name.split()]
        return [unit(sum(words))] if phrases else words

    concepts = [points(name) for name in ATTRIBUTES + CLASSES]

    def log_odds(word):
        nearest = [min(np.linalg.norm(word - other) for other in concept) for concept in concepts]
        return np.array([np.delete(nearest, s).mean() - own for s, own in enumerate(nearest)])

    words = [point for name in names for point in points(name)]
    return [np.mean([log_odds(a) @ log_odds(b) for a in words for b in c]) for c in concepts]


@pytest.mark.parametrize("phrases", [False, True])
def test_names_and_descriptions_follow_the_equations(phrases):
    encoder = augment(ATTRIBUTES, CLASSES, phrases=phrases)
    names = ["red kite", "crested black tern"]
    expected = [by_the_equations([name], phrases) for name in names]
    np.testing.assert_allclose(encoder.encode_names(names), expected, atol=1e-9)
    described = encoder.encode_descriptions([[1, 0, np.nan, 1, 1], [0, 0, 0, 0, 0]])
    expected = [by_the_equations(["red wing", "red head", "crest"], phrases), np.zeros(7)]
    np.testing.assert_allclose(described, expected, atol=1e-9)


@pytest.mark.parametrize("phrases", [False, True])
def test_only_phrases_know_which_part_is_red(phrases):
    encoder = augment(ATTRIBUTES, CLASSES, phrases=phrases)
    first, second = encoder.encode_descriptions([[1, 1, 0, 0, 0], [0, 0, 1, 1, 0]])
    assert np.allclose(first, second, atol=1e-2) != phrases


@pytest.fixture
def vector_file(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("red 1 0\nblack 0 1\nwing 1 1\nhead 1 -1\ntern 2 1\n")
    return path


@pytest.mark.parametrize("phrases", [False, True])
def test_unknown_words_are_reported_and_aliases_replace_them(vector_file, phrases):
    with pytest.warns(ZslWarning, match="'crest', 'gull', 'kite'"):
        encoder = augment(
            ATTRIBUTES, CLASSES, vector_file, phrases=phrases, aliases={"headed": "head"}
        )
    assert encoder.unknown == ("crest", "gull", "kite")
    encoded = encoder.encode_names(["crest", "red kite", "red"])
    np.testing.assert_array_equal(encoded[:2], [np.zeros(6), encoded[2]])


def test_stored_state_needs_no_source(vector_file):
    encoder = augment(ATTRIBUTES[:4], ["red"], vector_file).including(["black tern"])
    expected = encoder.encode_names(["black tern"])
    state = dataclasses.asdict(encoder)
    vectors = state.pop("vectors")
    vector_file.unlink()
    restored = AugmentedAttributes(vectors=vectors, **json.loads(json.dumps(state)))
    np.testing.assert_array_equal(restored.encode_names(["black tern"]), expected)


def test_bad_input(vector_file):
    with pytest.warns(ZslWarning), pytest.raises(InputError, match="fewer than two"):
        augment(["rot"], ["möwe"], vector_file)
    with pytest.raises(InputError, match="negation"):
        augment(ATTRIBUTES, CLASSES).encode_descriptions([[1, -1, 0, 0, 0]])
    with pytest.raises(InputError, match="each of the 5"):
        augment(ATTRIBUTES, CLASSES).encode_descriptions([1, 0])
