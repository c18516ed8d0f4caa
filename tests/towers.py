"""Photos of made-up birds, and a text tower that knows some words for them."""

import functools
import re
import zlib

import numpy as np

from zsl_jax import Dataset
from zsl_jax.data.backbones import parts_of
from zsl_jax.words import encoders

WIDTH = 32
TOWER = "towers/tiny#v2-00000000000000aa"
PARTS = {
    "crown": ("red", "blue", "black"),
    "wing": ("red", "white", "black"),
    "bill": ("hooked", "thin"),
}
ATTRIBUTES = [f"{part}: {value}" for part, values in PARTS.items() for value in values]
WORDS = [
    first + second
    for first in ("ka", "mo", "ti", "su", "re", "lo")
    for second in ("kle", "ppit", "rnow", "sket")
]


@functools.cache
def meaning(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=WIDTH) / WIDTH**0.5


def birds(per_class=10, seed=0):
    """24 kinds, of which 6 are unseen. The last three pairs have equal attributes.

    A photo shows its kind's attributes and its name, and every fifth is in flight.
    """
    random = np.random.default_rng(seed)
    looks = np.random.default_rng(1).permutation(list(np.ndindex(3, 3, 2)))[
        [*range(18), 0, 0, 1, 1, 2, 2]
    ]
    table = np.hstack([np.eye(len(values))[looks[:, n]] for n, values in enumerate(PARTS.values())])
    traits = np.array([meaning(" ".join(name.split(": ")[::-1])) for name in ATTRIBUTES])
    labels = np.repeat(np.arange(24), per_class)
    features = (table @ traits + [meaning(word) for word in WORDS])[labels]
    features += np.outer(np.arange(len(labels)) % 5 == 0, meaning("flight"))
    features += 0.08 * random.normal(size=features.shape)
    names = [f"{n:03}.{word.title()}" for n, word in enumerate(WORDS)]
    return Dataset(
        features,
        labels,
        table,
        np.arange(24) < 18,
        class_names=names,
        attribute_names=ATTRIBUTES,
        backbone=TOWER,
    )


def install(patch):
    """Returns the list of all texts that get encoded from now on."""
    asked, known = (
        [],
        [*WORDS, "flight", *(" ".join(name.split(": ")[::-1]) for name in ATTRIBUTES)],
    )
    real = encoders.encode

    def encode(encoder, texts):
        if encoder != TOWER:
            return real(encoder, texts)
        asked.extend(texts)
        found = [
            [w for w in known if re.search(rf"\b{w}\b", text.lower())] or [text] for text in texts
        ]
        vectors = np.array([sum(map(meaning, words)) for words in found], np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    patch.setattr(encoders, "encode", encode)
    patch.setattr(
        encoders,
        "tower_of",
        lambda backbone: next((p for p in parts_of(backbone) if p.backbone == TOWER), None),
    )
    return asked
