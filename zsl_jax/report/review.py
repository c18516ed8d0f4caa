"""The review page, on which to confirm and correct answers."""

import collections
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zsl_jax.data.names import NOT_FOUND, class_positions, some
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.photos.images import find_photos
from zsl_jax.report import pages
from zsl_jax.report.thumbnails import thumbnails

_PIXELS = 4e8  # Thumbnails shrink as they grow in number, to keep the file small.
_SMALLEST, _LARGEST, _EXAMPLE_SIDE = 128, 800, 200
_LEADING, _EXAMPLES = 3, 3


class Review(NamedTuple):
    """What a model contributes to the page."""

    cards: dict[str, Any]  # by column, a value for each sample
    data: dict[str, Any]  # all else for the script


def review_page(
    columns: dict[str, Any], data: dict[str, Any], examples: PathLike | None, **more: Any
) -> str:
    """The page, whose script gets a card for each sample.

    Args:
        columns: what the cards show, with a value for each sample.
        data: all else for the script. Its "classes" end in the name for none of them.
        examples: a folder with a folder of photos for each class.
        more: for the template.
    """
    ids, pictures, classes = columns["id"], columns["picture"], data["classes"]
    leading = {place for own in columns["options"] for place, _ in own[:_LEADING]}
    shown = _examples(examples, classes[:-1], leading) if examples else {}
    in_inbox = {_place(picture): id_ for picture, id_ in zip(pictures, ids, strict=True)}
    side = int(np.clip(np.sqrt(_PIXELS / len(ids)), _SMALLEST, _LARGEST))
    columns = dict(columns)
    columns["picture"] = thumbnails(pictures, side, boxes=columns.pop("box"))
    by_class: list[list[Any]] = [[] for _ in classes[:-1]]
    for file, thumbnail in zip(shown, thumbnails(list(shown), _EXAMPLE_SIDE), strict=True):
        if thumbnail:
            by_class[shown[file]].append([thumbnail, in_inbox.get(_place(file))])
    data = data | {
        "inbox": hashlib.sha256("".join(sorted(columns["mark"])).encode()).hexdigest()[:16],
        "cards": [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ],
        "examples": by_class,
    }
    things = "samples" if pictures[0] is None else "photos"
    by_outcome = collections.Counter(columns["outcome"]).most_common()
    return pages.render("review.html", data=data, things=things, by_outcome=by_outcome, **more)


def _examples(folder: PathLike, classes: Sequence[str], wanted: set[int]) -> dict[Path, int]:
    """The first photos in the subfolders that are named after wanted classes, with their class."""
    files = find_photos(folder) if expanded(folder).is_dir() else []
    rows = class_positions([file.parent.name for file in files], classes)
    if np.all(rows == NOT_FOUND):
        example = some(classes[:1])
        raise InputError(f"{folder}: has no folder of photos for a class such as {example}.")
    return {files[at]: row for row in wanted for at in np.flatnonzero(rows == row)[:_EXAMPLES]}


def _place(picture: Any) -> Path | None:
    return Path(picture).absolute() if isinstance(picture, str | Path) else None
