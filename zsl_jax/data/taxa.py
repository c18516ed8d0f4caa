"""Finding the class of a scientific name that also has a subspecies or an author."""

import collections
import functools
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zsl_jax.data.names import NOT_FOUND, class_positions, folded, in_words

# A genus, perhaps a subgenus, a species and the rest, in which the only number is a year.
_NAME = re.compile(
    r"([^\W\d]{2,}) (?:\(\w+\) )?([^\W\d][\w-]+)((?:[ ,](?:[^\d;|/+×?]|\b[12]\d{3}\b)*)?)"
)
_LATIN = re.compile(r".+(?:us|a|um|is|ae|i|o|es|[aeiny]x|[ae]ns|ps|tre|ale|ense|color|major|minor)")
_RANKS = {"subsp", "ssp", "var", "subvar", "f", "fo", "forma", "cv", "subspecies", "variety"}
_PARTICLES = {"de", "del", "der", "den", "du", "da", "la", "le", "van", "von", "et", "ex", "in"}
_NOT_ONE_SPECIES = {"x", "hybrid", "or", "cf", "aff", "sp", "spp", "agg", "complex", "group", "not"}


class _Taxon(NamedTuple):
    """The folded genus, species and any lower names; and the words of its authors."""

    names: tuple[str, ...]
    authors: tuple[str, ...]


def label_positions(labels: Sequence[str], classes: Sequence[str]) -> np.ndarray:
    """As `class_positions`, but a subspecies is also of its species, and authors do not matter.

    So several labels may have one class.

    >>> labels = "Picea abies (L.) H.Karst.", "Picea abies var. alpestris", "Gray fox squirrel"
    >>> label_positions(labels, ["Gray fox", "Picea abies"])
    array([ 1,  1, -1])
    """
    rows = class_positions(labels, classes)
    if not (unknown := dict.fromkeys(itertools.compress(labels, rows == NOT_FOUND))):
        return rows
    # Among Latin classes, one sign of Latin is enough.
    least = 1 if sum(_taxon(name, 2) is not None for name in classes) >= len(classes) / 3 else 2
    taxa = {label: taxon for label in unknown if (taxon := _taxon(label, least))}
    known = collections.defaultdict(list)
    for row, name in enumerate(classes) if taxa else ():
        taxon = _taxon(name, least) or _Taxon(tuple(folded(in_words(name)).split()), ())
        known[taxon.names].append((row, taxon))
    found = {label: _position(taxon, known) for label, taxon in taxa.items()}
    return np.array([found.get(*pair) for pair in zip(labels, rows, strict=True)], np.int64)


def _position(taxon: _Taxon, known: dict[tuple[str, ...], list[tuple[int, _Taxon]]]) -> int:
    """The narrowest class that holds it, unless its further words name another class."""
    genus, species, *lower = taxon.names
    if taxon.names not in known:
        words = [*taxon.authors, *lower]
        rivals = {*itertools.product([genus, *words], words)} - {(genus, species)}
        if rivals & known.keys():
            return NOT_FOUND
    for length in range(len(taxon.names), 1, -1):
        if fitting := known.get(taxon.names[:length]):
            (row, own), *others = fitting
            # Words that differ may be no authors, but such as Male and Female.
            initials = {each.authors[0][0] for each in (own, taxon) if each.authors}
            differ = length == len(taxon.names) and len(initials) > 1
            return NOT_FOUND if others or differ else row
    return NOT_FOUND


@functools.lru_cache(maxsize=1 << 14)
def _taxon(name: str, least_signs: int) -> _Taxon | None:
    """None unless it has so many signs of Latin, since a gray fox squirrel is no gray fox."""
    if not (parts := _NAME.fullmatch(in_words(name))):
        return None
    names, authors, is_formal = [folded(parts[1]), folded(parts[2])], [], False
    for word in re.findall(r"[^\s,&]+", parts[3]):
        plain = folded(word).strip("().'‘’")
        if plain in _NOT_ONE_SPECIES:
            return None
        if plain in _RANKS:
            is_formal = True
        elif re.fullmatch(r"[^\W\d][\w-]+", word) and word.islower() and word != "and":
            names += [] if plain in _PARTICLES else [plain]
        elif plain:
            authors.append(plain)
            is_formal |= "." in word or plain.isdecimal() or (parts[2].islower() and len(plain) > 1)
    signs = sum(bool(_LATIN.fullmatch(each)) for each in names) + len(names) - len(set(names))
    return _Taxon(tuple(names), tuple(authors)) if signs + is_formal >= least_signs else None
