"""Finding the encoder that suits some features, and encoding texts with it."""

import functools
from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np

from zsl_jax.data.backbones import Identity, Part, parts_of, place_of, recalled
from zsl_jax.data.rows import unit_rows
from zsl_jax.networks.hub import has_text_tower, transformers_module
from zsl_jax.networks.text_model import TextModel
from zsl_jax.words.tokens import split_words
from zsl_jax.words.vectors import NGRAMS, word_vectors

SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH = 32
# Ends a pinned name if the encoder does not take the mean. Stored vectors without it are means.
_OWN_POOLING = "#own-pooling"

_loaded = functools.lru_cache(maxsize=2)(TextModel.load)


def tower_of(backbone: str | None) -> Part | None:
    """The first of the recorded backbones that encodes text into the space of its features."""
    for part in parts_of(backbone):
        if recorded := Identity.parse(part.backbone):
            if not find_spec("transformers"):  # It is slow to import, and says how to install it.
                transformers_module(recorded.place, "text")
            if has_text_tower(recorded.place):
                return part
    return None


def pinned(encoder: str) -> str:
    """A name under which the same encoder will be found again."""
    if encoder == NGRAMS:
        return encoder
    model = _loaded(place_of(encoder.removesuffix(_OWN_POOLING)), True)
    return model.name if model.pooling == "mean" else model.name + _OWN_POOLING


def encode(encoder: str, texts: Sequence[str]) -> np.ndarray:
    """[texts, width] at unit length. `encoder` is "ngrams", a text model or a backbone's record."""
    if encoder == NGRAMS:
        words = [split_words(text) or [text] for text in texts]
        vectors = [sum(word_vectors(NGRAMS, own).values()) for own in words]
    else:
        name = recalled(encoder)
        model = _loaded(name.removesuffix(_OWN_POOLING), name.endswith(_OWN_POOLING))
        starts = range(0, len(texts), _BATCH)
        vectors = [row for start in starts for row in model(texts[start : start + _BATCH])]
    return unit_rows(np.array(vectors)).astype(np.float32)
