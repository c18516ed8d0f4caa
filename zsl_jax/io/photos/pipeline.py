"""Photos on their way through backbones: threads decode and check them, and batches are run."""

import contextlib
import itertools
import math
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

from zsl_jax.errors import InputError
from zsl_jax.io.photos.boxes import Box, square_round
from zsl_jax.io.photos.images import REDONE, STRETCHED, is_blank, read_image
from zsl_jax.networks.backbone import Backbone
from zsl_jax.networks.pixels import Prepared
from zsl_jax.threads import in_order

_Crops = Sequence[tuple[Any, Box | None]]


class Row(NamedTuple):
    """What is kept of a photo. The lists go by backbone."""

    features: list[bytes]
    stretched: list[bool]
    redone: list[bool]
    blank: bool


class _Decoded(NamedTuple):
    """A row that still lacks its features, and each backbone's input."""

    row: Row
    inputs: list[Prepared]


def rows_of(crops: _Crops, backbones: Sequence[Backbone]) -> Generator[Row | str, None, None]:
    """Yields the row of each photo or of its box, or else why it cannot be read."""

    def decode(share: _Crops) -> list[_Decoded | str]:
        return [_decoded(photo, box, backbones) for photo, box in share]

    def embed(share: _Crops) -> list[Row | str]:
        return _finished(decode(share), backbones)

    workers, batch = backbones[0].workers, min(each.batch for each in backbones)
    # With a share of a batch for each worker, the next batch is decoded while this one runs.
    size = math.ceil(min(batch, len(crops)) / workers) or 1
    shares = [crops[start : start + size] for start in range(0, len(crops), size)]
    if batch == 1:  # As on a CPU, where the workers are also the cores that run the networks.
        with contextlib.closing(in_order(embed, shares, workers)) as embedded:
            yield from itertools.chain.from_iterable(embedded)
        return
    with contextlib.closing(in_order(decode, shares, workers)) as decoded:
        waiting = itertools.chain.from_iterable(decoded)
        while photos := list(itertools.islice(waiting, batch)):
            yield from _finished(photos, backbones)


def _decoded(photo: Any, box: Box | None, backbones: Sequence[Backbone]) -> _Decoded | str:
    side, settings = _least_side(box, backbones), {each.settings for each in backbones}
    try:
        decoded = {
            own: read_image(photo, own, least_side=side, as_detected=bool(box)) for own in settings
        }
    except InputError as error:
        return str(error)
    images = [decoded[each.settings] for each in backbones]
    stretched, redone = ([image.info[key] for image in images] for key in (STRETCHED, REDONE))
    row = Row([], stretched, redone, is_blank(images[0]))
    if box:
        images = [square_round(image, box) for image in images]
    inputs = [each.prepare(image) for each, image in zip(backbones, images, strict=True)]
    return _Decoded(row, inputs)


def _finished(photos: list[_Decoded | str], backbones: Sequence[Backbone]) -> list[Row | str]:
    """Runs one batch through each backbone."""
    read = [each for each in photos if isinstance(each, _Decoded)]
    for place, backbone in enumerate(backbones if read else ()):
        features = backbone.features([each.inputs[place] for each in read])
        for each, own in zip(read, features, strict=True):
            each.row.features.append(own.tobytes())
    return [each.row if isinstance(each, _Decoded) else each for each in photos]


def _least_side(box: Box | None, backbones: Sequence[Backbone]) -> int | None:
    """The photo's shorter side at which every backbone has pixels enough. None for all of them."""
    sides = [each.least_side for each in backbones if each.least_side]
    share = min(max(box[2:]), 1) if box else 1
    return round(max(sides) / share) if len(sides) == len(backbones) and share > 0 else None
