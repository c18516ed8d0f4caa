"""Several backbones' features side by side, recorded as "A[384] + B[768]"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zsl_jax.data.dataset import Dataset
from zsl_jax.data.names import NOT_FOUND, class_positions, positions, some
from zsl_jax.data.photos.identity import Identity, features_differ, relocated
from zsl_jax.data.rows import Matrix, Rows, batches, unit_rows
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded

_PART = re.compile(r"(.+?)\[(\d+)\](?: \+ |$)")
_UNRECORDED = "unrecorded"


class Part(NamedTuple):
    """One backbone, and its features' place among all."""

    backbone: str
    columns: slice


def parts_of(backbone: str | None) -> list[Part]:
    """A single backbone is one part, which takes all the features."""
    found = _PART.findall(backbone or "")
    if len(found) < 2:
        return [Part(backbone or _UNRECORDED, slice(0, None))]
    ends = np.cumsum([int(width) for _, width in found]).tolist()
    starts = [0, *ends[:-1]]
    return [Part(own[0], slice(*span)) for own, *span in zip(found, starts, ends, strict=True)]


def is_tuned(backbone: str | None) -> bool:
    """Whether any part was fine-tuned on labelled photos."""
    recorded = (Identity.parse(part.backbone) for part in parts_of(backbone))
    return any(each and each.tuned for each in recorded)


def listed(backbones: PathLike) -> list[str]:
    """The names in a record, or in "A,B". A folder's own name may hold a comma."""
    text = str(backbones)
    if len(parts := parts_of(text)) > 1:
        return [part.backbone for part in parts]
    is_single = Identity.parse(text) or expanded(text).is_dir()
    return [text] if is_single else [name.strip() for name in text.split(",")]


def side_by_side(
    features: Sequence[Matrix], backbones: Sequence[str | None]
) -> tuple[np.ndarray, str]:
    """The features, each backbone's at unit length so that none swamps another; and the record."""
    names, blocks = [], []
    for matrix, backbone in zip(features, backbones, strict=True):
        for part in parts_of(backbone):
            rows = [
                unit_rows(block[:, part.columns]).astype(np.float32) for _, block in batches(matrix)
            ]
            blocks.append(np.concatenate(rows))
            names.append(f"{part.backbone}[{blocks[-1].shape[1]}]")
    return np.hstack(blocks), " + ".join(names)


def joined(first: Dataset, second: Dataset) -> Dataset:
    """Puts two backbones' features of the same samples side by side.

    Args:
        first: gives the samples, the classes and [n, d] features.
        second: has all those samples, by id, with [n, e] features.

    Returns:
        `first` with [n, d + e] features, each backbone's at unit length.
    """
    rows = positions(first.ids, second.ids)
    if odd := [first.ids[row] for row in np.flatnonzero(rows == NOT_FOUND)]:
        raise InputError(f"The data to join lacks the samples {some(odd, 3)}.")
    theirs = np.append(class_positions(second.class_names, first.class_names), NOT_FOUND)
    theirs = theirs[second.labels[rows]]
    clash = (theirs != first.labels) & (theirs != NOT_FOUND) & (first.labels != NOT_FOUND)
    if odd := [first.ids[row] for row in np.flatnonzero(clash)]:
        raise InputError(f"The samples {some(odd, 3)} have another class in the data to join.")
    if any(each.feature_names and each.standardise is not False for each in (first, second)):
        raise InputError("Named features are joined by putting their columns in one table.")
    both = first.features, Rows(second.features, rows)
    features, backbone = side_by_side(both, (first.backbone, second.backbone))
    return first.replace(features=features, backbone=backbone)


def backbones_differ(one: str, other: str) -> bool:
    """Whether features with these two records must not be mixed."""
    first, second = ([part.backbone for part in parts_of(each)] for each in (one, other))
    return len(first) != len(second) or any(map(features_differ, first, second))


def reads_photos(backbone: str | None) -> bool:
    """Whether `embed` made all the features, so that it can make more."""
    return all(Identity.parse(part.backbone) for part in parts_of(backbone))


def moved(backbone: str | None, new_places: PathLike) -> str:
    """The record with a new place for each backbone."""
    parts, places = parts_of(backbone), listed(new_places)
    if len(places) != len(parts):
        raise InputError(f"The model has {len(parts)} backbones. Give as many places, as in A,B.")
    if len(parts) == 1:
        return relocated(backbone, places[0])
    return " + ".join(
        f"{relocated(name, place)}[{columns.stop - columns.start}]"
        for (name, columns), place in zip(parts, places, strict=True)
    )
