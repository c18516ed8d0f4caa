"""The built-in data: accented Latin letters, with attributes from Unicode's decompositions."""

import collections
import copy
import functools
import hashlib
import unicodedata
from collections.abc import Collection, Mapping

import numpy as np

from zsl_jax.data.dataset import Dataset
from zsl_jax.data.glyphs.drawing import FACES, draw, gradient_histograms, letters_of

_LATIN_BLOCKS = (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))
_SIZES = {16: (), 20: ("large",)}
_STYLES = ("bold", "italic", "serif", "monospaced", "large")
_IMAGES_PER_CLASS = 24
_UNSEEN_CLASSES = 100
_MIN_SEEN_CLASSES_PER_ATTRIBUTE = 3
_BATCH = 256


def glyphs() -> Dataset:
    """Pictures of accented letters in 16 faces and 2 sizes. Needs no download.

    A class is a letter, under its Unicode name. Its attributes are its base ("letter a"), its case
    ("capital", "small") and its marks ("acute", "dot below"). Each picture adds "bold", "italic",
    "serif", "monospaced" and "large", of which the class has the means. The features are gradient
    histograms. 100 classes are unseen, and a fifth of each seen class's pictures are test samples.
    Every choice follows a hash of the letter, so none depends on a seed or a score.
    """
    return copy.deepcopy(_build())


@functools.cache
def _build() -> Dataset:
    parts = _letters()
    letters = list(parts)
    unseen = _unseen(parts)
    drawn = [_drawings(letter) for letter in letters]
    samples = [glyph for of_letter in drawn for glyph in of_letter]
    names = [*sorted(set().union(*parts.values()), key=_letters_first), *_STYLES]
    described = [{*parts[letter], *FACES[face], *_SIZES[size]} for letter, face, size in samples]
    sample_attributes = np.array([[name in has for name in names] for has in described])
    labels = np.repeat(np.arange(len(letters)), [len(of_letter) for of_letter in drawn])
    seen = np.array([letter not in unseen for letter in letters])
    held_out = np.concatenate([np.arange(len(of)) < round(len(of) / 5) for of in drawn])
    pictures = np.stack([draw(*glyph, shift=_hash("shift", *glyph) % 3 - 1) for glyph in samples])
    batches = np.split(pictures, range(_BATCH, len(pictures), _BATCH))
    return Dataset(
        features=np.concatenate([gradient_histograms(batch) for batch in batches]),
        labels=labels,
        attributes=[sample_attributes[labels == row].mean(axis=0) for row in range(len(letters))],
        seen=seen,
        train=seen[labels] & ~held_out,
        class_names=[unicodedata.name(letter) for letter in letters],
        attribute_names=names,
        ids=[f"U+{ord(letter):04X}_{face}_{size}" for letter, face, size in samples],
        sample_attributes=sample_attributes,
        backbone="glyph-gradient-histograms",
        pictures=pictures,
    )


def _letters() -> dict[str, frozenset[str]]:
    """Each letter's attributes. Of two that differ only in their marks' order, the first stays."""
    by_parts: dict[frozenset[str], str] = {}
    for letter in map(chr, _LATIN_BLOCKS):
        base, *marks = list(unicodedata.normalize("NFD", letter))
        if marks and base.isascii():
            case = "capital" if base.isupper() else "small"
            parts = frozenset({f"letter {base.lower()}", case, *map(_mark_name, marks)})
            by_parts.setdefault(parts, letter)
    return {letter: parts for parts, letter in by_parts.items()}


def _mark_name(mark: str) -> str:
    """A combining mark as the letters' names call it."""
    name = unicodedata.name(mark).lower().removeprefix("combining ").replace(" accent", "")
    return name.replace("macron below", "line below")


def _letters_first(name: str) -> tuple[bool, str]:
    return not name.startswith("letter "), name


def _unseen(parts: Mapping[str, Collection[str]]) -> set[str]:
    """The first letters in hash order that leave each of their attributes enough seen classes."""
    seen_with = collections.Counter(name for names in parts.values() for name in names)
    unseen: set[str] = set()
    for letter in sorted(parts, key=_hash):
        spare = all(seen_with[name] > _MIN_SEEN_CLASSES_PER_ATTRIBUTE for name in parts[letter])
        if spare and len(unseen) < _UNSEEN_CLASSES:
            unseen.add(letter)
            seen_with.subtract(parts[letter])
    return unseen


def _drawings(letter: str) -> list[tuple[str, str, int]]:
    """Glyphs: the letter, a face, and a size in pixels."""
    faces = [face for face in FACES if letter in letters_of(face)]
    possible = [(letter, face, size) for face in faces for size in _SIZES]
    return sorted(possible, key=lambda glyph: _hash(*glyph))[:_IMAGES_PER_CLASS]


def _hash(*key: object) -> int:
    # Unlike NumPy's random streams, this is the same in every version.
    return int.from_bytes(hashlib.sha256(" ".join(map(str, key)).encode()).digest())
