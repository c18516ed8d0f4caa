"""Photos as samples: listed first, and then given their features."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from zsl_jax.data.names import some
from zsl_jax.data.refusals import Refusal
from zsl_jax.data.samples import Samples, column, event_column
from zsl_jax.errors import InputError
from zsl_jax.io.photos.embedding import Crop, Embedded
from zsl_jax.io.photos.triggers import triggers


def list_photos(files: Sequence[Path], root: Path | None) -> Samples:
    """Samples with no features yet. An id is a file's path from the `root`."""
    ids = [(file.relative_to(root) if root else file).as_posix() for file in files]
    return Samples(features=np.empty((len(files), 0), np.float32), ids=ids, pictures=column(files))


def embed_photos(
    photos: Samples, embed: Callable[[list[Crop]], Embedded], width: int = 0
) -> Samples:
    """The photos with features and with the events that their times suggest.

    A photo that cannot be read gets the fault "skipped", and one of one colour "blank".

    Args:
        width: of the features, in case no photo needs embedding.
    """
    files, faults = photos.listed("pictures"), photos.listed("faults")
    boxes = [each and each.box for each in photos.listed("animals")]
    wanted = np.flatnonzero(~photos.has_fault())
    features, backbone = np.zeros((len(photos), width), np.float32), photos.backbone
    if wanted.size:
        found = embed([(files[row], boxes[row]) for row in wanted])
        for row in wanted:
            if why := found.skipped.get(files[row]):
                faults[row] = Refusal("skipped", (why,))
        features = np.zeros((len(photos), found.features.shape[1]), np.float32)
        read = np.flatnonzero([fault is None for fault in faults])
        features[read] = found.features
        for row in read[found.blank]:
            faults[row] = Refusal("blank")
        backbone = found.backbone
    photos = photos.replace(features=features, faults=column(faults), backbone=backbone)
    if photos.events is not None:
        return photos
    events = triggers(files, photos.ids)
    return (
        photos.replace(events=event_column(events), guessed_events=True) if any(events) else photos
    )


def photo_root(album: Path) -> Path:
    """The folder from which photos' ids start: images/ in any letter case, else the album."""
    found = [path for path in album.iterdir() if path.name.lower() == "images" and path.is_dir()]
    if album / "images" in found:
        return album / "images"
    if len(found) > 1:
        raise InputError(f"{album}: holds {some(path.name for path in found)}. Keep only one.")
    return found[0] if found else album
