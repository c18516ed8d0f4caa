"""Word vectors from a file, a Hugging Face model or the words' own spelling."""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from zsl_jax.errors import InputError
from zsl_jax.files import PathLike
from zsl_jax.networks.text_model import TextModel
from zsl_jax.words.vector_files import VECTOR_SUFFIXES, read_vectors

NGRAMS = "ngrams"
_NGRAM_WIDTH = 256
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+(@\S+)?")


def word_vectors(source: PathLike, words: Iterable[str]) -> dict[str, np.ndarray]:
    """Looks up a vector for each word.

    Args:
        source: "ngrams" for hashed character n-grams, which need no download and know spelling
            but no meaning; or a word2vec, GloVe or fastText .vec file, gzipped or not, which is
            streamed; or a Hugging Face model's "owner/name" or folder, with the `text` extra.
        words: the words to look up.

    Returns:
        A float32 [width] vector for each word that the source knows. The others are left out.

    Examples:
        >>> word_vectors("ngrams", ["wing"])["wing"].shape
        (256,)
    """
    name, wanted = os.fspath(source), sorted(set(words))
    if name == NGRAMS:
        return {word: _hashed_ngrams(word) for word in wanted}
    path = Path(name).expanduser()
    if path.is_dir():
        return _model_vectors(str(path), wanted)
    if path.exists() or path.suffix.lower() in VECTOR_SUFFIXES:
        return read_vectors(path, wanted)
    if _HUB_NAME.fullmatch(name):
        return _model_vectors(name, wanted)
    raise InputError(
        f"{name}: no such source of word vectors. Give {NGRAMS!r}, a vector file, or a Hugging "
        "Face model's folder or full name, such as sentence-transformers/all-MiniLM-L6-v2."
    )


def _hashed_ngrams(word: str) -> np.ndarray:
    """The sum of a fixed pattern of signs for the word and each of its 3- to 5-grams."""
    marked = f"<{word}>"
    grams = {marked} | {marked[i : i + n] for n in (3, 4, 5) for i in range(len(marked) - n + 1)}
    digests = b"".join(hashlib.shake_128(gram.encode()).digest(_NGRAM_WIDTH // 8) for gram in grams)
    bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(len(grams), _NGRAM_WIDTH)
    total = (2.0 * bits - 1).sum(axis=0)
    return (total / np.linalg.norm(total)).astype(np.float32)


def _model_vectors(name: str, words: Sequence[str]) -> dict[str, np.ndarray]:
    model = TextModel.load(name)
    # One at a time, so that a word's vector does not depend on its batch.
    return {word: model([word])[0] for word in words if model.knows(word)}
