"""Users' labels for samples: reading them, and telling a mistyped class from a stranger."""

import itertools
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import LCSseq

from zsl_jax.data.arrays import is_frame, is_series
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
from zsl_jax.data.samples import Samples
from zsl_jax.data.taxa import label_positions
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike
from zsl_jax.io.label_files import NO_LABEL, NOTHING, folder_labels, read_labels, read_list
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.sheet import Problems

_WORD = 10  # More letters than this make a name, and not a stem such as "fault".
_BETWEEN_LABELS = re.compile(r"[;,|/+&\n]| and ")

Labels = PathLike | Mapping[str, str] | Iterable[str]


def for_teaching(
    samples: Samples, labels: Labels | None, classes: Sequence[str], overrides: Overrides
) -> list[str]:
    """Each sample's label, or "". A random batch is kept back if there are other labels."""
    found, random, left_out = _labels_of(samples, labels, classes, overrides)
    warn(*left_out)
    others = found if random is None else np.where(random, "", np.array(found, object)).tolist()
    if others == found or not any(others):
        return found
    kept = sum(map(bool, found)) - sum(map(bool, others))
    warn(f"Kept back the {kept:,} labels of the random batch, for `calibrate` to use.")
    return others


def for_certifying(
    samples: Samples, labels: Labels | None, classes: Sequence[str], overrides: Overrides
) -> tuple[list[str], tuple[str, ...]]:
    """The labels that may back a certificate, and sentences on any others."""
    found, random, left_out = _labels_of(samples, labels, classes, overrides)
    fair = found if random is None else np.where(random, np.array(found, object), "").tolist()
    if not (dropped := sum(map(bool, found)) - sum(map(bool, fair))):
        return found, left_out
    sentence = (
        f"Left out {dropped:,} labels that were chosen by doubt, and so are no random sample."
    )
    if not any(fair):
        raise InputError(f"{sentence} No others remain: label the review page's random batch.")
    return fair, (*left_out, sentence)


def _labels_of(
    samples: Samples, labels: Any, classes: Sequence[str], overrides: Overrides
) -> tuple[list[str], np.ndarray | None, tuple[str, ...]]:
    """The labels, which of them were chosen at random, and sentences on those left out.

    Without `labels` they are the data's own, or else the photos' folders.
    """
    if isinstance(labels, str | os.PathLike) or is_frame(labels):
        given, random = read_labels(labels, samples, classes, overrides)
    else:
        given, random = [[label] for label in _one_each(samples, labels, classes)], None
    overrides.check_used()
    meanings = {label: _meanings(label, classes) for label in {*itertools.chain(*given)}}
    found = [{name for label in own for name in meanings[label]} for own in given]
    sentences = []
    if unsure := [each for each in itertools.chain(*given) if each.strip() and not meanings[each]]:
        words = some(dict.fromkeys(unsure))
        sentences.append(f"Left out {len(unsure):,} labels that name no class: {words}.")
    if mixed := [name for name, own in zip(samples.ids, found, strict=True) if len(own) > 1]:
        cause = f"{len(mixed):,} samples that have two or more different labels: {some(mixed)}."
        if len(mixed) > sum(map(bool, found)) / 2:
            raise InputError(f"A sample has one class, but most labels are of {cause}")
        sentences.append(f"Left out {cause}")
    return [min(own) if len(own) == 1 else "" for own in found], random, tuple(sentences)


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
