"""Joining by name."""

import collections
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

NOT_FOUND = -1


def folded(name: str) -> str:
    """A name without what differs between typists: letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def positions(names: Sequence[str], known: Sequence[str]) -> np.ndarray:
    """Each name's index in `known`: the exact match, else the only folded one, else NOT_FOUND."""
    index = {name: position for position, name in enumerate(known)}
    if inexact := set(names) - index.keys():
        alike = collections.defaultdict(list)
        for position, name in enumerate(known):
            alike[folded(name)].append(position)
        for name in inexact:
            matches = alike[folded(name)]
            index[name] = matches[0] if len(matches) == 1 else NOT_FOUND
    return np.array([index[name] for name in names], np.int64)


def some(names: Iterable[str], shown: int = 5) -> str:
    """A short list for a message."""
    names = list(names)
    rest = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(map(quoted, names[:shown])) + rest


def quoted(text: str) -> str:
    """Text for a message, cut short if it is long."""
    return repr(text if len(text) <= 100 else text[:100] + "…")
