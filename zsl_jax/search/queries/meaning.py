"""Matching unknown words to a table's words by their meaning."""

import warnings
from collections.abc import Sequence
from importlib.util import find_spec

from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.words import encoders

_LEAST_COSINE = 0.6
_MOST_WORDS = 5000


def nearest_words(words: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """Each word's nearest known one, where it is near. Empty if no encoder is installed."""
    known = [word for word in known if word.isalpha() and len(word) > 2]
    if not (0 < len(known) <= _MOST_WORDS and find_spec("transformers") and find_spec("torch")):
        return {}
    try:
        vectors = encoders.encode(encoders.SENTENCE_ENCODER, [*words, *known])
    except InputError as error:
        warnings.warn(f"Words are matched by spelling alone. {error}", ZslWarning, stacklevel=2)
        return {}
    cosines = vectors[: len(words)] @ vectors[len(words) :].T
    pairs = zip(words, cosines, strict=True)
    return {word: known[row.argmax()] for word, row in pairs if row.max() >= _LEAST_COSINE}
