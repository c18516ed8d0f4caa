"""Embedding photos with the default backbones, against a plain batched PyTorch loop."""

import functools
import io
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.measure import Measurement, real_path, timed
from zsl_jax.data import embed_files, find_photos
from zsl_jax.data.rows import unit_rows
from zsl_jax.io.photos.embedding import DEFAULT_BACKBONE
from zsl_jax.networks.backbone import Backbone
from zsl_jax.networks.devices import best_device
from zsl_jax.networks.hub import load_pretrained
from zsl_jax.threads import cores

_PHOTOS, _BATCH = 12, 6
_LARGE = 4000, 3000


def run() -> list[Measurement]:
    """Loading the backbones is not timed."""
    small = find_photos(real_path("cub-photos"))[:_PHOTOS]
    names = DEFAULT_BACKBONE.split(",")
    backbones = [Backbone(name, "centre") for name in names]  # The loop's processors crop too.
    models = [plain_model(name) for name in names]
    ours = {"zsl_jax": functools.partial(_ours, backbones, backbones[0].bfloat16)}
    if backbones[0].bfloat16:
        ours["zsl_jax, as on a CPU without bfloat16"] = functools.partial(_ours, backbones, False)
    loop, plain = (
        f"PyTorch, batches of {_BATCH}",
        functools.partial(plain_loop, models, _BATCH, False),
    )
    for embed in (*ours.values(), functools.partial(plain, 0)):
        embed(small[:1])
    # A loader's workers pay for their start only on large photos.
    on_small = ours | {loop: functools.partial(plain, 0)}
    on_large = ours | {f"{loop}, 2 loading workers": functools.partial(plain, min(cores(), 2))}
    with tempfile.TemporaryDirectory() as folder:
        large = _enlarged(small[0], Path(folder))
        return compared("small photos", small, on_small) + compared(
            "JPEGs of 12 megapixels", large, on_large
        )


def compared(
    kind: str, files: list[Path], ways: Mapping[str, Callable[[list[Path]], np.ndarray]]
) -> list[Measurement]:
    """Times each way to embed the files. The last is the reference."""
    results = {name: timed(functools.partial(embed, files)) for name, embed in ways.items()}
    reference, measurements = unit_rows([*results.values()][-1][0]), []
    for name, (features, seconds) in results.items():
        cosine = np.sum(unit_rows(features) * reference, axis=1).min()
        quality = f"{len(files) / seconds:,.1f} photos/s; least cosine with the loop's {cosine:.4f}"
        measurements.append(Measurement(f"{len(files)} {kind}", name, seconds, quality))
    return measurements


def _enlarged(photo: Path, folder: Path) -> list[Path]:
    """Copies with a sensor's noise, without which they would be too quick to decode."""
    pixels = np.asarray(Image.open(photo).convert("RGB").resize(_LARGE))
    noise = np.random.default_rng(0).integers(-8, 9, pixels.shape, np.int16)
    jpeg = io.BytesIO()
    Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(jpeg, "JPEG", quality=92)
    files = [folder / f"{number}.jpg" for number in range(_PHOTOS)]
    for file in files:
        file.write_bytes(jpeg.getvalue())
    return files


def _ours(backbones: list[Backbone], bfloat16: bool, files: list[Path]) -> np.ndarray:
    for backbone in backbones:
        backbone.bfloat16 = bfloat16
    return embed_files(files, backbones, progress=False).features


def plain_model(name: str) -> tuple[Any, Any]:
    """A processor and a function of its pixels, as transformers gives them."""
    return load_pretrained(name, _load, name)[0]


def _load(folder: str, **source: Any) -> tuple[Any, Any]:
    import transformers

    processor = transformers.AutoImageProcessor.from_pretrained(folder, backend="pil", **source)
    network = transformers.AutoModel.from_pretrained(folder, **source).eval().to(best_device())
    return processor, getattr(network, "get_image_features", network)


def plain_loop(
    models: list[tuple[Any, Any]], batch_size: int, bfloat16: bool, workers: int, files: Any
) -> np.ndarray:
    """The models' features side by side, through a `DataLoader`."""
    import torch

    def pixels(batch: list[Path]) -> list[Any]:
        images = [Image.open(file).convert("RGB") for file in batch]
        return [process(images=images, return_tensors="pt").pixel_values for process, _ in models]

    context, rows, device = "fork" if workers else None, [], torch.device(best_device())
    loader = torch.utils.data.DataLoader(
        files, batch_size, num_workers=workers, collate_fn=pixels, multiprocessing_context=context
    )
    with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, bfloat16):
        for batch in loader:
            pairs = zip(models, batch, strict=True)
            blocks = [encode(own.to(device)).pooler_output for (_, encode), own in pairs]
            rows.append(np.hstack([unit_rows(block.float().cpu().numpy()) for block in blocks]))
    return np.concatenate(rows)
