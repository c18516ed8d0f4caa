"""Word vectors from a file, a Hugging Face model or the words' own spelling."""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax.data.photos.hub import load_pretrained, reason
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike
from zsl_jax.words.vector_files import SUFFIXES, read_vectors

NGRAMS = "ngrams"
_NGRAM_WIDTH = 256
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+(@\S+)?")


def word_vectors(source: PathLike, words: Iterable[str]) -> dict[str, np.ndarray]:
    """A float32 vector for each of `words` that the source knows.

    `source` is one of:
    - "ngrams": hashed character n-grams. Needs no download, and knows spelling but no meaning.
    - a word2vec, GloVe or fastText .vec file, gzipped or not. It is streamed.
    - a Hugging Face model's "owner/name" or folder, with the `text` extra.
    """
    name, wanted = os.fspath(source), sorted(set(words))
    if name == NGRAMS:
        return {word: _hashed_ngrams(word) for word in wanted}
    path = Path(name).expanduser()
    if path.is_dir():
        return _model_vectors(str(path), wanted)
    if path.exists() or path.suffix.lower() in SUFFIXES:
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
    try:
        import torch
        import transformers  # noqa: F401
    except ImportError as error:
        raise InputError(
            f"{name}: a Hugging Face model needs the text extra: in the project's folder, "
            "pip install '.[text]'."
        ) from error
    subject = (
        f"{name}: cannot be loaded as a Hugging Face text model with safetensors weights. "
        "Check the name and the connection."
    )
    (tokeniser, model), _ = load_pretrained(name, _load, subject)
    # Without the tokens around a word, since CLIP's end token is also its unknown one.
    known = [
        word
        for word in words
        if tokeniser.unk_token_id not in tokeniser.encode(word, add_special_tokens=False)
    ]
    try:
        with torch.inference_mode():
            # One at a time, so that a word's vector does not depend on its batch.
            return {word: _encode(word, tokeniser, model).float().numpy() for word in known}
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{name}: cannot embed a word alone. ({reason(error)})") from error


def _load(name: str, **source: Any) -> tuple[Any, Any]:
    import transformers

    tokeniser = transformers.AutoTokenizer.from_pretrained(name, **source)
    # Where its files are missing, transformers makes one of special tokens and perhaps a space.
    if len(tokeniser) <= len(tokeniser.all_special_tokens) + 1:
        raise FileNotFoundError("It has no tokeniser files.")
    return tokeniser, transformers.AutoModel.from_pretrained(name, use_safetensors=True, **source)


def _encode(word: str, tokeniser: Any, model: Any) -> Any:
    """The mean of the last layer, as sentence-transformers pools it, or a text tower's output."""
    if hasattr(model, "get_text_features"):
        # SigLIP reads its answer from the last position, so it needs the padding it was trained on.
        length = model.config.text_config.max_position_embeddings
        tokens = tokeniser(
            word, return_tensors="pt", truncation=True, padding="max_length", max_length=length
        )
        return model.get_text_features(**tokens).pooler_output[0]
    encoder = model.get_encoder() if model.config.is_encoder_decoder else model
    tokens = tokeniser(word, return_tensors="pt", truncation=True)
    return encoder(**tokens).last_hidden_state[0].mean(0)
