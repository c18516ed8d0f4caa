"""Joining by name."""

import collections
import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

NOT_FOUND = -1
NONE = "(none)"  # The label of a sample that is of no listed class.
# What people and programs write for a value that is missing.
DASHES = {"-", "–", "—", "−", "--", "---"}
UNKNOWN = {
    *("", "?", "??", "???", ".", "na", "n/a", "#n/a", "n.a.", "<na>", "nan", "null", *DASHES),
    *("nd", "n/d", "n.d.", "no data", "unknown", "unk", "unsure", "unclear", "undetermined", "tbd"),
    *("not known", "not recorded", "not available", "missing", "varies", "variable", "various"),
    *("not described", "not applicable", "[?;?]"),
}
_SERIAL = re.compile(r"\d+[.\- ]+(?=[^\W\d])")
_BETWEEN_WORDS = re.compile(r"(?<=\w)[.\-'’ ]+(?=[^\W\d])")


@functools.lru_cache(maxsize=1 << 14)
def folded(name: str) -> str:
    """A name without what differs between typists: letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def as_name(value: object) -> str:
    """A label or an index's entry as text. A gap makes pandas turn 3 into 3.0, which is undone.

    >>> [as_name(value) for value in ("wren", 3.0, None, float("nan"))]
    ['wren', '3', '', '']
    """
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None or type(value).__name__ in ("NAType", "NaTType") else str(value)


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


def class_positions(names: Sequence[str], known: Sequence[str]) -> np.ndarray:
    """As `positions`, but also across the spellings of folders and of prose.

    Hyphens, leading zeros and a serial number that only one side has do not matter. Such a match
    counts only if nothing else matches either name.

    >>> class_positions(["001.Black_footed_Albatross", "007"], ["7", "Black-footed Albatross"])
    array([1, 0])
    """
    distinct = list(dict.fromkeys(names))
    found = dict(zip(distinct, positions(distinct, known).tolist(), strict=True))
    taken = set(found.values())
    whole, unnumbered = collections.defaultdict(set), collections.defaultdict(set)
    for row, name in enumerate(known) if NOT_FOUND in taken else ():
        whole[_plain(name)].add(row)
        unnumbered[_plain(name, serial=False)].add(row)
    matches = {
        name: whole[_plain(name)] or whole[_plain(name, serial=False)] or unnumbered[_plain(name)]
        for name in distinct
        if found[name] == NOT_FOUND
    }
    claims = collections.Counter(row for rows in matches.values() for row in rows)
    for name, rows in matches.items():
        if len(rows) == 1 and claims[row := min(rows)] == 1 and row not in taken:
            found[name] = row
    return np.array([found[name] for name in names], np.int64)


def in_words(name: str) -> str:
    """A class's name as it is said.

    >>> in_words("001.Black_footed_Albatross")
    'Black footed Albatross'
    """
    name = " ".join(name.replace("_", " ").split())
    return name[number.end() :] if (number := _SERIAL.match(name)) else name


@functools.lru_cache(maxsize=1 << 14)
def _plain(name: str, serial: bool = True) -> str:
    name = folded(name)
    if not serial and (number := _SERIAL.match(name)):
        name = name[number.end() :]
    return re.sub(r"(?<![\d.])0+(?=\d)", "", _BETWEEN_WORDS.sub("", name))


def some(names: Iterable[str], shown: int = 5) -> str:
    """A short list for a message."""
    names = list(names)
    rest = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(map(quoted, names[:shown])) + rest


def quoted(text: str) -> str:
    """Text for a message, cut short if it is long."""
    return repr(text if len(text) <= 100 else text[:100] + "…")


def photo_id(sample_id: str) -> str:
    """The id of the photo that a sample was cut from: "a.jpg" for "a.jpg#2"."""
    return re.sub(r"#\d+$", "", sample_id)
