"""The animals that a detector found in photos, each as a sample."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from zsl_jax.data.names import folded, some
from zsl_jax.data.refusals import Kind, Refusal
from zsl_jax.data.samples import Samples, column
from zsl_jax.errors import InputError, warn
from zsl_jax.files import PathLike, expanded
from zsl_jax.io.photos.detectors import Json, read_detections, threshold_of
from zsl_jax.io.photos.videos import is_video, video_fault, warn_of_videos

# The left, top, width and height, as shares of the photo that `read_image` gives `as_detected`.
Box = tuple[float, float, float, float]

NO_ANIMAL: tuple[Kind, ...] = "empty", "person", "vehicle"  # The faults of a frame without a box.

# Any other category, such as a species, is an animal.
_NO_ANIMALS: dict[str, Kind] = {
    **dict.fromkeys(("person", "persons", "people", "human", "humans", "homo sapiens"), "person"),
    **dict.fromkeys(("vehicle", "vehicles", "car", "truck", "bus"), "vehicle"),
    **dict.fromkeys(("bicycle", "motorcycle"), "vehicle"),
    **dict.fromkeys(("empty", "blank"), "empty"),
}


class Found(NamedTuple):
    """One animal in a photo.

    Attributes:
        number: from 1 among the photo's animals, the surest first.
        place: that of its entry in the JSON file, and its own among the entry's detections.
    """

    file: Path
    box: Box
    confidence: float
    number: int
    place: tuple[int, int]

    def id_in(self, photo_id: str) -> str:
        """The first has its photo's id, and the next "a.jpg#2"."""
        return photo_id if self.number == 1 else f"{photo_id}#{self.number}"


def with_boxes(photos: Samples, path: PathLike) -> Samples:
    """A sample for each animal in the photos, and one with a fault for each frame that has none."""
    files, path = photos.listed("pictures"), expanded(path)
    if all(map(is_video, files)):
        raise InputError(video_fault(files[0]))
    output, entries = read_detections(path, files)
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
        detections=json.dumps(output).encode(),
    )
    if (failed := samples.has_fault("skipped")).all():
        raise InputError(f"{path}: has a result for none of the photos, such as {files[0]}.")
    warn_of_videos(files)
    if lost := [file for file in samples.select(failed).listed("pictures") if not is_video(file)]:
        names = some(file.name for file in lost)
        warn(f"Skipped {len(lost)} files for which {path.name} has no result: {names}.")
    return samples


def square_round(image: Image.Image, box: Box) -> Image.Image:
    """The least square that holds the box, moved and cut so as to lie within the picture."""
    x, y, width, height = (share * side for share, side in zip(box, image.size * 2, strict=True))
    side = max(round(max(width, height)), 1)
    across, down = min(side, image.width), min(side, image.height)
    left = min(max(round(x + (width - across) / 2), 0), image.width - across)
    top = min(max(round(y + (height - down) / 2), 0), image.height - down)
    return image.crop((left, top, left + across, top + down))


def _contents(file: Path, row: int | None, output: Json, path: Path) -> Sequence[Found | Refusal]:
    """A photo's animals, or else why it has none."""
    if is_video(file):
        return [Refusal("skipped", (video_fault(file),))]
    if row is None:
        return [Refusal("skipped", (f"{file}: {path.name} does not list it.",))]
    if failure := (entry := output["images"][row]).get("failure"):
        return [Refusal("skipped", (f"{file}: the detector failed ({failure}).",))]
    animals: list[Found] = []
    others: list[Kind] = []
    for place, each in sorted(enumerate(entry["detections"]), key=lambda pair: -pair[1]["conf"]):
        if each["conf"] < threshold_of(output):
            break
        if kind := _NO_ANIMALS.get(folded(output["detection_categories"][each["category"]])):
            others.append(kind)
        else:
            number = len(animals) + 1
            animals.append(Found(file, tuple(each["bbox"]), each["conf"], number, (row, place)))
    return animals or [Refusal(others[0] if others else "empty")]
