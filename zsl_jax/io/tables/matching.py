"""Joining by values: headers differ from tool to tool, but classes' names and ids do not."""

import functools
import itertools
import re
import urllib.parse
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from zsl_jax.data.names import NOT_FOUND, folded
from zsl_jax.data.taxa import label_positions

# A column's place, or those of two that go together, as a genus and a species do.
Places = tuple[int, ...]
Columns = Mapping[int, Sequence[str]]

_ROWS = 5000  # So many tell what a column holds.
_TOKENS = re.compile(r"[^\s/\\_]+")
# Tools put a hash before a file's name. A date there is part of the name.
_UPLOAD = re.compile(r"(?!20\d\d[01]\d[0-3]\d)[0-9a-f]{8,}(?:-[0-9a-f]{4,})*[- ]")


def fitting_columns(
    columns: Columns, known: Sequence[str], role: str, named: int | None = None, rival: float = 1
) -> dict[Places, int]:
    """How many `known` values the best column or pair holds, and then any that contradict it.

    Args:
        role: "class" or "id".
        named: the column whose header claims the role. It has it if any of its values is known.
        rival: the least share of the best one's count at which another must agree with it.
    """
    columns = {place: cells[:_ROWS] for place, cells in columns.items()}
    rows = {
        places: _rows(together(columns, places, role), known, role)
        for places in [*itertools.product(columns), *_pairs(columns, known)]
    }
    counts = {places: len(set(own.tolist()) - {NOT_FOUND}) for places, own in rows.items()}
    fitting = [places for places in rows if counts[places]]
    fitting = [places for places in fitting if named in places] or fitting
    # With its folder, a file is not taken for its namesake in another.
    fitting.sort(key=lambda places: (-len(places) if role == "id" else 0, -counts[places]))

    def contradicts(places: Places) -> bool:
        own, best = rows[places], rows[fitting[0]]
        differs = np.any((own != best) & (own != NOT_FOUND) & (best != NOT_FOUND))
        is_rival = counts[places] >= rival * counts[fitting[0]]
        return is_rival and set(places).isdisjoint(fitting[0]) and bool(differs)

    return {places: counts[places] for places in [*fitting[:1], *filter(contradicts, fitting)]}


def together(columns: Columns, places: Places, role: str) -> list[str]:
    """The cells of a column, or of several as one name or one path."""
    joint = "/" if role == "id" else " "
    return [joint.join(filter(None, row)) for row in zip(*map(columns.get, places), strict=True)]


def _rows(cells: list[str], known: Sequence[str], role: str) -> np.ndarray:
    if role == "class":
        return label_positions(cells, known)
    return np.array([rows[0] if rows else NOT_FOUND for rows in id_matches(cells, known)])


def _pairs(columns: Columns, known: Sequence[str]) -> list[Places]:
    """Those whose first column begins some known value, and whose second ends one."""
    split = [tokens for name in known if len(tokens := _tokens(name)) > 1]
    heads = {token for tokens in split for token in tokens[:-1]}
    tails = {tokens[-1] for tokens in split}

    def ending_in(tokens: Collection[str]) -> list[int]:
        ends = {at: (_tokens(cell)[-1:] for cell in set(own)) for at, own in columns.items()}
        return [at for at in columns if any(end and end[0] in tokens for end in ends[at])]

    firsts = ending_in(heads) if heads else []
    pairs = itertools.product(firsts, ending_in(tails) if firsts else ())
    is_path = {at: any("/" in cell or "\\" in cell for cell in own) for at, own in columns.items()}
    return [(first, second) for first, second in pairs if first != second and not is_path[second]]


def _tokens(name: str) -> list[str]:
    return _TOKENS.findall(folded(name))


def id_matches(cells: Sequence[str], ids: Sequence[str]) -> list[list[int]]:
    """For each cell, the ids that it may mean. A path means those that end as it does.

    >>> id_matches(["D:/north/1.JPG", "1.jpg", "west/1.jpg"], ["north/1.jpg", "south/1.jpg"])
    [[0], [0, 1], []]
    """
    exact = {name: row for row, name in enumerate(ids)}
    paths = _paths(tuple(ids)) if set(cells) - exact.keys() else _Paths({}, {})

    def matches(cell: str) -> list[int]:
        *folders, name = _parts(cell)
        if (name,) not in paths.by_ending and (upload := _UPLOAD.match(name)):
            folders, name = [], name[upload.end() :]  # Its folder is the tool's own.
        path = (*folders, name)
        # Else the id is the shorter of the two, and the longest such one is meant.
        shorter = (paths.by_whole.get(path[start:]) for start in range(1, len(path)))
        return paths.by_ending.get(path) or next(filter(None, shorter), [])

    return [[exact[cell]] if cell in exact else matches(cell) if cell else [] for cell in cells]


def listed_path(cell: str) -> str:
    """The path in a cell, without the folders of a tool that the file was uploaded to."""
    path = urllib.parse.unquote(cell).rpartition("?d=")[2]  # Label Studio's mark of a local file.
    return "" if _UPLOAD.match(_parts(path)[-1]) else path


class _Paths(NamedTuple):
    """The rows of the ids that end in some parts of a path, and of those that are just these."""

    by_ending: dict[tuple[str, ...], list[int]]
    by_whole: dict[tuple[str, ...], list[int]]


@functools.lru_cache(maxsize=1)  # Each column of a table is tried in turn.
def _paths(ids: tuple[str, ...]) -> _Paths:
    paths = _Paths({}, {})
    for row, (*folders, file) in enumerate(map(_parts, ids)):
        stem = file.rpartition(".")[0]
        # A tool's own 7 is not 7.jpg.
        for name in (file, stem) if stem and not stem.isdecimal() else (file,):
            paths.by_whole.setdefault((*folders, name), []).append(row)
            for start in range(len(folders) + 1):
                paths.by_ending.setdefault((*folders[start:], name), []).append(row)
    return paths


def _parts(path: str) -> list[str]:
    parts = re.split(r"[/\\]+", folded(urllib.parse.unquote(path)))
    return [part for part in parts if part != "."] or [""]
