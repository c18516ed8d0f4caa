"""Streams word2vec, GloVe and fastText files, keeping only the wanted words."""

import collections
import gzip
import itertools
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import numpy as np

from zsl_jax.errors import InputError
from zsl_jax.words.tokens import canonical

VECTOR_SUFFIXES = (".bin", ".gz", ".txt", ".vec")
_MAX_RECORD_BYTES = 1 << 20
_MAX_WIDTH = 1 << 15
_HEADER = re.compile(r"(\d{1,12}) ([1-9]\d{0,11})\s*", re.ASCII)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_CONCEPT, _ENGLISH = re.compile(r"/c/[a-z]{2,3}/"), "/c/en/"  # ConceptNet Numberbatch's prefixes.
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")

# A word with its vector, still unparsed because few are wanted.
_Records = Iterator[tuple[str, bytes | str]]


def read_vectors(path: Path, words: Collection[str]) -> dict[str, np.ndarray]:
    """The vectors of those `words` that the file has. An exact spelling beats another case."""
    spellings = collections.defaultdict(list)
    for word in words:
        spellings[canonical(word)].append(word)
    name = path.name.lower()
    opener: Callable = gzip.open if name.endswith(".gz") else open
    exact: dict[str, np.ndarray] = {}
    other_case: dict[str, np.ndarray] = {}
    stored, has_english = "", False
    try:
        binary = name.removesuffix(".gz").endswith(".bin") or _looks_binary(path, opener)
        for stored, record in (_binary_records if binary else _text_records)(path, opener):
            has_english |= stored.startswith(_ENGLISH)
            for spelling in {stored, stored.removeprefix(_ENGLISH)}:
                for word in spellings.get(canonical(spelling), ()):
                    found = exact if word == spelling else other_case
                    found.setdefault(word, _vector(path, stored, record))
    except (EOFError, zlib.error) as error:
        raise _damaged(path, "its compressed data is cut short or corrupt") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error}).") from error
    if not (exact or other_case or has_english) and (prefix := _CONCEPT.match(stored)):
        raise InputError(
            f"{path}: its words begin with {prefix[0]}, and only {_ENGLISH} is understood. "
            "Remove the prefix from the words of your language."
        )
    return other_case | exact


def _looks_binary(path: Path, opener: Callable) -> bool:
    """Whether the first vector holds bytes that text does not. gensim's names lack the .bin."""
    with opener(path, "rb") as file:
        header = _HEADER.fullmatch(file.readline(_MAX_RECORD_BYTES).decode("latin-1"))
        vector = file.read(_MAX_RECORD_BYTES).partition(b" ")[2]
    return bool(header and _CONTROL.search(vector[: 4 * int(header[2])]))


def _binary_records(path: Path, opener: Callable) -> _Records:
    with opener(path, "rb") as file:
        first = file.readline(_MAX_RECORD_BYTES)
        if first.startswith(_FASTTEXT_MAGIC):
            raise InputError(f"{path}: this is a fastText model. Use its .vec file instead.")
        header = _HEADER.fullmatch(first.decode("latin-1"))
        if not header or int(header[2]) > _MAX_WIDTH:
            raise _foreign(path)
        count, size = int(header[1]), 4 * int(header[2])
        buffer, start = b"", 0
        for number in range(1, count + 1):
            if len(buffer) - start < _MAX_RECORD_BYTES and (more := file.read(_MAX_RECORD_BYTES)):
                buffer, start = buffer[start:] + more, 0
            space = buffer.find(b" ", start)
            word, start = buffer[start:space].lstrip(b"\n"), space + 1 + size
            if space < 0 or start > len(buffer):
                raise _damaged(path, f"it ends in word {number} of {count}")
            yield word.decode("utf-8", "replace"), buffer[space + 1 : start]
        if (buffer[start:] + file.read(2)).strip():
            raise _foreign(path)


def _text_records(path: Path, opener: Callable) -> _Records:
    with opener(path, "rt", encoding="utf-8-sig", errors="replace", newline="\n") as file:
        typed = iter(lambda: file.readline(_MAX_RECORD_BYTES), "")
        lines = (line.rstrip().replace("\t", " ") for line in typed)
        first = next(lines, "")
        header = _HEADER.fullmatch(first)
        width = int(header[2]) if header else first.count(" ")
        if not header and not re.fullmatch(r"\S+( [-+.\deE]+)+", first):
            raise _foreign(path)
        rows = enumerate(lines, 2) if header else enumerate(itertools.chain([first], lines), 1)
        count = 0
        for number, line in rows:
            if not line:
                continue
            # A word may hold spaces, so the vector is the last `width` fields.
            fields_in_word = line.count(" ") - width + 1
            if fields_in_word < 1:
                raise _damaged(path, f"line {number} is not a word and {width} numbers")
            *word, numbers = line.split(" ", fields_in_word)
            count += 1
            yield " ".join(word), numbers
        if header and count != int(header[1]):
            raise _damaged(path, f"it holds {count} words, but its header says {header[1]}")


def _vector(path: Path, word: str, record: bytes | str) -> np.ndarray:
    try:
        values = np.frombuffer(record, "<f4") if isinstance(record, bytes) else record.split(" ")
        vector = np.array(values, np.float32)
    except ValueError as error:
        raise _damaged(path, f"the vector of {word!r} is not numbers") from error
    if not np.isfinite(vector).all():
        raise _damaged(path, f"the vector of {word!r} is not finite")
    return vector


def _damaged(path: Path, sign: str) -> InputError:
    return InputError(
        f"{path}: truncated or damaged: {sign}. Download it again, and check that its name ends "
        "in .bin or .bin.gz only if it is binary."
    )


def _foreign(path: Path) -> InputError:
    return InputError(
        f"{path}: not a word-vector file. Give word2vec binary (named .bin), or word2vec, GloVe "
        "or fastText text (named .txt or .vec); add .gz if it is gzipped, and unpack a .zip."
    )
