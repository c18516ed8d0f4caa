"""Embedding generated photos with the default backbones' architectures, beside a `DataLoader`."""

import dataclasses
import functools
import io
import math
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.embed import compared, plain_loop, plain_model
from benchmarks.measure import Measurement
from zsl_jax.data import embed_files
from zsl_jax.networks.backbone import Backbone

# By kind: the size, and how many each worker gets on an accelerator. On a CPU it gets a few.
_PHOTOS = {"small JPEGs": ((500, 375), 256), "JPEGs of 3 megapixels": ((2048, 1536), 64)}
_FEW = 4
_LOADER_BATCH = 64  # Each of its workers makes whole batches, so none is left without one.


def embedding() -> list[Measurement]:
    """Times both ways in the same precision, after a first batch of each."""
    if missing := [name for name in ("torch", "transformers") if not find_spec(name)]:
        why = f"not measured: {missing[0]} is absent. pip install '.[images]'"
        return [Measurement("embedding", "", math.nan, why)]
    with tempfile.TemporaryDirectory() as scratch:
        folders = _random_networks(Path(scratch))
        backbones = [Backbone(folder) for folder in folders]
        first, models = backbones[0], [plain_model(folder) for folder in folders]
        on_cpu = first.network.device.type == "cpu"
        batch = _FEW if on_cpu else _LOADER_BATCH
        precision = "bfloat16" if first.bfloat16 else "float32"

        def ours(files: list[Path]) -> np.ndarray:
            return embed_files(files, backbones, progress=False).features

        loader = functools.partial(plain_loop, models, batch, first.bfloat16, first.workers)
        ways: dict[str, Callable[[list[Path]], np.ndarray]] = {
            f"zsl_jax, {precision} on {first.network.device.type}": ours,
            f"DataLoader, {first.workers} workers": loader,
        }
        measurements = []
        for kind, (size, share) in _PHOTOS.items():
            files = _photos(Path(scratch), size, first.workers * (_FEW if on_cpu else share))
            once = ours(files[: first.batch])
            loader(files[:batch])
            found = compared(kind, files, ways)
            is_equal = np.array_equal(once, ours(files[: first.batch]))
            quality = f"{found[0].quality}; a rerun {'is equal' if is_equal else 'DIFFERS'}"
            measurements += [dataclasses.replace(found[0], quality=quality), *found[1:]]
        return measurements


def _random_networks(scratch: Path) -> list[str]:
    """The folders of a DINOv2-small, and of a SigLIP-base with a tiny text tower."""
    import torch
    import transformers

    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    text = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    configs = (
        transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, patch_size=14),
        transformers.SiglipConfig(text_config=text),
    )
    folders = [str(scratch / config.model_type) for config in configs]
    for config, folder in zip(configs, folders, strict=True):
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        transformers.SiglipImageProcessorPil().save_pretrained(folder)  # It squashes to 224 × 224.
    return folders


def _photos(scratch: Path, size: tuple[int, int], count: int) -> list[Path]:
    """Copies of one with a sensor's noise, without which it would be too quick to decode."""
    random, jpeg = np.random.default_rng(0), io.BytesIO()
    scene = Image.fromarray(random.integers(8, 248, (24, 32, 3), np.uint8)).resize(size)
    noisy = np.asarray(scene) + random.integers(-8, 9, (*size[::-1], 3), np.int16)
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(jpeg, "JPEG", quality=90)
    files = [scratch / f"{number}.jpg" for number in range(count)]
    for file in files:
        file.write_bytes(jpeg.getvalue())
    return files
