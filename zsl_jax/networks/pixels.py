"""From pictures to a network's input, in two steps that together equal its image processor."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageOps

Prepared = dict[str, np.ndarray]  # A batch of one picture, by the name of the network's argument.

_PIXELS = "pixel_values"
_OVERSAMPLING = 2  # A JPEG decoded at this many times the model's size looks to it like the whole.
_ROUNDING = 1e-5


class Pixels:
    """Resizes pictures to bytes, which are cheap to move, and normalises them on the device.

    Processors have too many settings to read, so each is tried on probes. One that does more than
    to resize, crop and normalise does all of its work itself.

    Args:
        whole: whether to squash a picture that the processor would crop.

    Attributes:
        cropped: the width and height that the processor crops to, if it cuts off a picture's sides.
        squashed: that size, if pictures are squashed to it instead.
        least_side: as for `Backbone`.
    """

    def __init__(self, processor: Any, whole: bool) -> None:
        self.processor = processor
        self.least_side = self._least_side()
        self.cropped = self._cropped_size()
        self.squashed = self.cropped if whole else None
        self._to_bytes = self._quickest_way_to_bytes()

    def prepare(self, image: Image.Image) -> Prepared:
        """Does the work on one RGB picture that belongs to the host."""
        return {_PIXELS: self._to_bytes(image)} if self._to_bytes else self._framed(image)

    def inputs(self, prepared: Sequence[Prepared], device: Any) -> dict[str, Any]:
        """The network's arguments for a batch of pictures of one size."""
        import torch

        joined = {key: np.concatenate([each[key] for each in prepared]) for key in prepared[0]}
        inputs = {key: torch.from_numpy(each).to(device) for key, each in joined.items()}
        return {_PIXELS: self._normalised(inputs[_PIXELS])} if self._to_bytes else inputs

    def _normalised(self, pixels: Any) -> Any:
        """[n, 3, height, width] in float32, from [n, height, width, 3] bytes."""
        processor, values = self.processor, pixels.permute(0, 3, 1, 2).contiguous().float()
        if processor.do_rescale:
            values /= 1 / processor.rescale_factor  # This rounds as the processor's float64 does.
        if processor.do_normalize:
            values -= values.new_tensor(processor.image_mean).view(-1, 1, 1)
            values /= values.new_tensor(processor.image_std).view(-1, 1, 1)
        return values

    def _quickest_way_to_bytes(self) -> Callable[[Image.Image], np.ndarray] | None:
        """The first way that gives the processor's own result for each probe."""
        import torch

        probes = [(probe, self._framed(probe)) for probe in _probes()]

        def agrees(way: Callable[[Image.Image], np.ndarray], probe: Image.Image, own: Any) -> bool:
            try:
                found = self._normalised(torch.tensor(way(probe))).numpy()
            except (AttributeError, RuntimeError, TypeError, ValueError):  # It has other settings.
                return False
            is_alike = own.keys() == {_PIXELS} and found.shape == own[_PIXELS].shape
            return is_alike and np.allclose(found, own[_PIXELS], _ROUNDING, _ROUNDING)

        height, width = probes[0][1][_PIXELS].shape[-2:]
        # Pillow's resizing releases Python's lock, which much of a processor's work holds.
        ways = functools.partial(self._resized, (width, height)), self._unnormalised
        return next((way for way in ways if all(agrees(way, *each) for each in probes)), None)

    def _resized(self, size: tuple[int, int], image: Image.Image) -> np.ndarray:
        return np.asarray(image.resize(size, self.processor.resample))[None]

    def _unnormalised(self, image: Image.Image) -> np.ndarray:
        pixels = self._framed(image, do_rescale=False, do_normalize=False)[_PIXELS]
        return np.moveaxis(pixels, 1, -1).astype(np.uint8, copy=False)

    def _framed(self, image: Image.Image, **options: bool) -> Prepared:
        if not self.squashed:
            return self._processed(image, **options)
        image = image.resize(self.squashed, self.processor.resample)
        return self._processed(image, do_resize=False, do_center_crop=False, **options)

    def _processed(self, image: Image.Image, **options: bool) -> Prepared:
        return self.processor(
            images=image, return_tensors="np", input_data_format="channels_last", **options
        ).data

    def _least_side(self) -> int | None:
        probes = (Image.new("RGB", (side, side)) for side in (256, 512))
        small, large = (self._processed(probe)[_PIXELS].shape for probe in probes)
        resizes = small == large and getattr(self.processor, "do_resize", False)
        return _OVERSAMPLING * max(small[-2:]) if resizes else None

    def _cropped_size(self) -> tuple[int, int] | None:
        probe = Image.new("RGB", (400, 200))
        probe.paste("white", (0, 0, 8, 200))
        pixels = self._processed(probe)[_PIXELS]
        is_edge_lost = (pixels == pixels[..., :1, :1]).all()
        return (pixels.shape[-1], pixels.shape[-2]) if is_edge_lost else None


def _probes() -> list[Image.Image]:
    """Noise that is wide, tall and small, and within a margin, which some processors trim."""
    random = np.random.default_rng(0)
    wide, tall, square = (
        Image.fromarray(random.integers(256, size=(*shape, 3), dtype=np.uint8))
        for shape in ((200, 400), (180, 120), (400, 400))
    )
    return [wide, tall, ImageOps.expand(square, 56, "white")]
