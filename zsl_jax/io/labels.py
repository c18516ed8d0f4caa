"""Users' labels for samples: reading them, and telling a mistyped class from a stranger."""

import collections
import itertools
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq

from zsl_jax.data.arrays import is_frame, is_series
from zsl_jax.data.class_table import ClassTable
from zsl_jax.data.events import first_of_event
from zsl_jax.data.frames import counts_up
from zsl_jax.data.names import (
    NONE,
    NOT_FOUND,
    as_name,
    folded,
    positions,
    quoted,
    some,
)
from zsl_jax.data.samples import Samples, column
from zsl_jax.data.taxa import label_positions
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike
from zsl_jax.io.label_files import (
    NO_LABEL,
    NOTHING,
    folder_labels,
    open_labels,
    read_labels,
    read_list,
)
from zsl_jax.io.photos.boxes import NO_ANIMAL
from zsl_jax.io.review_file import Row, blank_row, is_saved_by_page, place, saved_rows
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.sheet import Problems

_WORD = 10  # More letters than this make a name, and not a stem such as "fault".
_BETWEEN_LABELS = re.compile(r"[;,|/+&\n]| and ")

Labels = PathLike | Mapping[str, str] | Iterable[str]


class Given(NamedTuple):
    """What a user has said of some samples.

    Attributes:
        labels: [n] each sample's class, NONE, a name that is no class, or "" for no label.
        rows: what a table has on a sample, by the sample's number.
        strays: the table's rows that are of no sample here.
        left_out: sentences on what became no label.
    """

    labels: np.ndarray
    rows: dict[int, Row]
    strays: list[Row]
    left_out: tuple[str, ...]

    @classmethod
    def nothing(cls, count: int) -> "Given":
        """No label for any of so many samples."""
        return cls(column([""] * count), {}, [], ())

    @property
    def unsure(self) -> np.ndarray:
        """[n] which samples the user has looked at, and could not name."""
        return (self.labels == "") & ~np.isin(self.cells("class"), ("", NONE))

    def cells(self, name: str) -> np.ndarray:
        """[n] a column of the rows, with "" for a sample that has no row."""
        cells = column([""] * len(self.labels))
        cells[list(self.rows)] = [row[name] for row in self.rows.values()]
        return cells

    def among(self, classes: int, samples: Samples) -> "Given":
        """Without the labels NONE that were given among fewer classes, since a new one may fit."""
        counts = np.array([int(cell or classes) for cell in self.cells("among")])
        is_stale = (self.labels == NONE) & (counts < classes) & ~samples.has_fault()
        if not is_stale.any():
            return self
        sentence = (
            f"{is_stale.sum():,} labels {NONE} were given before a class was added. They do not "
            "count until you answer them again in the review page."
        )
        return self._replace(
            labels=np.where(is_stale, "", self.labels), left_out=(*self.left_out, sentence)
        )


def read_given(
    samples: Samples,
    labels: Labels | None,
    classes: Sequence[str],
    overrides: Overrides,
    others: bool = False,
) -> Given:
    """Reads labels in any form. Without any, they are the data's own, or else the photos' folders.

    Args:
        others: whether any table may list samples that are not here, as the page's own may.
    """
    if isinstance(labels, str | os.PathLike) or is_frame(labels):
        if is_saved_by_page(sheet := open_labels(labels, overrides)):
            return given_in(saved_rows(sheet), samples, classes)
        found = read_labels(sheet, samples, classes, others)
    else:
        pairs = enumerate(zip(samples.ids, _one_each(samples, labels, classes), strict=True))
        found = [(at, blank_row() | {"id": id_, "class": own}) for at, (id_, own) in pairs if own]
    overrides.check_used()
    strays = [row for number, row in found if number == NOT_FOUND]
    return _understood([pair for pair in found if pair[0] != NOT_FOUND], strays, samples, classes)


def given_in(rows: Iterable[Row], samples: Samples, classes: Sequence[str]) -> Given:
    """What rows of the review page's files say of these samples."""
    placed, strays = place(rows, samples)
    return _understood(list(placed.items()), strays, samples, classes)


def for_teaching(
    samples: Samples, labels: Labels | None, classes: Sequence[str], overrides: Overrides
) -> list[str]:
    """Each sample's label, or "". The events of a random batch are kept back."""
    given = read_given(samples, labels, classes, overrides).among(len(classes), samples)
    warn(*given.left_out)
    events = first_of_event(samples.events, len(samples))
    others = np.where(np.isin(events, events[given.cells("chosen") == "random"]), "", given.labels)
    if not (kept := np.sum(others != given.labels)):
        return others.tolist()
    sentence = f"Kept back the {kept:,} labels of the random batch, for `calibrate` to use."
    if any(others):
        warn(sentence)
        return others.tolist()
    if any(given.cells("draw")):
        raise InputError(f"{sentence} No others remain: label the review page's first cards.")
    return given.labels.tolist()


def missed_animals(samples: Samples, labels: np.ndarray) -> list[str]:
    """Sentences on the labels of frames in which the detector found no animal."""
    if not (labelled := samples.has_fault(*NO_ANIMAL) & (labels != "")).any():
        return []
    kinds = column(fault.kind if fault else "" for fault in samples.listed("faults"))
    missed = labelled & (labels != NONE) & (column(map(folded, labels)) != kinds)
    ids = some(itertools.compress(samples.ids, labelled))
    lines = [f"{labelled.sum():,} labelled frames have no box, and so teach nothing: {ids}."]
    if missed.any():
        ids = some(itertools.compress(samples.ids, missed))
        lines.append(f"The detector missed an animal in {missed.sum():,} of those: {ids}.")
    return lines


def _understood(
    found: list[tuple[int, Row]], strays: list[Row], samples: Samples, classes: Sequence[str]
) -> Given:
    """Finds what the rows' words mean. A sample may have several rows."""
    words = [row["class"] for _, row in found if row["class"].strip()]
    meanings = {word: _meanings(word, classes) for word in set(words)}
    rows: dict[int, Row] = {}
    names: dict[int, set[str]] = collections.defaultdict(set)
    for number, row in found:
        names[number] |= meanings.get(row["class"], set())
        if row["chosen"] == "random" or number not in rows:
            rows[number] = row
    labels, sentences = column([""] * len(samples)), []
    for number, own in names.items():
        labels[number] = min(own) if len(own) == 1 else ""
        rows[number] = rows[number] | {"class": "; ".join(sorted(own)) or rows[number]["class"]}
    if unsure := [word for word in words if not meanings[word]]:
        said = some(dict.fromkeys(unsure))
        sentences.append(f"Left out {len(unsure):,} labels that name no class: {said}.")
    if mixed := [samples.ids[number] for number in sorted(names) if len(names[number]) > 1]:
        cause = f"{len(mixed):,} samples that have two or more different labels: {some(mixed)}."
        if len(mixed) > sum(map(bool, names.values())) / 2:
            raise InputError(f"A sample has one class, but most labels are of {cause}")
        sentences.append(f"Left out {cause}")
    if lost := [row["id"] for row in strays if row["class"]]:
        sentences.append(
            f"{len(lost):,} labels are of samples that are gone or have changed, such as "
            f"{some(lost[:2])}. They stay in the file, but are not used."
        )
    return Given(labels, rows, strays, tuple(sentences))


def _one_each(samples: Samples, labels: Any, classes: Sequence[str]) -> list[str]:
    """Each sample's label or "", from anything but a table."""
    if labels is None:
        found = samples.listed("classes", "")
        found = (
            found if any(found) else folder_labels(samples.ids, samples.listed("pictures"), classes)
        )
    elif hasattr(labels, "items"):  # A mapping or a Series.
        found = _by_id(labels, samples)
    elif len(found := list(labels)) != len(samples.ids):
        raise InputError(f"There are {len(found)} labels for {len(samples.ids)} samples.")
    found = [label if as_name(label) else "" for label in found]  # Such as None or NaN.
    if wrong := [label for label in found if not isinstance(label, str)]:
        raise InputError(f'A label is a class\'s name, {NONE!r} or "", not {wrong[0]!r}.')
    return found


def _meanings(label: str, classes: Sequence[str]) -> set[str]:
    """What a label says: nothing, one thing, or several classes, as "fox; badger" does."""
    if label in classes:
        return {str(label)}
    if (whole := _meaning(label, classes)) in classes:
        return {whole}
    parts = {_meaning(part, classes) for part in _BETWEEN_LABELS.split(label)} & {*classes}
    return parts if len(parts) > 1 else {whole} - {""}


def _meaning(label: str, classes: Sequence[str]) -> str:
    """A class that is really called unknown or empty keeps its name."""
    if (row := label_positions([label.strip()], classes)[0]) != NOT_FOUND:
        return classes[row]
    # A tool may write the same word for the genus and for the species.
    word = re.sub(r"^(.+) \1$", r"\1", folded(label).replace("’", "'"))
    if word in NOTHING:
        return NONE
    return "" if {word, word.strip("?.()[] ")} & {"", *NO_LABEL} else str(label).strip()


def other_names(table: ClassTable) -> dict[str, str]:
    """The classes by what the table's columns of names call them, where that tells them apart."""
    named = collections.defaultdict(set)
    for name in table.class_names:
        for header, text in table.legend.texts.get(name, {}).items():
            if text and "name" in folded(header):
                named[text].add(name)
    return {text: min(own) for text, own in named.items() if len(own) == 1}


def listed_classes(path: PathLike, classes: Sequence[str]) -> list[str]:
    """The names in a file that lists some classes, less any title and header."""
    above, names = read_list(path, classes)
    if len(above) > 1:
        warn(f"{path}: {some(above)} are no classes, and are taken for a title and a header.")
    return [*near_misses(above, classes), *names]


def _by_id(labels: Any, samples: Samples) -> list[Any]:
    by_id = {as_name(key): label for key, label in labels.items()}
    if len(by_id) < len(labels):
        raise InputError("The labels are joined by id, but some of their ids repeat.")
    if unknown := sorted(by_id.keys() - set(samples.ids)):
        raise InputError(f"The labels name ids that no sample has: {some(unknown)}.")
    if is_series(labels) and counts_up(labels.index) and list(by_id) != list(samples.ids):
        warn(
            "The labels' row numbers are taken as the samples' ids. If they come from a table with "
            "a column id, pass that whole table."
        )
    return [by_id.get(each, "") for each in samples.ids]


def near_misses(labels: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """The labels that are no class's name but nearly one, each with that name."""
    distinct, names = [label for label in dict.fromkeys(labels) if label], (*names, NONE)
    unknown = [
        label
        for label, row in zip(distinct, positions(distinct, names), strict=True)
        if row == NOT_FOUND
    ]
    parts = [_parts(name) for name in names]
    found = {}
    for label in unknown:
        own = _parts(label)
        # A number tells classes apart only among those whose letters are the same.
        if own[0] and sum(letters == own[0] for letters, _ in parts) == 1 and len(own[0]) > _WORD:
            own = own[0], []
        if near := [name for name, other in zip(names, parts, strict=True) if _is_near(own, other)]:
            found[label] = near[0]
    return found


def refuse_near_misses(misses: Mapping[str, str]) -> None:
    """Counted as strangers they would be false errors, and left out they would bias the rest."""
    problems = Problems()
    for label, name in misses.items():
        problems.add(
            f"The label {quoted(label)} is not a class, but is nearly {quoted(name)}. "
            f"Correct it, or write {NONE} if it is none of the classes."
        )
    problems.check()


def _parts(name: str) -> tuple[str, list[int]]:
    """Its letters and its numbers."""
    name = folded(name)
    return re.sub(r"[\W\d]", "", name), [int(digits[:20]) for digits in re.findall(r"\d+", name)]


def _is_near(first: tuple[str, list[int]], second: tuple[str, list[int]]) -> bool:
    """Other numbers mean another class. Letters may differ by a slip, or by two in a long name."""
    (letters, numbers), (others, other_numbers) = first, second
    if numbers and other_numbers and numbers != other_numbers:
        return False
    longer = max(len(letters), len(others))
    allowed = 0 if longer < 4 else 1 if longer < 16 else 2
    return bool(longer or numbers == other_numbers) and LCSseq.distance(letters, others) <= allowed
