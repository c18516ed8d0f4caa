"""MegaDetector's batch output: where the animals, people and vehicles are in each photo."""

import collections
import json
import re
import typing
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from PIL import Image

from zsl_jax.data import limits
from zsl_jax.data.names import some
from zsl_jax.data.refusals import Kind, Refusal
from zsl_jax.data.samples import Samples, column
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, expanded, write_text

FLOOR = 0.2  # The least confidence that MegaDetector advises for a detection.
_CATEGORIES = {"1": "animal", "2": "person", "3": "vehicle"}

# The left, top, width and height, as shares of the upright photo. Detectors overshoot a little.
_Share = Annotated[float, msgspec.Meta(ge=-0.5, le=1.5)]
Box = tuple[_Share, _Share, _Share, _Share]


class _Detection(msgspec.Struct):
    category: str
    conf: float
    bbox: Box


class _Entry(msgspec.Struct):
    file: str
    detections: list[_Detection] | None = None
    failure: str | None = None


class _Output(msgspec.Struct):
    images: list[_Entry]
    detection_categories: dict[str, str] = msgspec.field(default_factory=_CATEGORIES.copy)


class Found(NamedTuple):
    """One thing in a photo.

    Attributes:
        kind: "animal", "person" or "vehicle".
        number: from 1 among the photo's things of that kind, the surest first.
        place: that of its entry in the JSON file, and its own among the entry's detections.
    """

    file: Path
    kind: str
    box: Box
    confidence: float
    number: int
    place: tuple[int, int]

    def id_in(self, photo_id: str) -> str:
        """The first has its photo's id, and the next "a.jpg#2"."""
        return photo_id if self.number == 1 else f"{photo_id}#{self.number}"


def with_boxes(photos: Samples, path: PathLike) -> Samples:
    """A sample for each animal in the photos, and one with a fault for each frame that has none.

    Each photo gets the entry whose path has the longest ending in common with its own.
    """
    limits.check_file(path := expanded(path), limits.TABLE_BYTES)
    try:
        source = path.read_bytes()
        output = msgspec.convert(json.loads(source), _Output)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{path}: is not MegaDetector's batch output ({error}).") from error
    files = photos.listed("pictures")
    entries = _matched(files, [entry.file for entry in output.images], path)
    found = [
        (row, each)
        for row, file in enumerate(files)
        for each in _contents(file, entries.get(file), output, path)
    ]
    rows, contents = zip(*found, strict=True)
    frames = photos.select(rows)
    animals = column(each if isinstance(each, Found) else None for each in contents)
    samples = frames.replace(
        ids=[
            each.id_in(id_) if each else id_ for each, id_ in zip(animals, frames.ids, strict=True)
        ],
        animals=animals,
        faults=column(each if isinstance(each, Refusal) else None for each in contents),
        boxed=True,
        detections=source,
    )
    if (failed := samples.has_fault("skipped")).all():
        raise InputError(f"{path}: has a result for none of the photos, such as {files[0]}.")
    if failed.any():
        names = some(file.name for file in samples.select(failed).listed("pictures"))
        warn(f"Skipped {failed.sum()} files for which {path.name} has no result: {names}.")
    return samples


def write_answers(
    path: PathLike, source: bytes, answers: Iterable[tuple[Found, str, float]]
) -> None:
    """Writes a detector's file again, with these classes and confidences in place of any others."""
    output = json.loads(source)
    output.pop("classification_category_descriptions", None)  # They go by the former numbers.
    for entry in output["images"]:
        for detection in entry.get("detections") or ():
            detection.pop("classifications", None)
    numbers: dict[str, str] = {}
    for found, name, confidence in answers:
        detection = output["images"][found.place[0]]["detections"][found.place[1]]
        pair = numbers.setdefault(name, str(len(numbers))), round(float(confidence), 4)
        detection.setdefault("classifications", []).append(pair)
        detection["classifications"].sort(key=lambda pair: -pair[1])
    output["classification_categories"] = {number: name for name, number in numbers.items()}
    write_text(path, json.dumps(output, indent=1) + "\n")


def square_round(image: Image.Image, box: Box) -> Image.Image:
    """The least square that holds the box, moved and cut so as to lie within the picture."""
    x, y, width, height = (share * side for share, side in zip(box, image.size * 2, strict=True))
    side = max(round(max(width, height)), 1)
    across, down = min(side, image.width), min(side, image.height)
    left = min(max(round(x + (width - across) / 2), 0), image.width - across)
    top = min(max(round(y + (height - down) / 2), 0), image.height - down)
    return image.crop((left, top, left + across, top + down))


def _contents(
    file: Path, row: int | None, output: _Output, path: Path
) -> Sequence[Found | Refusal]:
    """A photo's animals, or else why it has none."""
    if row is None:
        return [Refusal("skipped", (f"{file}: {path.name} does not list it.",))]
    if (entry := output.images[row]).failure or entry.detections is None:
        cause = f"{file}: the detector failed ({entry.failure or 'with no reason'})."
        return [Refusal("skipped", (cause,))]
    things = _things(file, row, output, path)
    animals = [each for each in things if each.kind == "animal"]
    return animals or [Refusal(typing.cast(Kind, things[0].kind) if things else "empty")]


def _things(file: Path, row: int, output: _Output, path: Path) -> list[Found]:
    things, counts = [], collections.Counter[str]()
    detections = enumerate(output.images[row].detections or ())
    for place, each in sorted(detections, key=lambda pair: -pair[1].conf):
        if each.category not in output.detection_categories:
            raise InputError(f"{path}: detection_categories lacks {each.category!r}.")
        if each.conf >= FLOOR:
            kind = output.detection_categories[each.category].lower()
            counts[kind] += 1
            things.append(Found(file, kind, each.bbox, each.conf, counts[kind], (row, place)))
    return things


def _matched(files: Sequence[Path], listed: Sequence[str], path: Path) -> dict[Path, int]:
    """Cameras share file names, so a listed folder serves only the photos that fit it best."""
    by_ending, folders = collections.defaultdict(list), []
    for row, endings in enumerate(map(_endings, listed)):
        folders.append(endings[0][:-1] if endings else ())
        for ending in endings:
            by_ending[ending].append(row)
    shared, best = {}, collections.Counter[tuple[str, ...]]()
    for file in files:
        if ending := next((e for e in _endings(str(file.absolute())) if e in by_ending), ()):
            shared[file] = ending
            for row in by_ending[ending]:
                best[folders[row]] = max(best[folders[row]], len(ending))
    owners: dict[int, Path] = {}
    for file, ending in shared.items():
        rows = [row for row in by_ending[ending] if best[folders[row]] == len(ending)]
        if len(rows) > 1 or (rows and rows[0] in owners):
            raise InputError(
                f"{path}: cannot tell whether {some(listed[row] for row in rows)} is {file}, since "
                "other paths end alike. Keep the photos in the folders that the detector saw."
            )
        owners.update(dict.fromkeys(rows, file))
    return {file: row for row, file in owners.items()}


def _endings(name: str) -> list[tuple[str, ...]]:
    """The longest first."""
    parts = tuple(re.findall(r"[^/\\]+", unicodedata.normalize("NFC", name)))
    return [parts[start:] for start in range(len(parts))]
