"""Labels and lists of classes, as people and labelling tools write them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from zsl_jax.data.folders import find_table
from zsl_jax.data.names import NONE, NOT_FOUND, UNKNOWN, class_positions, folded, quoted, some
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded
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
NOTHING = {NONE, "none", "empty", "blank", "nothing", "no animal", "false trigger", "background"}

_KEYS = "id", *CLASS
_ANSWERS = "predicted class", "runner up", "shortlist", "broader"  # A model's, so no labels.
_REFERENCE = re.compile(r"(\w+?) ?id")
_FLAG = re.compile(r"(?:is ?)?(?:blank|empty)")


def read_labels(
    source: Any, ids: Sequence[str], classes: Sequence[str], overrides: Overrides
) -> tuple[list[str], np.ndarray | None]:
    """Each sample's label or "", and which were chosen at random if the table says so."""
    sheet = Sheet(*source_of_cells(source, "id"), _KEYS, Problems(), overrides)
    place = _take_classes(sheet, classes)  # First, since a class may well be a folder's name too.
    id_column = _take_ids(sheet, ids)
    rows, found = sheet.join_ids(id_column, ids), [""] * len(ids)
    if id_matches([sheet.names[id_column]], ids)[0]:
        sheet.complain(HEADER, id_column, "this is a sample. Add a header above it: id, class.")
    for line, (row, label) in enumerate(zip(rows, sheet.columns[place], strict=True)):
        if not label:
            continue
        if not sheet.columns[id_column][line]:
            sheet.complain(line, id_column, "the id is blank. Fill it in.")
        elif row != NOT_FOUND and folded(found[row] or label) != folded(label):
            sheet.complain(line, place, f"this sample is labelled {quoted(found[row])} above.")
        elif row != NOT_FOUND:
            found[row] = label
    random = None
    # A column of that name with other words in it is the user's own.
    chosen = next((sheet.columns[at] for at, n in sheet.names.items() if folded(n) == "chosen"), [])
    if {*map(folded, chosen)} & {"random", "doubt"}:
        random = np.isin(np.arange(len(ids)), rows[[folded(cell) == "random" for cell in chosen]])
    sheet.problems.check()
    return found, random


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
    labels = sheet.columns[place]
    for at, name in sheet.header.items():
        marks = {*YES, "1"} if _FLAG.fullmatch(folded(name)) else ()
        marks = {"blank", "empty"} if folded(name).endswith("type") else marks
        for row, cell in enumerate(sheet.columns[at] if marks else ()):
            labels[row] = labels[row] or (NONE if folded(cell) in marks else "")
    return place


def folder_labels(ids: Sequence[str], pictures: Sequence[Any], classes: Sequence[str]) -> list[str]:
    """The folders of sorted photos, at the depth at which most name a class."""
    folders = [
        Path(picture).parts[-len(Path(name).parts) - 1 : -1] if isinstance(picture, Path) else ()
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
    start = int(np.argmax(class_positions(cells, classes) != NOT_FOUND))
    return cells[:start], [cell for cell in cells[start:] if cell not in cells[:start]]
