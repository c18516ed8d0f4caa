"""Labels and lists of classes, as people and labelling tools write them."""

import collections
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax.data.folders import find_table
from zsl_jax.data.names import NONE, NOT_FOUND, UNKNOWN, folded, quoted, some
from zsl_jax.data.samples import Samples
from zsl_jax.data.taxa import label_positions
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.review_file import COLUMNS, LABELS, Row, blank_row, time_of
from zsl_jax.io.tables.cameras import other_cameras
from zsl_jax.io.tables.frame import source_of_cells
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.matching import fitting_columns, id_matches, together
from zsl_jax.io.tables.sheet import CLASS, HEADER, Problems, Sheet, read_cells, tidy
from zsl_jax.io.tables.values import YES

NO_LABEL = (UNKNOWN - {""}) | {
    *("not sure", "uncertain", "don't know", "dont know", "can't tell", "cannot tell", "idk"),
    *("unidentified", "unidentifiable", "unclassified", "unlabelled", "unlabeled", "unsorted"),
    *("indeterminate", "no cv result", "skip", "skipped", "todo", "unknown species"),
}
NOTHING = {
    *(NONE, "none", "none of these", "nothing"),
    *("empty", "blank", "no animal", "false trigger", "background"),
}

_KEYS = "id", *CLASS
_ANSWERS = "predicted class", "runner up", "shortlist", "broader"  # A model's, so no labels.
_REFERENCE = re.compile(r"(\w+?) ?id")
_FLAG = re.compile(r"(?:is ?)?(?:blank|empty)")
_MACHINE = re.compile(
    r"\b(?:ai|ml|cv|auto|model|machine|pred|top ?1)\b|predict|guess|suggest|automat|classifier"
    r"|speciesnet"
)
_REVIEWER = re.compile(r"verif|review|correct|confirm|valid|check|human|manual|expert|tru(?:e|th)")


def open_labels(source: Any, overrides: Overrides) -> Sheet:
    """A file or a DataFrame of labels, as a table."""
    return Sheet(*source_of_cells(source, "id"), _KEYS, Problems(), overrides)


def read_labels(
    sheet: Sheet, samples: Samples, classes: Sequence[str], others: bool
) -> list[tuple[int, Row]]:
    """The table's labels, each with its sample's number.

    Args:
        others: whether it may list other samples too, whose number is NOT_FOUND.
    """
    ids, pictures = samples.ids, samples.listed("pictures")
    place = _take_classes(sheet, classes)  # First, since a class may well be a folder's name too.
    id_column = _take_ids(sheet, ids)
    members, cells = _named_events(samples), sheet.columns[id_column]
    sheet.rewrite(id_column, {event: ids[own[0]] for event, own in members.items()})
    rows = sheet.join_ids(id_column, ids, others)
    if others and np.all(rows == NOT_FOUND):
        sheet.join_ids(id_column, ids)  # It is the file of another inbox.
    for line, at in other_cameras(sheet, id_column, rows, ids, pictures).items():
        cause = f"{quoted(sheet.columns[at][line])} is in another folder than"
        mend = "keep the photos in the folders that were labelled"
        if at != id_column:
            cause = f"{quoted(sheet.columns[at][line])} is not the folder of"
            mend = f"pass --column={sheet.names[at]}=ignore"
        sheet.complain(
            line, at, f"{cause} {pictures[rows[line]]}. Give this camera's labels, or {mend}."
        )
    if id_matches([sheet.names[id_column]], ids)[0]:
        sheet.complain(HEADER, id_column, "this is a sample. Add a header above it: id, class.")
    # A column of that name with other words in it is the user's own.
    chosen = next((sheet.columns[at] for at, n in sheet.names.items() if folded(n) == "chosen"), [])
    if not {*map(folded, chosen)} & {"random", "doubt"}:
        chosen = []
    found, blank = [], blank_row() | {"time": time_of(sheet.path)}
    # A review page's download takes the place of this file, so it must have the user's notes too.
    is_replaced = others and sheet.path.name == LABELS
    notes = {
        n: sheet.columns[at]
        for at, n in sheet.header.items()
        if is_replaced and folded(n) not in COLUMNS
    }
    for line, (row, label) in enumerate(zip(rows.tolist(), sheet.columns[place], strict=True)):
        noted = {header: cells[line] for header, cells in notes.items()}
        if not (label or any(noted.values())):
            continue
        if not (name := sheet.columns[id_column][line]):
            sheet.complain(line, id_column, "the id is blank. Fill it in.")
        side = "" if not chosen else "random" if folded(chosen[line]) == "random" else "doubt"
        said = blank | noted | {"id": name, "class": label, "chosen": side}
        if whole := members.get(cells[line]):
            found += [(each, said | {"id": ids[each]}) for each in whole]
        else:
            found.append((row, said))
    sheet.problems.check()
    return found


def _named_events(samples: Samples) -> dict[str, list[int]]:
    """The rows of each event whose name is no sample's id, so that one label may serve them all."""
    members, ids = collections.defaultdict(list), set(samples.ids)
    for row, event in enumerate(samples.listed("events", "")):
        if event and event not in ids:
            members[event].append(row)
    return dict(members)


def _take_ids(sheet: Sheet, ids: Sequence[str]) -> int:
    """A column such as mediaID may refer to a table beside this one, which names the files."""
    # Ids that are numbers would fit any column of counts.
    among = [at for at in sheet.header if _may_be_ids(sheet.columns[at], sheet.header[at])]
    if (place := sheet.find("id", ids, among, rival=0.5)) is not None:
        return place
    for place, name in sheet.header.items() if sheet.path.is_file() else ():
        stem = _REFERENCE.fullmatch(folded(name))
        if not (stem and (path := find_table(sheet.path.parent, stem[1]))):
            continue
        other = Sheet(path, None, [folded(name)], sheet.problems)
        keys, files = other.take(folded(name)), other.find("id", ids)
        if keys is not None and files is not None:
            sheet.rewrite(place, dict(zip(other.columns[keys], other.columns[files], strict=True)))
            return sheet.merge((place,), "id")
    if (place := sheet.take("id")) is None:
        raise InputError(
            f"{sheet.path}: no column holds the samples' ids, such as {some(ids[:1])}. Add a "
            "column 'id'."
        )
    return place


def _may_be_ids(cells: list[str], name: str) -> bool:
    return folded(name) == "id" or not cells[0].isdecimal() or len(set(cells)) == len(cells)


def _take_classes(sheet: Sheet, classes: Sequence[str]) -> int:
    """A row with no class has (none) if another column calls its frame blank."""
    among = [at for at, name in sheet.header.items() if folded(name) not in ("id", *_ANSWERS)]
    called = [at for at in among if folded(sheet.header[at]) in CLASS]
    # A column called class that holds only strangers or doubts is still the one.
    if called and {*map(folded, sheet.columns[called[0]])} <= {"", *NO_LABEL, *NOTHING}:
        among = called
    place = sheet.find("class", classes, among, rival=0)
    if place is None and not called:
        place = sheet.find("class", sorted(NOTHING), among)
    place = sheet.require(*CLASS) if place is None else place
    if "class" not in sheet.kinds.values():
        _refuse_guesses(sheet, place, classes)
    labels = sheet.columns[place]
    for at, name in sheet.header.items():
        marks = {*YES, "1"} if _FLAG.fullmatch(folded(name)) else ()
        marks = {"blank", "empty"} if folded(name).endswith("type") else marks
        for row, cell in enumerate(sheet.columns[at] if marks else ()):
            labels[row] = labels[row] or (NONE if folded(cell) in marks else "")
    return place


def _refuse_guesses(sheet: Sheet, place: int, classes: Sequence[str]) -> None:
    """A machine's guesses would certify themselves, and a reviewer may have written very little."""
    name, mend = sheet.names[place], "Name the right one with --column=NAME=class."
    for at, other in sheet.header.items():
        is_free = at not in sheet.kinds and folded(other) not in ("id", *_ANSWERS)
        if is_free and _is_rival(sheet, at, place, classes):
            both = f"both {quoted(name)} and {quoted(other)}"
            raise InputError(f"{sheet.path}: {both} may give the class, but they differ. {mend}")
    if _MACHINE.search(_words(name)) and not _REVIEWER.search(_words(name)):
        raise InputError(
            f"{sheet.path}: {quoted(name)} seems to hold a machine's guesses, which are no labels. "
            "Name the column that a person filled in or checked with --column=NAME=class."
        )


def _is_rival(sheet: Sheet, at: int, place: int, classes: Sequence[str]) -> bool:
    """Whether it is a reviewer's column that differs, or has nothing where `place` has a class."""
    name, cells = _words(sheet.names[place]), sheet.columns[at]
    is_reviewers = _REVIEWER.search(_words(sheet.names[at])) and not _REVIEWER.search(name)
    if name in CLASS and not is_reviewers:
        return False
    own, taken = (label_positions(sheet.columns[each], classes) for each in (at, place))
    is_nothing = np.array([folded(cell) in NOTHING for cell in cells]) & (own == NOT_FOUND)
    if is_reviewers:
        return bool((is_nothing | (own != NOT_FOUND)).any() and (own != taken).any())
    words = {folded(cell) for cell, row in zip(cells, own, strict=True) if row == NOT_FOUND}
    holds_labels = NONE in words or words <= {"", *NOTHING, *NO_LABEL}
    return holds_labels and bool((is_nothing & (taken != NOT_FOUND)).any())


def _words(header: str) -> str:
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))


def folder_labels(ids: Sequence[str], pictures: Sequence[Any], classes: Sequence[str]) -> list[str]:
    """The folders of sorted photos, at the depth at which most name a class."""
    folders = [
        Path(picture).parts[-len(Path(name).parts) - 1 : -1]
        if isinstance(picture, Path)
        else Path(name).parts[:-1]
        for name, picture in zip(ids, pictures, strict=True)
    ]
    depths = range(max(map(len, folders)))
    levels = {n: [own[n] if n < len(own) else "" for own in folders] for n in depths}
    found = fitting_columns(levels, [*classes, *sorted(NOTHING)], "class")
    return together(levels, next(iter(found)), "class") if found else [""] * len(ids)


def read_list(path: PathLike, classes: Sequence[str]) -> tuple[list[str], list[str]]:
    """Of the column that names most classes, the cells above the first of those, and the rest."""
    rows = read_cells(expanded(path), set(map(folded, classes))).values()
    places = range(max(map(len, rows), default=0))
    columns = {n: tidy(["".join(row[n : n + 1]) for row in rows]) for n in places}
    if not (found := fitting_columns(columns, classes, "class")):
        raise InputError(f"{path}: lists none of the model's classes, such as {some(classes[:1])}.")
    cells = list(filter(None, together(columns, next(iter(found)), "class")))
    start = int(np.argmax(label_positions(cells, classes) != NOT_FOUND))
    return cells[:start], [cell for cell in cells[start:] if cell not in cells[:start]]
