"""A small folder of photos with its spreadsheet, to try the commands on or to copy."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from zsl_jax.files import PathLike, atomic_folder, check_unused, write_csv

_VOWELS = "aeiou"
_MARKS = ("acute", "grave", "circumflex", "diaeresis", "macron")
_STRANGERS = "N WITH TILDE", "C WITH CEDILLA", "S WITH CARON", "Z WITH DOT ABOVE"


def example_photos(folder: PathLike, inbox: PathLike | None = None) -> None:
    """Writes pictures of 25 accented vowels in the photos layout. Five classes are unseen.

    Args:
        folder: a new or empty one. It gets classes.csv, and images/ with a folder for each class.
        inbox: another, for a stream of new pictures in no order. It takes all those of the unseen
            classes, and some of seen classes and of letters that are in no class.
    """
    from zsl_jax.data.glyphs.letters import glyphs  # It imports matplotlib, which is slow.

    data, rows, stream = glyphs(), [], []

    def pictures(letter: str) -> list[np.ndarray]:
        assert data.pictures is not None
        label = data.class_names.index(f"LATIN SMALL LETTER {letter.upper()}")
        return list(data.pictures[data.labels == label])

    if inbox is not None:
        check_unused(inbox)
    with atomic_folder(folder) as scratch:
        for i, j in np.ndindex(len(_VOWELS), len(_MARKS)):
            name, own = f"{_VOWELS[i]} {_MARKS[j]}", pictures(f"{_VOWELS[i]} with {_MARKS[j]}")
            stream += own[:24] if i == j else own[8:12]
            if i != j or inbox is None:
                _write(scratch / "images" / name, own[: 24 if i == j else 8])
            flags = np.eye(len(_VOWELS), dtype=int)[i], np.eye(len(_MARKS), dtype=int)[j]
            rows.append([name, "unseen" if i == j else "seen", *np.concatenate(flags)])
        header = ["class", "split", *(f"letter {vowel}" for vowel in _VOWELS), *_MARKS]
        write_csv(scratch / "classes.csv", header, rows)
    if inbox is not None:
        stream += [picture for letter in _STRANGERS for picture in pictures(letter)[:8]]
        with atomic_folder(inbox) as scratch:
            _write(scratch, np.random.default_rng(0).permutation(stream))


def _write(folder: Path, pictures: Iterable[np.ndarray]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, picture in enumerate(pictures, 1):
        # The margin keeps the marks clear of a backbone's centre crop.
        Image.fromarray(np.pad(picture, 3, constant_values=255)).save(folder / f"{number}.png")
