"""The review page, on which to confirm and correct answers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zsl_jax.data.names import NOT_FOUND, class_positions, some
from zsl_jax.errors import InputError
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.photos.boxes import Box
from zsl_jax.io.photos.images import find_photos
from zsl_jax.report import pages
from zsl_jax.report.next_round import NextRound
from zsl_jax.report.thumbnails import crops, thumbnails

_PIXELS = 4e8  # Thumbnails shrink as they grow in number, to keep the file small.
_SMALLEST, _LARGEST, _CROP_SIDE, _EXAMPLE_SIDE = 128, 800, 320, 200
_LEADING, _EXAMPLES = 3, 3


class Review(NamedTuple):
    """What a model contributes to the page. The last two have an entry for each of its frames."""

    data: dict[str, Any]  # for the scripts
    pictures: list[Any]
    boxes: list[Box | None]


def review_page(content: Review, round_: NextRound, examples: PathLike | None, **more: Any) -> str:
    """The page, with its pictures in it.

    Args:
        examples: a folder with a folder of photos for each class.
        more: for the template.
    """
    data, pictures, boxes = content
    data = data | {"examples": _example_photos(content, examples), "next": round_.in_words()}
    if has_pictures := pictures[0] is not None:
        side = int(np.clip(np.sqrt(_PIXELS / len(pictures)), _SMALLEST, _LARGEST))
        wholes = thumbnails(pictures, side, boxes=boxes)
        parts = crops(pictures, min(side, _CROP_SIDE), boxes)
        data["frames"] = [
            frame | {"picture": whole, "crop": crop}
            for frame, whole, crop in zip(data["frames"], wholes, parts, strict=True)
        ]
    things = "samples" if any(boxes) or not has_pictures else "photos"
    return pages.render("review.html", data=data, things=things, **more)


def _example_photos(content: Review, folder: PathLike | None) -> list[list[Any]]:
    """For each class that leads on some card, a few photos, with the ids of any in the inbox."""
    classes = content.data["classes"][:-1]
    by_class: list[list[Any]] = [[] for _ in classes]
    if not folder:
        return by_class
    leading = {place for card in content.data["cards"] for place, _ in card["options"][:_LEADING]}
    shown = _examples(folder, classes, leading)
    pairs = zip(content.pictures, content.data["frames"], strict=True)
    in_inbox = {_place(picture): frame["id"] for picture, frame in pairs}
    for file, thumbnail in zip(shown, thumbnails(list(shown), _EXAMPLE_SIDE), strict=True):
        if thumbnail:
            by_class[shown[file]].append([thumbnail, in_inbox.get(_place(file))])
    return by_class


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
