"""The review page, on which to confirm and correct answers."""

import json
import re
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
_SIDES = 800, 560, 400, 280, 200, 128
_CROP_SIDE, _EXAMPLE_SIDE = 320, 200
_DATA = re.compile('<script id="data" type="application/json">([^<]*)')
_LEADING, _EXAMPLES = 3, 3


class Review(NamedTuple):
    """What a model contributes to the page. The last two have an entry for each of its frames."""

    data: dict[str, Any]  # for the scripts
    pictures: list[Any]
    boxes: list[Box | None]


def review_page(
    content: Review,
    round_: NextRound,
    examples: PathLike | None,
    earlier: Path | None,
    **more: Any,
) -> str:
    """The page, with its pictures in it.

    Args:
        examples: a folder with a folder of photos for each class.
        earlier: the last round's page, whose pictures need not be made again.
        more: for the template.
    """
    data, pictures, boxes = content
    data = data | {"examples": _example_photos(content, examples), "next": round_.in_words()}
    if has_pictures := pictures[0] is not None:
        data |= _with_pictures(content, _data_in(earlier))
    things = "samples" if any(boxes) or not has_pictures else "photos"
    return pages.render("review.html", data=data, things=things, **more)


def _with_pictures(content: Review, earlier: dict[str, Any]) -> dict[str, Any]:
    """The frames, each with its whole picture and any crop; and those pictures' longest side."""
    frames = content.data["frames"]
    side = next((each for each in _SIDES if len(frames) * each**2 <= _PIXELS), _SIDES[-1])
    made = {
        _subject(frame): (frame["picture"], frame["crop"])
        for frame in (earlier["frames"] if earlier.get("side") == side else ())
        if frame["picture"]
    }
    fresh = [at for at, frame in enumerate(frames) if _subject(frame) not in made]
    pictures, boxes = ([each[at] for at in fresh] for each in (content.pictures, content.boxes))
    pairs = zip(
        thumbnails(pictures, side, boxes=boxes),
        crops(pictures, min(side, _CROP_SIDE), boxes),
        strict=True,
    )
    made |= {_subject(frames[at]): pair for at, pair in zip(fresh, pairs, strict=True)}
    shown = [dict(zip(("picture", "crop"), made[_subject(each)], strict=True)) for each in frames]
    return {"side": side, "frames": [each | own for each, own in zip(frames, shown, strict=True)]}


def _subject(frame: dict[str, Any]) -> tuple[str, str]:
    return frame["mark"], frame.get("box", "")


def _data_in(page: Path | None) -> dict[str, Any]:
    """What a page gave its scripts."""
    found = page and page.exists() and _DATA.search(page.read_text(encoding="utf-8"))
    return json.loads(found[1]) if found else {}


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
