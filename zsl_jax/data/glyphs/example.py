"""A small folder of photos with its spreadsheet, to try the commands on or to copy."""

import unicodedata

import numpy as np
from PIL import Image

from zsl_jax.files import PathLike, atomic_folder, write_csv

_VOWELS = "aeiou"
_MARKS = ("acute", "grave", "circumflex", "diaeresis", "macron")


def example_photos(folder: PathLike) -> None:
    """Writes pictures of 25 accented vowels in the photos layout. Five classes are unseen.

    Args:
        folder: a new or empty one. It gets classes.csv, and images/ with a folder for each class.
    """
    from zsl_jax.data.glyphs.letters import glyphs  # It imports matplotlib, which is slow.

    data, rows = glyphs(), []
    assert data.pictures is not None
    with atomic_folder(folder) as scratch:
        for i, j in np.ndindex(len(_VOWELS), len(_MARKS)):
            name = f"{_VOWELS[i]} {_MARKS[j]}"
            letter = unicodedata.lookup(f"LATIN SMALL LETTER {_VOWELS[i]} WITH {_MARKS[j]}")
            pictures = data.pictures[
                data.labels == data.class_names.index(unicodedata.name(letter))
            ]
            (scratch / "images" / name).mkdir(parents=True)
            for number, picture in enumerate(pictures[: 24 if i == j else 8], 1):
                # The margin keeps the marks clear of a backbone's centre crop.
                image = Image.fromarray(np.pad(picture, 3, constant_values=255))
                image.save(scratch / "images" / name / f"{number}.png")
            flags = np.eye(len(_VOWELS), dtype=int)[i], np.eye(len(_MARKS), dtype=int)[j]
            rows.append([name, "unseen" if i == j else "seen", *np.concatenate(flags)])
        header = ["class", "split", *(f"letter {vowel}" for vowel in _VOWELS), *_MARKS]
        write_csv(scratch / "classes.csv", header, rows)
